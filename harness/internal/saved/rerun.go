package saved

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/internal/workers"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/spill"
)

// MustRerun reports whether a run of the plan may go differently each time, so that shrinking has to rerun each candidate.
func MustRerun(h *lifecycle.Harness, p *plan.Plan) bool {
	return pipeline.Require(h, "shrinking", shrinkNeeds, p) != nil
}

// ShrinkRuntime names the runtime in which the plan's candidates run.
func ShrinkRuntime(h *lifecycle.Harness, p *plan.Plan) string {
	if pipeline.Require(h, "shrinking", plan.Simulation, p) != nil {
		return runtime.Docker
	}
	return runtime.Sim
}

// ShrinkByRerunning is Shrink for a plan that MustRerun. The error is shrink.ErrNoFailingRerun if it never fails again.
func ShrinkByRerunning(ctx context.Context, h *lifecycle.Harness, from *Run, cause string, o ShrinkOptions, view workers.Progress) (_ *Shrunk, err error) {
	scratch, err := os.MkdirTemp(o.Out, "shrinking-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	started, err := startReruns(ctx, h, from.Plan, scratch, o.Jobs, view)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, workers.Close(started)) }()

	failures := &failingRuns{cause: cause, byPlan: map[string]finding.Run{}}
	shrinker := shrink.Shrinker{Harness: h, Progress: func(p *plan.Plan) {
		failures.keepOnly(p)
		if o.Progress != nil {
			o.Progress(p)
		}
	}}
	for _, w := range started {
		shrinker.Trials = append(shrinker.Trials, failures.trialOn(w))
	}
	began := time.Now()
	smallest, err := shrinker.ShrinkByRerunning(ctx, from.Plan, cause, o.Budget)
	r, err := newShrunk(ctx, smallest, began, err)
	if err != nil {
		return nil, err
	}
	failed := failures.byPlan[shrink.FileOf(r.Plan)]
	rec, err := folder.LoadRecord(failed.Dir)
	if err != nil {
		return nil, err
	}
	return r, r.save(h, from, rec, o.Out, &failed)
}

// startReruns uses the simulator where it can. Clusters in containers disturb each other's timing, so by default one runs at a time.
func startReruns(ctx context.Context, h *lifecycle.Harness, p *plan.Plan, out string, jobs int, view workers.Progress) ([]sweep.Worker, error) {
	config := pipeline.Config{Sources: []pipeline.Source{pipeline.FromPlan(p.Scenario, p, nil)}, Runtime: ShrinkRuntime(h, p), Out: out, SkipSavingPasses: true}
	if config.Runtime == runtime.Sim {
		return workers.InSimulator(h, config, jobs, false), nil
	}
	return workers.InContainers(ctx, h, config, cmp.Or(jobs, 1), view)
}

// failingRuns keeps a folder of each candidate that failed, since no further run is sure to fail again.
type failingRuns struct {
	mutex sync.Mutex
	// cause is the one that is being shrunk, or empty until the first failure of a plan file.
	cause  string
	byPlan map[string]finding.Run
}

func (f *failingRuns) trialOn(w sweep.Worker) shrink.Trial {
	return func(ctx context.Context, planFile string) (shrink.Outcome, error) {
		p, err := plan.Unmarshal([]byte(planFile))
		if err != nil {
			return shrink.Outcome{}, err
		}
		run := w.DoBatch(ctx, []pipeline.Job{pipeline.Job{}.WithPlan(p)})[0].Run
		if run.Verdict == finding.Error {
			return shrink.Outcome{}, errors.Join(errors.New(run.Findings[0].Summary), os.RemoveAll(run.Dir))
		}
		if run.Verdict != finding.Violation || run.Dir == "" {
			return shrink.Outcome{}, os.RemoveAll(run.Dir)
		}
		var trace spill.Trace
		defer trace.Free()
		rec, err := folder.LoadRecordInto(&trace, run.Dir)
		if err != nil || !f.keep(planFile, &run) {
			return shrink.Outcome{}, errors.Join(err, os.RemoveAll(run.Dir))
		}
		return shrink.Outcome{Cause: run.Cause(), At: run.Findings[0].At, Faults: rec.Faults}, nil
	}
}

// keep reports whether the run failed in the right way. It then replaces any earlier one of its plan.
func (f *failingRuns) keep(planFile string, run *finding.Run) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.cause = cmp.Or(f.cause, run.Cause())
	if run.Cause() != f.cause {
		return false
	}
	f.discard(planFile)
	f.byPlan[planFile] = *run
	return true
}

func (f *failingRuns) keepOnly(p *plan.Plan) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	kept := shrink.FileOf(p)
	for planFile := range f.byPlan {
		if planFile != kept {
			f.discard(planFile)
		}
	}
}

func (f *failingRuns) discard(planFile string) {
	_ = os.RemoveAll(f.byPlan[planFile].Dir) // What stays goes with the scratch folder.
	delete(f.byPlan, planFile)
}
