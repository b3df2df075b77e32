// Package isolation checks histories of transactions against an isolation level, in the
// manner of Elle (Kingsbury and Alvaro, VLDB 2020). Since no value is written twice to a
// key, each read names its writer. That gives a graph of dependencies between the
// transactions, and each level forbids some of its cycles.
//
// It is no part of the Go API.
package isolation

import (
	"slices"

	"github.com/faultline/faultline/harness/record"
)

// Level is an isolation level.
type Level string

// The levels.
const (
	StrictSerializable Level = "strict-serializable"
	Serializable       Level = "serializable"
	SnapshotIsolation  Level = "snapshot-isolation"
	ReadCommitted      Level = "read-committed"
)

// Levels lists the levels, strongest first.
func Levels() []Level {
	return []Level{StrictSerializable, Serializable, SnapshotIsolation, ReadCommitted}
}

// History is a list of transactions, and the words for what they name.
type History struct {
	// Registers says that a write replaces a key's value. Otherwise it appends to the key's list.
	Registers bool
	// Txns is in the order of the calls.
	Txns []Txn
	// TxnName, KeyName and ValueName give the words for sentences.
	TxnName   func(index int) string
	KeyName   func(key int32) string
	ValueName func(value int64) string
	// TxnSource, if not nil, says where a transaction is written down.
	TxnSource func(index int) string
	// Initial words what a register holds before its first write, if that is not nil.
	Initial string
}

// Txn is one transaction. Only one whose Outcome is record.OK has reads that count, and a Return.
type Txn struct {
	Steps   []Step
	Process int
	// Call and Return are places in one order of all events.
	Call, Return int
	Outcome      record.Outcome
}

// Step is a read or a write.
type Step struct {
	// Seen is what a read returned: a list, or a register's value. It is empty for a key never written.
	Seen []int64
	// Value is what a write appends or stores.
	Value int64
	// Key should be small, since keys index an array.
	Key   int32
	Write bool
}

// Result is what a check found.
type Result struct {
	// Anomalies has one example of each kind that was found. It is empty if the history meets the level.
	Anomalies []Anomaly
	// Undecided says that the budget ran out in the search for an order of writes that no read shows.
	Undecided bool
	// Reads counts the reads that were checked.
	Reads int
}

// Anomaly is one way in which a history breaks its level.
type Anomaly struct {
	// Name is Elle's, such as "G1a" or "G-single-realtime".
	Name string
	// Summary is one sentence.
	Summary string
	// Txns are the places in the history of the transactions that show it.
	Txns []int
	// Cycles holds the cycle, if the anomaly is one. Where no read shows the
	// order of some writes, it holds the cycles that rule out every order.
	Cycles [][]Dependency
}

// Dependency says why one transaction must precede another.
type Dependency struct {
	From, To int
	// Kind is "ww", "wr", "rw", "process" or "realtime".
	Kind string
	// Reason is one sentence.
	Reason string
}

// RepeatedWriteError says that a value was written twice to one key, so a read cannot name its writer.
type RepeatedWriteError struct {
	// First and Second are places in the history. They may be equal.
	First, Second int
	text          string
}

func (e *RepeatedWriteError) Error() string { return e.text }

// Check judges a history. The only error is a *RepeatedWriteError.
func Check(h *History, level Level) (Result, error) {
	a, err := analyse(h, level)
	return a.result, err
}

func analyse(h *History, level Level) (*analysis, error) {
	a := &analysis{History: h, level: level, nodes: int32(len(h.Txns))}
	err := a.indexWrites()
	if err != nil {
		return a, err
	}
	if h.Registers {
		a.readRegisters()
	} else {
		a.readLists()
	}
	a.addDependencies()
	if level == StrictSerializable {
		a.addProcessOrder()
		a.addRealTimeOrder()
	}
	cyclic := edgesInCycles(a.nodes, a.edges, anyKind)
	a.findCycles(cyclic)
	// Appends that nobody saw fit into any serial order, so with lists only snapshots can make their order matter.
	orderMatters := h.Registers && level != ReadCommitted || level == SnapshotIsolation && len(cyclic) > 0
	if orderMatters && len(a.result.Anomalies) == 0 {
		a.orderChains()
	}
	return a, nil
}

// analysis is the state of one check.
type analysis struct {
	*History
	level  Level
	result Result

	// versions begins with the first version of each key, which nobody wrote.
	versions []version
	written  map[write]int32
	keys     []key
	// reads holds those that came before their transaction's own write of the key.
	reads []read
	// committed adds to the OK transactions those unknown ones whose writes were seen.
	committed []bool

	// nodes counts the transactions, and after them the junctions.
	nodes int32
	edges []edge
	// execution is the ranking that explains the history, if a search for an order of writes found one.
	execution *graph
}

// report keeps the first anomaly of each name. Only that one pays for its sentence.
func (a *analysis) report(name string, summary func() string, txns ...int32) {
	if a.reported(name) {
		return
	}
	anomaly := Anomaly{Name: name, Summary: summary()}
	for _, txn := range txns {
		anomaly.addTxn(int(txn))
	}
	a.result.Anomalies = append(a.result.Anomalies, anomaly)
}

func (a *analysis) reported(name string) bool {
	return slices.ContainsFunc(a.result.Anomalies, func(found Anomaly) bool { return found.Name == name })
}

func (anomaly *Anomaly) addTxn(txn int) {
	if !slices.Contains(anomaly.Txns, txn) {
		anomaly.Txns = append(anomaly.Txns, txn)
	}
}
