// Package workers runs the pipeline where a node cannot harm the command: in child processes or in containers.
package workers

import (
	"cmp"
	"context"
	"errors"
	goruntime "runtime"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/sim"
	"github.com/faultline/faultline/harness/internal/subprocess"
	"github.com/faultline/faultline/harness/internal/sweep"
)

// Argument must make this program call Serve.
const Argument = "sweep-worker"

// InSimulator returns so many workers, or for zero one a core, each a process of its own.
// With lowPriority they run only on the CPU time that others leave.
func InSimulator(h *lifecycle.Harness, config pipeline.Config, count int, lowPriority bool) []sweep.Worker {
	workers := make([]sweep.Worker, cmp.Or(count, goruntime.GOMAXPROCS(0)))
	for i := range workers {
		w := &simulatorWorker{harness: h}
		w.child.Argument = Argument
		w.child.Setup = setup{Config: config, Judging: h.Judging}
		w.child.LowPriority = lowPriority
		workers[i] = w
	}
	return workers
}

// setup is what every worker is told.
type setup struct {
	Config  pipeline.Config
	Judging lifecycle.Judging
}

type simulatorWorker struct {
	harness *lifecycle.Harness
	child   subprocess.Child[setup, pipeline.Job, pipeline.Result]
}

func (w *simulatorWorker) DoBatch(ctx context.Context, jobs []pipeline.Job) []sweep.Outcome {
	answers := w.child.DoBatch(ctx, jobs)
	outcomes := make([]sweep.Outcome, len(answers))
	for i := range answers {
		result := &answers[i].Result
		if result.Run.Findings == nil {
			result.Run.Findings = []finding.Finding{} // gob loses an empty list, which JSON would then print as null.
		}
		outcomes[i] = sweep.Outcome{Job: jobs[i], Result: *result}
		if answers[i].Err != nil {
			outcomes[i] = failed(ctx, w.harness, &w.child.Setup.Config, jobs[i], answers[i].Err)
		}
	}
	return outcomes
}

func (w *simulatorWorker) Close() error {
	w.child.Close()
	return nil
}

// Serve is the process of a worker in the simulator.
func Serve(h *lifecycle.Harness) error {
	return subprocess.Serve(func(s setup) subprocess.Handler[pipeline.Job, pipeline.Result] {
		h.Judging = s.Judging
		runner := pipeline.NewRunner(h, s.Config, sim.New(h.Program))
		return subprocess.Handler[pipeline.Job, pipeline.Result]{Do: runner.Do, NeedsExit: runner.Hung, EndsBatch: mayEndSweep}
	})
}

// mayEndSweep picks the runs that did not pass or left a folder, since the parent may want no more after that.
func mayEndSweep(r *pipeline.Result) bool {
	return r.Run.Verdict != finding.Pass && !r.Discarded || r.Run.Dir != ""
}

// failed returns the outcome of a job that ended with an error.
func failed(ctx context.Context, h *lifecycle.Harness, config *pipeline.Config, job pipeline.Job, err error) sweep.Outcome {
	run := config.Unfinished(h, job)
	crash, crashed := crashOfNode(err)
	if crashed {
		run.Verdict = finding.Pass
		run.Findings = []finding.Finding{}
		h.Judging.Add(&run, crash)
		if len(run.Known) > 0 {
			run.Add(finding.Finding{Checker: "harness", Verdict: finding.Inconclusive, Cause: "no record", Summary: "The crash left no record for the other checkers."})
		}
	} else {
		run.Fail(err)
	}
	// A run that was abandoned does not count.
	if ctx.Err() == nil {
		config.SaveUnfinished(h, job, &run)
	}
	return sweep.Outcome{Job: job, Result: pipeline.Result{Run: run}, Err: err}
}

// Close closes all the workers.
func Close(workers []sweep.Worker) (err error) {
	for _, w := range workers {
		err = errors.Join(err, w.Close())
	}
	return err
}
