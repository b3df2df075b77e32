package isolation

import (
	"fmt"

	"github.com/faultline/faultline/harness/record"
)

// none stands for no transaction, version or junction.
const none int32 = -1

// version is what a key holds after one write.
type version struct {
	value       int64
	key, writer int32
	// earlier is the same transaction's last write of the key before this one.
	earlier int32
	// next is the version that is known to follow it directly.
	next int32
	// updater is the first transaction that read this version and then wrote the key, and update its last such write.
	updater, update int32
	// junction, if the version ends a chain, gathers the edges from its readers.
	junction int32
	// position is its place in the longest list that was read.
	position int32
	// intermediate says that its transaction wrote the key again.
	intermediate bool
}

// chain is a run of versions that are known to follow one another directly.
type chain struct{ first, last int32 }

// key is what is known of the order of one key's versions.
type key struct {
	// end is the last version of the chain that begins with the unwritten key.
	end int32
	// later holds the other chains. They follow end, in an order that no read shows.
	later []chain
}

type write struct {
	key   int32
	value int64
}

type read struct {
	txn, version int32
	// thenWrote says that the transaction went on to write the key.
	thenWrote bool
}

func newVersion(key, writer int32, value int64) version {
	return version{key: key, writer: writer, value: value, earlier: none, next: none, updater: none, update: none, junction: none, position: none}
}

// indexWrites makes the versions. Key k starts as version k, and the rest follow in the order of the steps.
func (a *analysis) indexWrites() error {
	keys, writes := a.size()
	a.keys = make([]key, keys)
	a.versions = make([]version, keys, int(keys)+writes)
	a.written = make(map[write]int32, writes)
	a.committed = make([]bool, len(a.Txns))
	latest := make([]int32, keys)
	for k := range keys {
		a.versions[k] = newVersion(k, none, 0)
		a.keys[k].end = k
		latest[k] = k
	}
	for txn := range a.nodes {
		a.committed[txn] = a.Txns[txn].Outcome == record.OK
		for _, step := range a.Txns[txn].Steps {
			if !step.Write {
				continue
			}
			other, repeated := a.written[write{step.Key, step.Value}]
			if repeated {
				return a.repeatedWrite(other, txn)
			}
			v := newVersion(step.Key, txn, step.Value)
			if a.versions[latest[step.Key]].writer == txn {
				v.earlier = latest[step.Key]
				a.versions[v.earlier].intermediate = true
			}
			latest[step.Key] = int32(len(a.versions))
			a.written[write{step.Key, step.Value}] = latest[step.Key]
			a.versions = append(a.versions, v)
		}
	}
	return nil
}

func (a *analysis) size() (keys int32, writes int) {
	for i := range a.Txns {
		for _, step := range a.Txns[i].Steps {
			keys = max(keys, step.Key+1)
			if step.Write {
				writes++
			}
		}
	}
	return keys, writes
}

func (a *analysis) repeatedWrite(first, txn int32) error {
	writer := a.versions[first].writer
	return &RepeatedWriteError{
		First: int(writer), Second: int(txn),
		text: fmt.Sprintf("%s %s, and so did %s; each value must be written only once to a key", a.name(writer), a.wrote(first), a.name(txn)),
	}
}

// access is what one transaction has done to one key so far.
type access struct {
	txn int32
	// seen is its latest read, if hasRead.
	seen    []int64
	hasRead bool
	// observed is the version that it last read before its first write, and own its latest write.
	observed, own int32
	// appended holds its writes since its latest read.
	appended []int64
	// reads holds the places in analysis.reads of its reads so far.
	reads []int
}

// walk visits the steps of each successful transaction. It checks that each read fits the
// transaction's own earlier steps, and calls resolve for the version that any other read saw.
func (a *analysis) walk(resolve func(txn int32, step *Step) int32) {
	accesses := make([]access, len(a.keys))
	for k := range accesses {
		accesses[k].txn = none
	}
	nextVersion := int32(len(a.keys))
	for txn := range a.nodes {
		t := &a.Txns[txn]
		for i := range t.Steps {
			step := &t.Steps[i]
			acc := &accesses[step.Key]
			if acc.txn != txn {
				*acc = access{txn: txn, observed: none, own: none, appended: acc.appended[:0], reads: acc.reads[:0]}
			}
			if step.Write {
				a.noteWrite(acc, nextVersion)
				nextVersion++
			} else if t.Outcome == record.OK {
				a.noteRead(acc, step, resolve(txn, step))
			}
		}
	}
}

func (a *analysis) noteWrite(acc *access, written int32) {
	if acc.own == none && acc.observed != none {
		a.noteUpdate(acc.txn, acc.observed)
	}
	if acc.observed != none && a.versions[acc.observed].updater == acc.txn {
		a.versions[acc.observed].update = written
	}
	for _, place := range acc.reads {
		a.reads[place].thenWrote = true
	}
	acc.reads = acc.reads[:0]
	acc.own = written
	acc.appended = append(acc.appended, a.versions[written].value)
}

func (a *analysis) noteUpdate(txn, observed int32) {
	v := &a.versions[observed]
	if v.updater == none {
		v.updater = txn
	} else if a.level != ReadCommitted {
		a.report("lost-update", func() string {
			return fmt.Sprintf("%s and %s both %s, and both then wrote that key.", a.name(v.updater), a.name(txn), a.saw(observed))
		}, v.updater, txn)
	}
}

// noteRead takes a read that saw a version, or none if its value was never written.
func (a *analysis) noteRead(acc *access, step *Step, observed int32) {
	a.result.Reads++
	a.checkInternal(acc, step)
	acc.seen = step.Seen
	acc.hasRead = true
	acc.appended = acc.appended[:0]
	if acc.own != none || observed == none {
		return
	}
	v := &a.versions[observed]
	switch {
	case v.writer == acc.txn:
		a.reportFutureRead(acc.txn, observed)
		return
	case v.intermediate:
		a.report("G1b", func() string {
			return fmt.Sprintf("%s %s, though %s, which wrote that, went on to write the key again.", a.name(acc.txn), a.saw(observed), a.name(v.writer))
		}, v.writer, acc.txn)
	}
	acc.observed = observed
	acc.reads = append(acc.reads, len(a.reads))
	a.reads = append(a.reads, read{txn: acc.txn, version: observed})
}

func (a *analysis) reportFutureRead(txn, v int32) {
	a.report("future-read", func() string {
		return fmt.Sprintf("%s %s, and had read that value before it did so.", a.name(txn), a.wrote(v))
	}, txn)
}

// lookUp returns the version of a value that a read saw, and notes that its writer took effect.
func (a *analysis) lookUp(reader int32, step *Step, value int64) int32 {
	v, found := a.written[write{step.Key, value}]
	if !found {
		a.report("garbage-read", func() string {
			return fmt.Sprintf("%s read %s in %s, which no transaction wrote there.", a.name(reader), a.ValueName(value), a.KeyName(step.Key))
		}, reader)
		return none
	}
	writer := a.versions[v].writer
	if a.Txns[writer].Outcome == record.Failed {
		a.report("G1a", func() string {
			return fmt.Sprintf("%s %s and failed, yet %s read that value.", a.name(writer), a.wrote(v), a.name(reader))
		}, writer, reader)
	} else {
		a.committed[writer] = true
	}
	return v
}
