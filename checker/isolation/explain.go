package isolation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var kindNames = map[kind]string{ww: "ww", wr: "wr", rw: "rw", process: "process", realTime: "realtime"}

func (a *analysis) reportCycles(name string, cycles ...[]edge) {
	anomaly := Anomaly{Name: name}
	for _, cycle := range cycles {
		earliest := slices.Index(cycle, slices.MinFunc(cycle, func(x, y edge) int { return cmp.Compare(x.from, y.from) }))
		var dependencies []Dependency
		for _, e := range slices.Concat(cycle[earliest:], cycle[:earliest]) {
			dependencies = append(dependencies, Dependency{From: int(e.from), To: int(e.to), Kind: kindNames[e.kind], Reason: a.reason(e)})
			anomaly.Txns = append(anomaly.Txns, int(e.from))
		}
		anomaly.Cycles = append(anomaly.Cycles, dependencies)
	}
	anomaly.Summary = fmt.Sprintf("Each of %s must precede the next, and the last must precede the first.", a.names(anomaly.Txns))
	if len(cycles) > 1 {
		slices.Sort(anomaly.Txns)
		anomaly.Txns = slices.Compact(anomaly.Txns)
		anomaly.Summary = fmt.Sprintf("No read shows the order of some writes among %s, and every order gives a cycle.", a.names(anomaly.Txns))
	}
	a.result.Anomalies = append(a.result.Anomalies, anomaly)
}

// reason says why an edge's first transaction must precede its second.
func (a *analysis) reason(e edge) string {
	from, to := a.name(e.from), a.name(e.to)
	switch e.kind {
	case process:
		return fmt.Sprintf("Process %d ran %s before %s.", a.Txns[e.from].Process, from, to)
	case realTime:
		return fmt.Sprintf("%s ended before %s began.", from, to)
	case wr:
		return fmt.Sprintf("%s %s, and %s read that.", from, a.wrote(e.before), to)
	}
	first := a.wrote(e.before)
	if e.kind == rw {
		first = a.saw(e.before)
	}
	later := a.ValueName(a.versions[e.after].value)
	switch {
	case e.choice != 0:
		return fmt.Sprintf("%s %s; suppose that %s's %s came after that value.", from, first, to, later)
	case a.Registers:
		return fmt.Sprintf("%s %s, and %s overwrote that with %s.", from, first, to, later)
	case e.kind == rw:
		return fmt.Sprintf("%s %s, and so missed the %s that %s appended.", from, first, later, to)
	case a.versions[e.after].position == none:
		return fmt.Sprintf("%s %s, and a read shows that without the %s that %s appended.", from, first, later, to)
	}
	return fmt.Sprintf("%s %s, and %s appended %s after it.", from, first, to, later)
}

func (a *analysis) name(txn int32) string { return a.TxnName(int(txn)) }

// mostListed items keep a sentence short.
const mostListed = 6

func (a *analysis) names(txns []int) string {
	var names []string
	for _, txn := range txns[:min(len(txns), mostListed)] {
		names = append(names, a.TxnName(txn))
	}
	if len(txns) > mostListed {
		names = append(names, fmt.Sprint(len(txns)-mostListed, " more"))
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// wrote follows the name of a version's writer.
func (a *analysis) wrote(v int32) string {
	verb := "appended"
	if a.Registers {
		verb = "wrote"
	}
	return fmt.Sprintf("%s %s to %s", verb, a.ValueName(a.versions[v].value), a.KeyName(a.versions[v].key))
}

// saw follows the name of a version's reader.
func (a *analysis) saw(v int32) string {
	key := a.KeyName(a.versions[v].key)
	switch {
	case a.versions[v].writer == none:
		return fmt.Sprintf("read %s as %s", key, a.seen(nil))
	case a.Registers:
		return fmt.Sprintf("read %s as %s", key, a.ValueName(a.versions[v].value))
	}
	return fmt.Sprintf("read %s up to %s", key, a.ValueName(a.versions[v].value))
}

// seen words what a read returned. Of a long list it keeps the end.
func (h *History) seen(values []int64) string {
	var words []string
	if len(values) > mostListed {
		words = append(words, "…")
		values = values[len(values)-mostListed:]
	}
	for _, value := range values {
		words = append(words, h.ValueName(value))
	}
	if h.Registers {
		return cmp.Or(strings.Join(words, " "), h.Initial, "nil")
	}
	return "[" + strings.Join(words, " ") + "]"
}
