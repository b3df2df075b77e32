package cli

import (
	"context"
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/sweep"
)

// shrinkFirstFailures shrinks one run of each kind. The sweep's verdict stands whatever comes of that.
func (a *app) shrinkFirstFailures(ctx context.Context, tally *sweep.Tally, o *sweepOptions, view *console) {
	for _, group := range tally.Groups {
		first := &group.First
		if o.shrinkBudget == 0 || ctx.Err() != nil || !a.worthShrinking(first) {
			continue
		}
		a.shrinkRun(ctx, first, shrinkOptions{budget: o.shrinkBudget, jobs: o.jobs}, view)
	}
}

// worthShrinking leaves out the failures that a simulation cannot be relied on to show again.
func (a *app) worthShrinking(run *finding.Run) bool {
	return run.Verdict == finding.Violation && run.Expect == "" && run.Dir != "" &&
		slices.Contains(a.harness.Protocols.StepFunctions(), run.Protocol) && !run.Tripped(checker.Determinism.Name)
}

// shrinkRun shrinks a violation that has a folder. If it cannot, it says why and returns nil.
func (a *app) shrinkRun(ctx context.Context, run *finding.Run, o shrinkOptions, view *console) (shrunk *finding.Run) {
	a.sayf("%s, seed %s (%s):", printable(run.Scenario), seedOf(run), printable(run.Cause()))
	s, err := a.openSaved(run.Dir)
	if err == nil {
		shrunk, err = a.shrink(ctx, s, run, o, view)
	}
	if err != nil {
		a.sayf("Nothing was shrunk: %s.", printable(err.Error()))
	}
	return shrunk
}
