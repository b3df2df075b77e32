package faults

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Outcomes tells what became of each fault, with the evidence that the trace holds for it.
func (x *Executor) Outcomes(trace []record.Event, ended time.Duration) []record.Fault {
	forged := map[forgery]*fault{}
	for i := range trace {
		e := &trace[i]
		switch {
		case e.Fault == 0 || int(e.Fault) > len(x.faults):
			// A node can name any number in its evidence.
		case e.Kind == record.Send:
			forged[forgery{e.Actor, e.Peer, xxh3.Hash128(e.Data)}] = x.faults[e.Fault-1]
		default:
			x.faults[e.Fault-1].countEvent(e)
		}
	}
	if len(forged) > 0 {
		x.countForgeries(trace, forged)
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

// forgery is a message that an attack sent.
type forgery struct {
	from, to plan.ID
	data     xxh3.Uint128
}

// countForgeries counts a forged message only if it was delivered. It needs all the
// forgeries first, since containers' clocks may put a delivery before its send.
func (x *Executor) countForgeries(trace []record.Event, forged map[forgery]*fault) {
	var forgers plan.Set
	for message := range forged {
		forgers.Add(message.from)
	}
	for i := range trace {
		e := &trace[i]
		if e.Kind != record.Receive || !forgers.Has(e.Peer) {
			continue
		}
		f := forged[forgery{e.Peer, x.plan.Identity(e.Actor), xxh3.Hash128(e.Data)}]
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
