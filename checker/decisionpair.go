package checker

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// decisionPair is a decision of an honest node, with the one that it reported before.
type decisionPair struct {
	// before is nil for the node's first.
	before, next *record.Decision
	// crashed says that the node died between the two. An entry can be durable
	// and die unreported, so heights may then be missing.
	crashed bool
	// restored says that next is the entry of a snapshot which the node restored.
	restored bool
}

// pairJudge returns no cause for a pair that is in order.
type pairJudge func(decisionPair) (cause, summary string)

// firstViolation returns the first finding that judge makes of a pair and that ends the search, and counts those it was shown.
// It is shown either those that span a crash or those that do not.
func firstViolation(rec *record.Record, crashed bool, stopsAt func(finding.Finding) bool, judge pairJudge) (_ *finding.Finding, judged int) {
	latest := make([]decisionPair, len(rec.Plan.Nodes))
	// A point is not held back for a sync, so it may come some decisions before the one that it announces.
	restores := make([][]uint64, len(rec.Plan.Nodes))
	decisions := rec.Decisions
	for _, e := range rec.Each(record.Decide, record.Down, record.Point) {
		if e.Kind == record.Down && !e.Actor.IsClient() {
			latest[e.Actor].crashed = true
			restores[e.Actor] = nil
		}
		if e.Kind == record.Point && string(e.Data) == record.RestoredPoint && !e.Actor.IsClient() {
			restores[e.Actor] = append(restores[e.Actor], e.Num)
		}
		if e.Kind != record.Decide {
			continue
		}
		d := &decisions[0]
		decisions = decisions[1:]
		if !rec.Honest(d.Node) {
			continue
		}
		s := latest[d.Node]
		s.next = d
		if rec.Guarantee.Log == record.LibraryLog {
			s.restored, restores[d.Node] = s.explainedBy(restores[d.Node])
		}
		latest[d.Node] = decisionPair{before: d}
		if s.crashed != crashed {
			continue
		}
		judged++
		cause, summary := judge(s)
		if cause != "" {
			f := &finding.Finding{
				Verdict: finding.Violation, Cause: cause, Summary: rec.Plan.Name(d.Node) + " " + summary,
				Nodes: []plan.ID{d.Node}, Height: d.Height, At: d.At, Events: []int{d.Event},
			}
			if s.before != nil {
				f.Events = []int{s.before.Event, d.Event}
			}
			if stopsAt(*f) {
				return f, judged
			}
		}
	}
	return nil, judged
}

// explainedBy reports whether the pair is a jump to one of the snapshots that the node has
// announced, and returns those that came after it. The entry after an empty snapshot is the first.
func (s decisionPair) explainedBy(restores []uint64) (restored bool, later []uint64) {
	if !s.crashed && s.next.Height == s.heightBefore()+1 {
		return false, restores
	}
	i := slices.IndexFunc(restores, func(height uint64) bool { return max(height, 1) == s.next.Height })
	return i >= 0, restores[i+1:]
}

func (s decisionPair) heightBefore() uint64 {
	if s.before == nil {
		return 0
	}
	return s.before.Height
}

func (s decisionPair) brokenLink() (cause, summary string) {
	if s.before == nil || s.next.Height != s.before.Height+1 || s.next.Parent == s.before.ID {
		return "", ""
	}
	return "wrong parent", fmt.Sprintf("decided %v at height %d, but its entry at height %d builds on %v.",
		s.before.ID, s.before.Height, s.next.Height, s.next.Parent)
}
