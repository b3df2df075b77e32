package nemesis

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Outcomes tells what became of each fault, with the evidence that the trace holds for it.
func (n *Nemesis) Outcomes(trace []record.Event, ended time.Duration) []record.Fault {
	n.countForgeries(trace)
	for i := range trace {
		if e := &trace[i]; e.Fault != 0 {
			n.faults[e.Fault-1].weigh(e)
		}
	}
	outcomes := make([]record.Fault, len(n.faults))
	for i, f := range n.faults {
		if f.stage == inForce {
			f.end = ended
		}
		if f.Kind == Sybil {
			f.countStrangersHeard(trace)
		}
		outcomes[i] = record.Fault{
			Kind: f.Kind, Summary: f.summary(), Started: f.stage != waiting,
			Targets: f.touched(), Moved: f.moved, Start: f.start, End: f.end, Evidence: f.evidence,
		}
	}
	return outcomes
}

// weigh counts an event that carries the fault's number as evidence, if it is of a kind that shows an effect.
func (f *instance) weigh(e *record.Event) {
	switch e.Kind {
	case record.Tally:
		f.count(string(e.Data), e.Num)
	case record.Drop:
		f.witness(runtime.MessagesDropped)
	case record.Down:
		f.witness("processes killed")
	case record.Boot:
		f.witness("processes started")
	case record.SetClock:
		f.witness("clocks set")
	case record.Configure:
		f.witness("quorum sets changed")
	}
}

// countForgeries counts a forged message only if it was delivered.
func (n *Nemesis) countForgeries(trace []record.Event) {
	type delivery struct {
		from, to plan.ID
		data     string
	}
	forged := map[delivery]plan.FaultID{}
	var forgers plan.Set
	// Containers' clocks may put a delivery before its send, hence two passes.
	for i := range trace {
		if e := &trace[i]; e.Kind == record.Send && e.Fault != 0 {
			forged[delivery{e.Actor, e.Peer, string(e.Data)}] = e.Fault
			forgers.Add(e.Actor)
		}
	}
	for i := 0; len(forged) > 0 && i < len(trace); i++ {
		if e := &trace[i]; e.Kind == record.Receive && forgers.Has(e.Peer) {
			if fault := forged[delivery{e.Peer, n.plan.Identity(e.Actor), string(e.Data)}]; fault != 0 {
				n.faults[fault-1].witnessForgery()
			}
		}
	}
}

func (f *instance) witnessForgery() {
	if f.Kind == byzantine.Equivocate {
		f.witness("conflicting messages delivered")
	} else {
		f.witness("forged messages delivered")
	}
}

func (f *instance) witness(what string) { f.count(what, 1) }

func (f *instance) count(what string, times uint64) {
	for i := range f.evidence {
		if f.evidence[i].What == what {
			f.evidence[i].Count += times
			return
		}
	}
	if times > 0 {
		f.evidence = append(f.evidence, record.Evidence{What: what, Count: times})
	}
}
