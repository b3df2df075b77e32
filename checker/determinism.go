package checker

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Determinism demands that a node which gets the same inputs again gives the same
// outputs. Without that no seed repeats, and no failure can be replayed or shrunk.
var Determinism = Checker{Name: "determinism", Needs: plan.Replay, Check: checkDeterminism}

func checkDeterminism(rec *record.Record) finding.Finding {
	r := rec.Rerun
	switch {
	case r == nil:
		return NotApplicable("The determinism check did not run on this seed.")
	case r.Diff == "":
		return Passed("Fed the same inputs again, every node gave the same outputs.")
	case r.Step < 0 || r.Step >= len(rec.Trace):
		return finding.Finding{Verdict: finding.Error, Cause: "damaged record", Summary: "The record says that a node diverged, but names a step that is not in the trace."}
	}
	in := &rec.Trace[r.Step]
	return finding.Finding{
		Verdict: finding.Violation, Cause: "diverged", Nodes: []plan.ID{in.Actor}, At: in.At, Events: []int{r.Step},
		Summary: fmt.Sprintf("%s diverged from itself at step %d, at %v: %s. Look in that step for map order, time.Now, global randomness, state that nodes share, or bytes that changed after they were handed over. If a library needs map order or global randomness, build with \"faultline overlay\".",
			rec.Plan.Name(in.Actor), r.Step, Round(in.At), r.Input),
		Detail: "- the first time\n+ the second time\n" + r.Diff,
	}
}
