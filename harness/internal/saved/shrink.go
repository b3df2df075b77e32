package saved

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/harness/internal/subprocess"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// shrinkNeeds is what a system must support for one simulation to settle whether a plan fails. The runs of others are shrunk by rerunning.
const shrinkNeeds = plan.Simulation | plan.Replay

// ShrinkOptions says how hard to try, and where the result goes.
type ShrinkOptions struct {
	Out    string
	Budget time.Duration
	// Jobs is how many plans are tried at once; zero is one a core.
	Jobs int
	// Progress, if not nil, hears of each smaller plan.
	Progress func(*plan.Plan)
}

// Shrunk is the smallest plan found.
type Shrunk struct {
	shrink.Result
	Took time.Duration
	// Run is that of the shrunk plan, which has a folder of its own.
	Run finding.Run
	// LinkErr is why the first run's report does not show the shrunk plan, if it does not.
	LinkErr error
}

// WorthShrinking leaves out the runs of a sweep whose failure a simulation cannot be relied on to show again.
func WorthShrinking(h *lifecycle.Harness, run *finding.Run) bool {
	system, err := h.Protocols.Find(run.Protocol)
	if err != nil || !system.Capabilities().Has(shrinkNeeds) {
		return false
	}
	return run.Verdict == finding.Violation && run.Expect == "" && run.Dir != "" && !run.Tripped(checker.Determinism.Name)
}

// Shrink looks for a small plan that fails with the cause, as finding.Run.Cause gives it, or with any
// if that is empty. The error is shrink.ErrNoFailure if no simulation of the plan fails so.
func Shrink(ctx context.Context, h *lifecycle.Harness, from *Run, cause string, o ShrinkOptions) (*Shrunk, error) {
	shrinker := shrink.Shrinker{Harness: h, Progress: o.Progress}
	setup := trialSetup{Hangs: from.Record != nil && pipeline.EndsInHang(from.Record), Judging: h.Judging}
	for range cmp.Or(o.Jobs, goruntime.GOMAXPROCS(0)) {
		child := &subprocess.Child[trialSetup, string, shrink.Outcome]{Argument: ShrinkArgument, Setup: setup}
		defer child.Close()
		shrinker.Trials = append(shrinker.Trials, child.Do)
	}
	budgeted, cancel := context.WithTimeout(ctx, o.Budget)
	defer cancel()
	began := time.Now()
	smallest, err := shrinker.Shrink(budgeted, from.Plan, cause)
	r, err := newShrunk(ctx, smallest, began, err)
	if err != nil {
		return nil, err
	}
	rec, err := pipeline.Simulate(ctx, h, r.Plan)
	if err != nil {
		return nil, err
	}
	return r, r.save(h, from, rec, o.Out, nil)
}

// newShrunk takes what a search returned. An interrupt outranks the search's own error.
func newShrunk(ctx context.Context, smallest shrink.Result, began time.Time, err error) (*Shrunk, error) {
	r := &Shrunk{Result: smallest, Took: time.Since(began)}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, shrink.ErrNoFailure), errors.Is(err, shrink.ErrNoFailingRerun):
		return nil, fmt.Errorf("%w (%d tried in %v)", err, r.Runs, r.Took.Round(time.Millisecond))
	case err != nil:
		return nil, err
	}
	return r, nil
}

// save gives a failing record of the shrunk plan a folder in out, and links to it from the original run.
// The rerun is the temporary run that the record came from, or nil if the plan was simulated.
func (r *Shrunk) save(h *lifecycle.Harness, from *Run, rec *record.Record, out string, rerun *finding.Run) (err error) {
	r.Run, err = h.Judge(rec, lifecycle.CheckOptions{Independent: true})
	if err != nil {
		return err
	}
	run := &r.Run
	if rerun == nil && run.Verdict != finding.Violation {
		return fmt.Errorf("the shrunk plan failed once and now gives %s, so a node is not deterministic", run.Verdict)
	}
	run.Dir, err = pipeline.SaveRecord(out, "shrunk", rec)
	if err != nil {
		return err
	}
	planFile := filepath.Join(run.Dir, folder.PlanFile)
	run.Command = h.Command("replay", planFile)
	run.Notes = []string{fmt.Sprintf("This plan was shrunk from %s, to %v.", from.Path, shrink.Measure(r.Plan, h.Protocols))}
	if rerun != nil {
		if err := folder.MoveData(rerun.Dir, run.Dir); err != nil {
			return err
		}
		run.Command = pipeline.Environment(h.Protocols) + h.Command("replay", planFile, "--runtime", rec.Runtime)
		run.Reruns = r.Reruns
		run.Notes = slices.Concat(run.Notes, []string{r.Reruns.String()}, rerun.Notes)
	}
	if err := pipeline.SaveReport(h, rec, run); err != nil {
		return err
	}
	if from.Record != nil {
		r.LinkErr = linkShrunk(h, from, run)
	}
	return nil
}

// linkShrunk puts the shrunk plan into the folder and the report of the run that it came from.
func linkShrunk(h *lifecycle.Harness, from *Run, shrunk *finding.Run) error {
	before, err := folder.LoadResult(from.Path)
	if err != nil {
		return err
	}
	// A saved finding has lost porcupine's view, which only its checker can draw.
	run, err := h.Judge(from.Record, lifecycle.CheckOptions{Independent: true})
	if err != nil {
		return err
	}
	if run.Cause() != before.Cause() {
		return fmt.Errorf("this build judges it differently than commit %s did", before.Build)
	}
	keepOrigin(&run, &before, from.Path)
	run.Shrunk = shrunk.Dir
	if err := KeepPlan(filepath.Join(from.Path, folder.ShrunkFile), shrunk); err != nil {
		return err
	}
	return pipeline.SaveReport(h, from.Record, &run)
}

// KeepPlan copies a run's plan into a file, under a comment that says what it once showed.
func KeepPlan(file string, run *finding.Run) error {
	text, err := os.ReadFile(filepath.Join(run.Dir, folder.PlanFile))
	if err != nil {
		return err
	}
	f := &run.Findings[0]
	comment := fmt.Appendf(nil, "# On commit %s this failed the %s checker: %q\n", run.Build, f.Checker, f.Summary)
	return folder.WriteOwn(file, append(comment, text...))
}
