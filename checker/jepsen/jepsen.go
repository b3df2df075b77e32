// Package jepsen reads the histories that Jepsen writes, as EDN, JSON, JSON Lines
// or a text log, and writes the history of a run as Jepsen's EDN.
//
// It is no part of the Go API.
package jepsen

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/workloads"
)

// Model says what the operations of a history mean.
type Model struct {
	Name string
	// workload is the one whose runs are exported for this model, if any.
	workload  string
	functions []string
	// tuple reports whether an invocation's value, a pair, must be a key and a value.
	tuple func(f string, pair value) bool
	// translate checks the operations' values, and prepares them for judging.
	translate func(m *Model, operations []operation) (judge, error)
}

type judge func(*linear.Import, linear.Options) finding.Finding

var models = []Model{
	{Name: "cas-register", workload: workloads.Register, functions: []string{"read", "write", "cas"}, tuple: registerTuple, translate: translateStore},
	{Name: "kv", functions: []string{"get", "put", "append"}, tuple: anyPair, translate: translateKV},
	{Name: "multi-register", functions: []string{"txn"}, tuple: txnTuple, translate: translateTxns},
	{Name: "mutex", functions: []string{"acquire", "release"}, tuple: anyPair, translate: translateMutex},
	{Name: "append", workload: workloads.Append, functions: []string{"read", "append"}, tuple: readTuple, translate: translateStore},
	{Name: "set", workload: workloads.Set, functions: []string{"read", "add"}, tuple: readTuple, translate: translateStore},
	{Name: "bank", workload: workloads.Bank, functions: []string{"read", "transfer"}, tuple: anyPair, translate: translateStore},
}

func anyPair(string, value) bool { return true }

// Models lists the names of the models.
func Models() []string {
	names := make([]string, len(models))
	for i := range models {
		names[i] = models[i].Name
	}
	return names
}

// FindModel returns the model with that name.
func FindModel(name string) (*Model, error) {
	if i := slices.Index(Models(), strings.ToLower(name)); i >= 0 {
		return &models[i], nil
	}
	return nil, suggest.Unknown("model", name, Models())
}

// History is a file that has been read and understood.
type History struct {
	// Ops counts its operations.
	Ops finding.Ops
	// operations leaves out the void ones.
	operations []operation
	imported   linear.Import
	judge      judge
}

// Read reads a history in any of the formats. A file with no operation is an error.
func (m *Model) Read(r io.Reader) (*History, error) {
	s, err := readSource(r)
	if err != nil {
		return nil, err
	}
	p := pairing{model: m, open: map[int64]int{}}
	if err := s.events(p.take); err != nil {
		return nil, err
	}
	if len(p.operations) == 0 {
		return nil, malformed(1, "no operation was recognised from here on; a history begins with an EDN map or a JSON object "+
			`that has a process, a type and an f, or is a log with lines that end like "3 :invoke :write 4"`)
	}
	if err := untuple(m, p.operations); err != nil {
		return nil, err
	}
	h := &History{}
	for i := range p.operations {
		*[...]*int{record.Unknown: &h.Ops.Unknown, record.OK: &h.Ops.OK, record.Failed: &h.Ops.Failed}[p.operations[i].outcome]++
	}
	h.operations = slices.DeleteFunc(p.operations, func(o operation) bool { return o.void })
	h.index()
	h.judge, err = m.translate(m, h.operations)
	return h, err
}

func (h *History) index() {
	im, keys := &h.imported, numbering{}
	im.Calls = make([]linear.Call, len(h.operations))
	for id := range h.operations {
		o := &h.operations[id]
		o.Key = keys.number(o.key)
		if im.Calls[id] = o.Call; o.logged > 0 {
			im.Hint = append(im.Hint, id)
		}
	}
	slices.SortFunc(im.Hint, func(a, b int) int { return cmp.Compare(h.operations[a].logged, h.operations[b].logged) })
	im.Keys = []string{"the only key"}
	for key := range len(keys.texts) {
		im.Keys = append(im.Keys, "key "+keys.text(key+1))
	}
	im.Label = func(id int) string { return h.operations[id].label() }
	im.Source = func(id int) string { return h.operations[id].source() }
}

// Check judges whether the history is linearizable.
func (h *History) Check(o linear.Options) finding.Finding {
	f := h.judge(&h.imported, o)
	if f.Verdict == finding.Pass && h.Ops.OK == 0 {
		f.Summary = "The history is linearizable, but only because none of its operations succeeded."
	}
	f.Checker = linear.Name
	return f
}

// numbering gives equal values equal numbers, and nil the number 0.
type numbering struct {
	numbers map[string]int
	texts   []string
}

func (n *numbering) number(v value) int {
	if v.kind == nilKind {
		return 0
	}
	if n.numbers == nil {
		n.numbers = map[string]int{}
	}
	text := v.String()
	if n.numbers[text] == 0 {
		n.texts = append(n.texts, text)
		n.numbers[text] = len(n.texts)
	}
	return n.numbers[text]
}

func (n *numbering) text(number int) string {
	if number == 0 {
		return "nil"
	}
	return brief(n.texts[number-1])
}
