package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// unlessStarved withdraws a finding about timing if the machine, and so not the protocol, may be to blame.
func unlessStarved(rec *record.Record, f finding.Finding, from, to time.Duration) finding.Finding {
	if !Starved(rec, from, to) || promisedNodeCrashed(rec, to) {
		return f
	}
	if describeOverload(rec) == "" {
		f.Summary += " The machine was very busy, so the protocol may not be at fault."
	}
	return BlameMachine(rec, f)
}

// promisedNodeCrashed reports whether a node that owes progress lies dead of its own accord at that time. No faster machine would bring it back.
func promisedNodeCrashed(rec *record.Record, at time.Duration) bool {
	var crashed plan.Set
	for _, e := range rec.Each(record.Panic, record.Boot) {
		switch {
		case e.At > at || e.Actor.IsClient():
		case e.Kind == record.Panic:
			crashed.Add(e.Actor)
		case e.Kind == record.Boot:
			crashed.Remove(e.Actor)
		}
	}
	return crashed.Shared(rec.Guarantee.Progress) > 0
}

// BlameMachine makes a finding inconclusive, with the cause that fits a real machine or a simulated one.
func BlameMachine(rec *record.Record, f finding.Finding) finding.Finding {
	f.Verdict = finding.Inconclusive
	f.Cause = finding.Starved
	overload := describeOverload(rec)
	if overload != "" {
		f.Cause = finding.Overloaded
		f.Summary += overload
	}
	return f
}

// describeOverload names the simulated uplink or processor that was last overloaded, if any was.
func describeOverload(rec *record.Record) string {
	for _, e := range slices.Backward(rec.Trace) {
		if e.Kind == record.Lag && len(e.Data) > 0 {
			return fmt.Sprintf(" The simulated %s of %s was overloaded; make it faster under [machine], or lengthen the protocol's timers.",
				e.Data, rec.Plan.Name(e.Actor))
		}
	}
	return ""
}

// Starved reports whether the machine kept an actor waiting for a tenth of the span.
func Starved(rec *record.Record, from, to time.Duration) bool {
	lags := map[plan.ID]time.Duration{}
	for _, e := range rec.Each(record.Lag) {
		if e.At >= from && e.At-time.Duration(e.Num) <= to && excuses(rec, e) {
			lags[e.Actor] += time.Duration(e.Num)
			if lags[e.Actor] > (to-from)/10 {
				return true
			}
		}
	}
	return false
}

// excuses reports whether a Lag event may explain a delay. A real machine is shared by all nodes, but a simulated
// one is the node's own, and a protocol must outlast a Byzantine node that overloads it.
func excuses(rec *record.Record, lag *record.Event) bool {
	return len(lag.Data) == 0 || !rec.Guarantee.Byzantine.Has(lag.Actor)
}
