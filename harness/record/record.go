// Package record holds all that happened in one run. Checkers and reports are
// pure functions of a record.
package record

import (
	"errors"
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

// Record is one run.
type Record struct {
	Header
	// Plan is what ran.
	Plan *plan.Plan
	// Trace keeps the order of each node's events, and of all clients' events
	// among themselves. Across containers the order is only as good as their clocks.
	Trace []Event
	// History and Decisions are drawn from Trace by Index, in its order.
	History   []Operation
	Decisions []Decision

	shortlist shortlist
	derived   *derivations
}

// Header is what the harness knows of a run beside its plan and its trace.
type Header struct {
	// Runtime is "sim" or "docker".
	Runtime string `json:"runtime"`
	// Crypto is what the run signed with.
	Crypto plan.Crypto `json:"crypto"`
	// Build names the commit that ran.
	Build string `json:"build"`
	// Healed is when the last temporary fault was lifted, and Ended when the run stopped.
	Healed time.Duration `json:"healed_ns"`
	Ended  time.Duration `json:"ended_ns"`
	// Outgrown, unless empty, says why the run was stopped early to save its memory.
	Outgrown string `json:"outgrown,omitempty"`
	// Guarantee is what the checkers hold the run to.
	Guarantee Guarantee `json:"promise"`
	// Faults has one entry for each fault of the plan, in its order.
	Faults []Fault `json:"faults"`
	// Cuts has an entry for each change to the links between nodes, oldest first.
	Cuts []Cuts `json:"cuts,omitempty"`
	// Rerun is nil unless the nodes were fed their inputs a second time.
	Rerun *Rerun `json:"rehearsal,omitempty"`
}

// Rerun is what came of feeding the nodes their recorded inputs again, on the build that made the record.
type Rerun struct {
	// Diff leads from what a node did to what it did the second time. It is empty if all did the same.
	Diff string `json:"diff,omitempty"`
	// Step is the place in the trace of the first input to which that happened.
	Step int `json:"step,omitempty"`
	// Input describes that input.
	Input string `json:"input,omitempty"`
}

// Guarantee is what the protocol owes its users under a plan.
type Guarantee struct {
	// Byzantine nodes are judged by no checker. Twins are among them.
	Byzantine plan.Set `json:"byzantine"`
	// Progress holds the nodes that must commit after the heal. It may be empty.
	Progress plan.Set `json:"progress"`
	// ServesClients says that those nodes are enough for a client to believe.
	ServesClients bool `json:"serves_clients"`
	// Within bounds the time from the heal to that progress.
	Within time.Duration `json:"within_ns"`
	// Broken names the assumption of the fault model that the plan breaks, if any.
	Broken string `json:"broken,omitempty"`
	// Log says what the nodes' decisions are.
	Log LogKind `json:"log,omitempty"`
	// Polled says that decisions are dated by when they were read from outside, which may be long after they were made.
	Polled bool `json:"polled,omitempty"`
	// Reconfigurable is set if the plan has spares or changes the membership. Progress, ServesClients
	// and Broken then follow the configuration, and a record has them as they were at its end.
	Reconfigurable *Reconfigurable `json:"reconfigurable,omitempty"`
}

// Fault is what became of one planned fault.
type Fault struct {
	// Kind is as in the plan.
	Kind plan.FaultKind `json:"kind"`
	// Summary says what it did to whom, with roles resolved.
	Summary string `json:"summary"`
	// Started is false if the run ended before its time came.
	Started bool `json:"started"`
	// Targets are the nodes that it hit.
	Targets plan.Set `json:"targets"`
	// Moved gives, for each node, the one that took its place when the fault insisted. It may be empty.
	Moved []plan.ID `json:"moved,omitempty"`
	// Start and End bound the time for which it was in force.
	Start time.Duration `json:"start_ns"`
	End   time.Duration `json:"end_ns"`
	// Evidence is empty if the fault had no effect.
	Evidence []Evidence `json:"evidence"`
}

// Evidence counts one effect of a fault, such as 120 "packets dropped".
type Evidence struct {
	// What happened Count times.
	What  string `json:"what"`
	Count uint64 `json:"count"`
}

// FinishedPoint is the point that a client reaches once its final reads are answered.
const FinishedPoint = "finished"

// ShrankPoint says that the Polled log of a running member now ends at the height Num, below one that it had held.
const ShrankPoint = "log shrank"

// Honest reports whether the actor is a node that checkers judge.
func (r *Record) Honest(id plan.ID) bool { return !id.IsClient() && !r.Guarantee.Byzantine.Has(id) }

// LastAnswer returns when a client last got an answer, up to that time, or zero if none had.
func (r *Record) LastAnswer(until time.Duration) (last time.Duration) {
	for i := range r.History {
		op := &r.History[i]
		if op.Result.Outcome != Unknown && op.End <= until {
			last = max(last, op.End)
		}
	}
	return last
}

// Commits returns the greatest height that an honest node decided.
func (r *Record) Commits() uint64 {
	var top uint64
	for i := range r.Decisions {
		d := &r.Decisions[i]
		if r.Honest(d.Node) {
			top = max(top, d.Height)
		}
	}
	return top
}

// Index draws History and Decisions from the trace.
func (r *Record) Index() error {
	r.History = r.History[:0]
	r.Decisions = r.Decisions[:0]
	open := map[plan.ID]int{}
	r.shortlist = shortlist{entries: make([]uint64, 0, len(r.Trace)/4)}
	p := r.Plan
	for i := range r.Trace {
		e := &r.Trace[i]
		var err error
		if !p.Has(e.Actor) || !p.Has(e.Peer) || int(e.Fault) > len(p.Faults) {
			err = errors.New("it names an actor or a fault that is not in the plan")
		} else if !bulkKinds.has(e.Kind) {
			r.shortlist.add(i, e.Kind)
			err = r.index(i, open)
		}
		if err != nil {
			return fmt.Errorf("trace event %d (%v): %w", i, e.Kind, err)
		}
	}
	r.shortlist.covered = len(r.Trace)
	return nil
}

func (r *Record) index(i int, open map[plan.ID]int) (err error) {
	e := &r.Trace[i]
	switch e.Kind {
	case Decide:
		entry, err := DecodeEntry(*e)
		r.Decisions = append(r.Decisions, Decision{Entry: entry, Node: e.Actor, At: e.At, Event: i})
		return err
	case Invoke:
		in := wire.NewReader(e.Data)
		open[e.Actor] = len(r.History)
		r.History = append(r.History, Operation{
			Client: e.Actor, Seq: e.Num, Op: wire.ReadOp(&in), Call: i, Return: len(r.Trace), Start: e.At, End: r.Ended,
		})
		return in.Finish()
	case Complete:
		at, isOpen := open[e.Actor]
		if !isOpen || r.History[at].Seq != e.Num {
			return fmt.Errorf("%s has no open operation %d", r.Plan.Name(e.Actor), e.Num)
		}
		delete(open, e.Actor)
		op := &r.History[at]
		op.Return = i
		op.End = e.At
		op.Result, op.AnsweredBy, err = DecodeCompletion(e.Data)
	}
	return err
}
