package node

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/internal/wire"
)

// Effects collects the output of a step, in order.
//
// Order is how a node asks for durability: a message or a decision leaves only
// once every write before it is synced. A crash keeps some prefix of the
// unsynced writes, even one that ends inside a step, and each of them whole.
//
// Bytes handed to Effects must never change afterwards.
type Effects struct {
	// List is open so that a wrapper can rewrite what the node inside it added.
	// The runtime fills in each event's time and actor.
	List []record.Event
}

func (e *Effects) add(kind record.Kind, num uint64, data []byte) {
	e.List = append(e.List, record.Event{Kind: kind, Num: num, Data: data})
}

// Send sends data to a client, or to every instance of another member.
func (e *Effects) Send(to plan.ID, data []byte) {
	e.List = append(e.List, record.Event{Kind: record.Send, Peer: to, Data: data})
}

// Multicast sends data to each member of the set.
func (e *Effects) Multicast(to plan.Set, data []byte) {
	for id := range to.All() {
		e.Send(id, data)
	}
}

// Write stores a value that is not empty.
func (e *Effects) Write(key Key, value []byte) { e.add(record.Write, uint64(key), value) }

// WriteAsync is Write, or for an empty value Delete, but later output does not wait for its sync.
func (e *Effects) WriteAsync(key Key, value []byte) {
	e.List = append(e.List, record.Event{Kind: record.Write, Num: uint64(key), Data: value, Peer: Async})
}

// SetTimerAfterSync makes a timer that is not set fire as soon as all earlier writes are synced.
func (e *Effects) SetTimerAfterSync(timer Timer) {
	e.SetTimer(timer, 0)
	e.List[len(e.List)-1].Peer = Async
}

// Async is the Peer of the effects that WriteAsync and SetTimerAfterSync add. A trace does not keep it.
const Async plan.ID = 1

// Delete removes a key.
func (e *Effects) Delete(key Key) { e.add(record.Write, uint64(key), nil) }

// SetTimer makes the timer fire once, after the wait, in place of any earlier setting.
func (e *Effects) SetTimer(timer Timer, wait time.Duration) {
	e.add(record.SetTimer, uint64(timer), wire.AppendInt(make([]byte, 0, 8), int64(wait)))
}

// CancelTimer stops the timer, if it is set.
func (e *Effects) CancelTimer(timer Timer) { e.add(record.SetTimer, uint64(timer), nil) }

// Decide reports the next entry of the log.
func (e *Effects) Decide(entry record.Entry) { e.add(record.Decide, entry.Height, entry.Encode()) }

// Configuration reports a membership that the node knows to be committed: as it
// applies the change, or installs a snapshot. Reporting one again does no harm.
func (e *Effects) Configuration(c record.Configuration) { e.List = append(e.List, c.Event()) }

// TurnAway tells the client that sent the request to ask another node. It promises
// nothing about the request, which may still take effect.
func (e *Effects) TurnAway(request []byte) {
	c, err := command.Decode(request)
	if err == nil && c.Client.IsClient() {
		e.Send(c.Client, command.Reply{Seq: c.Seq}.Encode())
	}
}

// Point marks a named place in the protocol. Faults can trigger on it, and
// sweeps count the rare ones. A point also serves as a role: the target "leader"
// means the nodes that reached the point "leader" with the greatest value so far.
func (e *Effects) Point(name string, value uint64) {
	// An event's Data never changes, so it can share the name's bytes.
	e.add(record.Point, value, unsafe.Slice(unsafe.StringData(name), len(name)))
}

// Evidence counts one effect of the fault that sent an Action, in words such as
// "snapshots taken". A run in which a fault left no evidence is inconclusive.
func (e *Effects) Evidence(fault plan.FaultID, what string) {
	e.List = append(e.List, record.Event{Kind: record.Tally, Num: 1, Data: []byte(what), Fault: fault})
}

// Logf adds a line to the node's log. It formats at once, so keep it off hot paths.
func (e *Effects) Logf(format string, args ...any) {
	e.add(record.Log, 0, fmt.Appendf(nil, format, args...))
}

// Invoke reports that a client starts its operation number seq.
func (e *Effects) Invoke(seq uint64, op plan.Op) {
	e.add(record.Invoke, seq, record.AppendOp(make([]byte, 0, 16), op))
}

// Complete reports how that operation ended, and on whose word.
func (e *Effects) Complete(seq uint64, result record.Result, answeredBy plan.Set) {
	e.add(record.Complete, seq, record.EncodeCompletion(result, answeredBy))
}
