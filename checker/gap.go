package checker

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// gapInLog finds an honest server whose polled log skips a height, though it should not.
func gapInLog(rec *record.Record, stopsAt func(finding.Finding) bool) *finding.Finding {
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if e.Kind == record.Point && string(e.Data) == record.GapPoint && rec.Honest(e.Actor) {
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
