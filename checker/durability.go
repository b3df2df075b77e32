package checker

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// Durability demands that a restarted honest node goes on from what it had decided. Where a library
// keeps the log, the node starts from a snapshot or the first entry, and must decide the same again.
var Durability = Searching("durability", plan.StoreLog, checkDurability)

func checkDurability(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
	judge := resumes
	if rec.Guarantee.Log == record.LibraryLog {
		judge = startsOver
	}
	f, judged := firstViolation(rec, true, stopsAt, judge)
	if f != nil {
		return *f
	}
	if judged > 0 && rec.Guarantee.Log == record.LibraryLog {
		changed := changedEntry(rec, stopsAt)
		if changed != nil {
			return *changed
		}
	}
	if judged == 0 {
		return NotApplicable("No honest node decided an entry after a restart.")
	}
	return Passed("In %s, the node went on from what it had decided.", plural.Of(judged, "restart"))
}

func resumes(s decisionPair) (cause, summary string) {
	if s.next.Height <= s.heightBefore() {
		return "forgotten", fmt.Sprintf("had decided height %d, but after a restart it went back to height %d.", s.heightBefore(), s.next.Height)
	}
	return s.brokenLink()
}

func startsOver(s decisionPair) (cause, summary string) {
	if s.next.Height != 1 && !s.restored {
		return "skipped", fmt.Sprintf("restarted with an empty state, and went on at height %d without a snapshot.", s.next.Height)
	}
	return "", ""
}

// changedEntry finds a node that decided one entry at a height, and another after a restart.
func changedEntry(rec *record.Record, stopsAt func(finding.Finding) bool) *finding.Finding {
	type place struct {
		node   plan.ID
		height uint64
	}
	lastDown := make([]int, len(rec.Plan.Nodes))
	first := make(map[place]*record.Decision, len(rec.Decisions))
	decisions := rec.Decisions
	for i, e := range rec.Each(record.Decide, record.Down) {
		if e.Kind == record.Down && !e.Actor.IsClient() {
			lastDown[e.Actor] = i
		}
		if e.Kind != record.Decide {
			continue
		}
		d := &decisions[0]
		decisions = decisions[1:]
		before := first[place{d.Node, d.Height}]
		switch {
		case before == nil:
			first[place{d.Node, d.Height}] = d
		case before.ID != d.ID && before.Event < lastDown[d.Node] && rec.Honest(d.Node):
			f := finding.Finding{
				Verdict: finding.Violation, Cause: "forgotten", Nodes: []plan.ID{d.Node}, Height: d.Height, At: d.At, Events: []int{before.Event, d.Event},
				Summary: fmt.Sprintf("%s had decided %v at height %d, but after a restart it decided %v there.", rec.Plan.Name(d.Node), before.ID, d.Height, d.ID),
			}
			if stopsAt(f) {
				return &f
			}
		}
	}
	return nil
}
