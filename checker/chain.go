package checker

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Chain demands that a running honest node decides one height after the other,
// each entry building on the one before, unless it restores a snapshot.
var Chain = Searching("chain", plan.Log, checkChain)

func checkChain(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
	// An entry that fills a gap later is out of order too, but the gap is the cause.
	if rec.Guarantee.Polled {
		gap := gapInLog(rec, stopsAt)
		if gap != nil {
			return *gap
		}
	}
	f, judged := firstViolation(rec, false, stopsAt, func(s decisionPair) (cause, summary string) {
		if s.restored {
			return "", ""
		}
		own := rec.Guarantee.Log == record.OwnLog
		// A log of the protocol's own may jump to a snapshot.
		next := s.heightBefore() + 1
		if s.next.Height < next || s.next.Height > next && !own {
			return "out of order", fmt.Sprintf("decided height %d when height %d was next.", s.next.Height, next)
		}
		if own && s.next.Parent == (record.Hash{}) {
			return "", ""
		}
		return s.brokenLink()
	})
	if f != nil {
		return *f
	}
	if rec.Guarantee.Polled {
		shrunken := shrunkenLog(rec, stopsAt)
		if shrunken != nil {
			return *shrunken
		}
	}
	if judged == 0 {
		return NotApplicable("No honest node decided an entry, other than its first after a restart.")
	}
	return Passed("Each of %d decisions extends the one before it.", judged)
}

// gapInLog finds an honest server whose polled log skips a height, though it should not.
func gapInLog(rec *record.Record, stopsAt func(finding.Finding) bool) *finding.Finding {
	for i, e := range rec.Each(record.Point) {
		if string(e.Data) == record.GapPoint && rec.Honest(e.Actor) {
			f := finding.Finding{
				Verdict: finding.Violation, Cause: "gap", Nodes: []plan.ID{e.Actor}, Height: e.Num, At: e.At, Events: []int{i},
				Summary: fmt.Sprintf("%s's log lacks the entry of height %d, though it holds earlier and later ones.", rec.Plan.Name(e.Actor), e.Num),
			}
			if stopsAt(f) {
				return &f
			}
		}
	}
	return nil
}

// shrunkenLog finds a server whose polled log got shorter while it ran.
func shrunkenLog(rec *record.Record, stopsAt func(finding.Finding) bool) *finding.Finding {
	latest := make([]int, len(rec.Plan.Nodes))
	for i, e := range rec.Each(record.Decide, record.Point) {
		if e.Kind == record.Decide {
			latest[e.Actor] = i
		} else if string(e.Data) == record.ShrankPoint {
			held := rec.Trace[latest[e.Actor]].Num
			f := finding.Finding{
				Verdict: finding.Violation, Cause: "shrank", Nodes: []plan.ID{e.Actor}, Height: held, At: e.At, Events: []int{latest[e.Actor], i},
				Summary: fmt.Sprintf("%s had decided height %d, but without a restart its log went back to height %d.", rec.Plan.Name(e.Actor), held, e.Num),
			}
			if stopsAt(f) {
				return &f
			}
		}
	}
	return nil
}
