package pipeline

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/determinism"
	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/sim"
	"github.com/faultline/faultline/harness/internal/states"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// thoroughEvery says how often a run that may keep no folder gets the determinism
// check and plain porcupine, which more than double its cost.
const thoroughEvery = 50

// Runner does jobs one at a time, on one runtime.
type Runner struct {
	// Watch, if not nil, hears about once a second how far the run has come.
	Watch func(*plan.Plan, lifecycle.Progress)

	harness *lifecycle.Harness
	config  Config
	runtime runtime.Runtime
	hung    bool
	states  states.Reader
	// rerunElsewhere says, by source, that a new process has repeated one of its runs.
	rerunElsewhere []bool
	// knownSaved holds the entries of --known for which a branch was saved.
	knownSaved []string
}

// NewRunner returns a runner, which does not close the runtime.
func NewRunner(h *lifecycle.Harness, config Config, rt runtime.Runtime) *Runner {
	return &Runner{harness: h, config: config, runtime: rt, rerunElsewhere: make([]bool, len(config.Sources))}
}

// Hung reports whether the last run left a simulated node spinning.
func (r *Runner) Hung() bool { return r.hung }

// Do takes a job from its seed to its run folder.
func (r *Runner) Do(ctx context.Context, job Job) (Result, error) {
	job = r.config.resolve(r.harness, job)
	p, err := r.plan(job)
	if err != nil {
		return Result{}, err
	}
	rec, err := r.execute(ctx, p)
	if err != nil {
		return Result{}, err
	}
	if err := r.rerunFirstInNewProcess(ctx, rec, job); err != nil {
		return Result{}, err
	}
	result, err := r.conclude(ctx, rec, job)
	if err == nil && job.Observe && !r.hung {
		result.Observed, err = r.observe(rec, &result.Run, job.CostOnly)
	}
	return result, err
}

// conclude judges the run, and saves it if it is worth that.
func (r *Runner) conclude(ctx context.Context, rec *record.Record, job Job) (Result, error) {
	if r.config.SkipSavingPasses {
		thorough := r.config.Thorough || job.Thorough || job.Seed%thoroughEvery == 0
		run, err := r.judge(ctx, rec, job, "", thorough)
		discarded := run.Branch && showsNothing(&run)
		if err != nil || discarded || !worthSaving(&run, job) && !r.isFirstKnown(&run) {
			run.Passed = nil
			run.NotJudged = run.Caveats()
			return Result{Run: run, Discarded: discarded}, err
		}
	}
	return r.judgeAndSave(ctx, rec, job)
}

func (r *Runner) plan(job Job) (*plan.Plan, error) {
	if job.Origin != nil {
		return job.Plan.value, nil
	}
	if job.Plan != nil {
		return job.Plan.value, r.harness.Validate(job.Plan.value)
	}
	return r.config.Sources[job.Source].Draw(r.harness, job.Seed)
}

func (r *Runner) execute(ctx context.Context, p *plan.Plan) (*record.Record, error) {
	var watch func(lifecycle.Progress)
	if r.Watch != nil {
		watch = func(progress lifecycle.Progress) { r.Watch(p, progress) }
	}
	rec, err := r.harness.Execute(ctx, r.runtime, p, watch)
	r.hung = err == nil && EndsInHang(rec)
	return rec, err
}

// rerunFirstInNewProcess does so for the first thorough run of each source.
func (r *Runner) rerunFirstInNewProcess(ctx context.Context, rec *record.Record, job Job) error {
	thorough := r.config.Thorough || r.config.SkipSavingPasses && job.Thorough
	if !thorough || r.rerunElsewhere[job.Source] {
		return nil
	}
	r.rerunElsewhere[job.Source] = true
	return determinism.Check(ctx, r.harness, rec)
}

func worthSaving(run *finding.Run, job Job) bool {
	if run.Verdict == finding.Pass && run.Expect == "" {
		return false
	}
	return !slices.Contains(job.SkipSaving, failure.Key(run))
}

// judgeAndSave gives the run a folder, and every check. The record is on disk before the checkers start.
func (r *Runner) judgeAndSave(ctx context.Context, rec *record.Record, job Job) (Result, error) {
	if err := r.harness.CheckDeterminism(ctx, rec); err != nil {
		return Result{}, err
	}
	dir, saveErr := SaveRecord(r.config.Out, rec.Runtime, rec)
	run, err := r.judge(ctx, rec, job, dir, true)
	if err != nil {
		return Result{}, errors.Join(err, saveErr)
	}
	if saveErr == nil {
		r.keepData(ctx, rec.Plan, &run)
		saveErr = SaveReport(r.harness, rec, &run)
	}
	if saveErr != nil {
		// What was written of the folder is no report to send anyone to.
		run.Dir = ""
		run.Replay = ""
		run.Fail(saveErr)
	}
	return Result{Run: run, DiskFull: isDiskFull(saveErr)}, nil
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

func (r *Runner) judge(ctx context.Context, rec *record.Record, job Job, dir string, thorough bool) (finding.Run, error) {
	if thorough {
		if err := r.harness.CheckDeterminism(ctx, rec); err != nil {
			return finding.Run{}, err
		}
	}
	run, err := r.harness.Judge(rec, lifecycle.CheckOptions{Independent: thorough, Budget: r.config.CheckBudget})
	run.Dir = dir
	run.Branch = job.Origin != nil
	run.Command = r.config.command(r.harness, job, dir)
	if run.Command != "" && run.Tripped(checker.Determinism.Name) {
		run.Command += " --thorough"
	}
	run.Notes = append(slices.Clip(r.config.Notes), Notes(r.harness, rec.Plan)...)
	if run.Branch && dir != "" {
		run.Notes = append(run.Notes, branchNote)
	}
	return run, err
}

// Notes returns what a reader of the plan's runs might not assume.
func Notes(h *lifecycle.Harness, p *plan.Plan) (notes []string) {
	if p.Note != "" {
		notes = append(notes, p.Note)
	}
	system, err := h.Protocols.Find(p.Protocol)
	if err == nil && system.OverlayNote() != "" {
		notes = append(notes, system.OverlayNote())
	}
	return notes
}

// Simulate runs a valid plan in this process, where a debugger can reach it.
func Simulate(ctx context.Context, h *lifecycle.Harness, p *plan.Plan) (*record.Record, error) {
	return h.Execute(ctx, sim.New(h.Program), p, nil)
}

// EndsInHang reports whether the simulator gave up on a step, which then never stops.
func EndsInHang(rec *record.Record) bool {
	return len(rec.Trace) > 0 && rec.Trace[len(rec.Trace)-1].Kind == record.Hang
}
