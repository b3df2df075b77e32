package checker

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// Activity keeps an idle run from passing: something must have been committed
// and answered, and every planned fault must have left evidence.
var Activity = Checker{Name: "activity", Check: checkActivity}

func checkActivity(rec *record.Record) finding.Finding {
	idle := func(cause, summary string) finding.Finding {
		return finding.Finding{Verdict: finding.Inconclusive, Cause: cause, Summary: summary}
	}
	if rec.Commits() == 0 {
		return idle("no commit", "No honest node committed anything, so the run shows nothing.")
	}
	if !slices.ContainsFunc(rec.History, func(op record.Operation) bool { return op.Result.Outcome == record.OK }) {
		return idle("no operation", "No client operation succeeded, so the run shows nothing.")
	}
	underFaults := func(d record.Decision) bool { return rec.Honest(d.Node) && d.At <= rec.Healed }
	if Starved(rec, 0, rec.Healed) && !slices.ContainsFunc(rec.Decisions, underFaults) {
		return idle(finding.Starved, "The machine was too busy for anything to be committed before the heal, so the run shows nothing.")
	}
	for i, fault := range rec.Faults {
		if len(fault.Evidence) == 0 {
			f := idle("idle "+string(fault.Kind), fmt.Sprintf("Step %d (%s) had no effect.", i+1, fault.Summary))
			f.At = fault.Start
			return f
		}
	}
	return Passed("The run committed %d entries, and all %d faults took effect.", rec.Commits(), len(rec.Faults))
}
