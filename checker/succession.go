package checker

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// succession is a decision of an honest node, with the one that it reported before.
type succession struct {
	// before is nil for the node's first.
	before, next *record.Decision
	// crashed says that the node died between the two. An entry can be durable
	// and die unreported, so heights may then be missing.
	crashed bool
}

// firstBreach returns the first finding that judge makes of a succession, and counts those it was shown.
// It is shown either those that span a crash or those that do not.
func firstBreach(rec *record.Record, crashed bool, judge func(succession) (cause, summary string)) (_ *finding.Finding, judged int) {
	latest := make([]succession, len(rec.Plan.Nodes))
	decisions := rec.Decisions
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if e.Kind == record.Down && !e.Actor.IsClient() {
			latest[e.Actor].crashed = true
		}
		if e.Kind != record.Decide {
			continue
		}
		d := &decisions[0]
		if decisions = decisions[1:]; !rec.Honest(d.Node) {
			continue
		}
		s := latest[d.Node]
		s.next, latest[d.Node] = d, succession{before: d}
		if s.crashed != crashed {
			continue
		}
		judged++
		if cause, summary := judge(s); cause != "" {
			f := &finding.Finding{
				Verdict: finding.Violation, Cause: cause, Summary: rec.Plan.Name(d.Node) + " " + summary,
				Nodes: []plan.ID{d.Node}, Height: d.Height, At: d.At, Events: []int{d.Event},
			}
			if s.before != nil {
				f.Events = []int{s.before.Event, d.Event}
			}
			return f, judged
		}
	}
	return nil, judged
}

func (s succession) heightBefore() uint64 {
	if s.before == nil {
		return 0
	}
	return s.before.Height
}

func (s succession) brokenLink() (cause, summary string) {
	if s.before == nil || s.next.Height != s.before.Height+1 || s.next.Parent == s.before.ID {
		return "", ""
	}
	return "wrong parent", fmt.Sprintf("decided %v at height %d, but its entry at height %d builds on %v.",
		s.before.ID, s.before.Height, s.next.Height, s.next.Parent)
}
