package faults

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Outcomes tells what became of each fault, with the evidence that the trace holds for it.
func (x *Executor) Outcomes(trace []record.Event, ended time.Duration) []record.Fault {
	x.countForgeries(trace)
	for i := range trace {
		e := &trace[i]
		// A node can name any number in its evidence.
		if e.Fault != 0 && int(e.Fault) <= len(x.faults) {
			x.faults[e.Fault-1].countEvent(e)
		}
	}
	outcomes := make([]record.Fault, len(x.faults))
	for i, f := range x.faults {
		if f.phase == inForce {
			f.end = ended
		}
		if f.earlierVictims != nil {
			f.start = f.firstCrash
			f.Victims = f.Victims.Union(f.earlierVictims)
		}
		if f.Kind == nemesis.Sybil {
			f.countStrangerMessages(trace)
		}
		outcomes[i] = record.Fault{
			Kind: f.Kind, Summary: f.summary(), Started: f.phase != waiting,
			Targets: f.markedNodes(), Moved: f.moved, Start: f.start, End: f.end, Evidence: f.evidence,
		}
	}
	return outcomes
}

// countEvent counts an event that carries the fault's number, if it shows an effect.
// An Action does not, since the node may have ignored it.
func (f *fault) countEvent(e *record.Event) {
	if f.unnoticed || f.corrupts && e.Kind != record.Tally {
		return
	}
	switch e.Kind {
	case record.Tally:
		f.count(string(e.Data), e.Num)
	case record.Drop:
		f.count(runtime.MessagesDropped, 1)
	case record.Down:
		f.count("processes killed", 1)
	case record.Boot:
		f.count("processes started", 1)
	case record.SetClock:
		f.count("clocks set", 1)
	case record.Configure:
		f.count("quorum sets changed", 1)
	}
}

// countForgeries counts a forged message only if it was delivered.
func (x *Executor) countForgeries(trace []record.Event) {
	type delivery struct {
		from, to plan.ID
		data     string
	}
	forged := map[delivery]*fault{}
	var forgers plan.Set
	// Containers' clocks may put a delivery before its send, hence two passes.
	for i := range trace {
		e := &trace[i]
		if e.Kind == record.Send && e.Fault != 0 {
			forged[delivery{e.Actor, e.Peer, string(e.Data)}] = x.faults[e.Fault-1]
			forgers.Add(e.Actor)
		}
	}
	if len(forged) == 0 {
		return
	}
	for i := range trace {
		e := &trace[i]
		if e.Kind != record.Receive || !forgers.Has(e.Peer) {
			continue
		}
		f := forged[delivery{e.Peer, x.plan.Identity(e.Actor), string(e.Data)}]
		switch {
		case f == nil:
		case f.Kind == byzantine.Equivocate:
			f.count("conflicting messages delivered", 1)
		default:
			f.count("forged messages delivered", 1)
		}
	}
}

// countStrangerMessages replaces the evidence of the strangers' start with what they said to the others.
func (f *fault) countStrangerMessages(trace []record.Event) {
	var heard uint64
	for i := range trace {
		e := &trace[i]
		if e.Kind == record.Receive && f.Targets.Has(e.Peer) && !f.Targets.Has(e.Actor) {
			heard++
		}
	}
	f.evidence = nil
	f.count("strangers' messages delivered", heard)
}
