package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	goruntime "runtime"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/reports"
)

// sweep runs the seeds of each source, reports on them, and sets the app's verdict.
func (a *app) sweep(cmd *cobra.Command, sources []source, o *sweepOptions) error {
	if err := o.complete(cmd); err != nil {
		return err
	}
	samples, err := a.firstPlans(sources, o.seed)
	if err != nil {
		return err
	}
	if err := o.settleRuntime(a.needsContainers(samples)); err != nil {
		return err
	}
	if err := a.prepareOut(); err != nil {
		return err
	}
	ctx := cmd.Context()
	view := newConsole(a, o)
	b := batch{Sources: sources, Out: a.out, CheckBudget: o.checkBudget, Thorough: o.thorough}
	workers, err := a.hire(ctx, &b, o, view)
	if err == nil {
		for _, p := range samples {
			if p.Note != "" {
				a.sayf("%s", printable(p.Note))
			}
		}
		err = a.collect(ctx, workers, &b, o, samples, view)
	}
	err = errors.Join(err, closeWorkers(workers))
	if ctx.Err() != nil {
		err = errors.Join(errors.New("interrupted"), err)
	}
	return blameEnvironment(err)
}

// firstPlans finds bad input before anything starts.
func (a *app) firstPlans(sources []source, seed uint64) ([]*plan.Plan, error) {
	plans := make([]*plan.Plan, len(sources))
	for i := range sources {
		planner, err := sources[i].open(a.harness)
		if err != nil {
			return nil, err
		}
		if plans[i], err = planner(seed); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// hire settles the runtime, says so, and returns the workers; even with an error, some may need closing.
func (a *app) hire(ctx context.Context, b *batch, o *sweepOptions, view *console) ([]sweep.Worker, error) {
	if o.runtime != runtime.Sim {
		b.Runtime = runtime.Docker
		workers, err := a.containerWorkers(ctx, *b, cmp.Or(o.jobs, 1), view)
		if o.runtime == runtime.Docker || !isNoEngine(err) {
			if err == nil {
				a.sayf("Running in containers, %s.", o.describeSeeds())
			}
			return workers, err
		}
		b.Notes = []string{"No Docker engine answered, so this was simulated."}
		a.sayf("No Docker engine answers, so simulating, %s.", o.describeSeeds())
	} else {
		a.sayf("Simulating, %s.", o.describeSeeds())
	}
	b.Runtime, b.Brief = runtime.Sim, o.seeds > 1
	return simWorkers(b, o.jobs, false), nil
}

func simWorkers(b *batch, jobs int, yielding bool) []sweep.Worker {
	workers := make([]sweep.Worker, cmp.Or(jobs, goruntime.GOMAXPROCS(0)))
	for i := range workers {
		workers[i] = &sweep.Process[batch]{Child: sweep.Child[batch, sweep.Job, finding.Run]{Args: []string{workerArgument}, Setup: *b, Yielding: yielding}}
	}
	return workers
}

func (o *sweepOptions) describeSeeds() string {
	noun := "seed"
	if o.timings {
		noun = "timing"
	}
	switch {
	case o.timeBudget > 0:
		return fmt.Sprintf("from %s %d for %v", noun, o.seed, o.timeBudget)
	case o.seeds > 1:
		return fmt.Sprintf("%ss %d to %d", noun, o.seed, o.seed+o.seeds-1)
	}
	return fmt.Sprintf("%s %d", noun, o.seed)
}

// An engine that has died or a disk that is full would fail every seed that follows.
const mostErrorsInARow = 3

func (a *app) collect(ctx context.Context, workers []sweep.Worker, b *batch, o *sweepOptions, samples []*plan.Plan, view *console) (err error) {
	book, err := a.openSweepBook(b, o)
	if err != nil {
		return err
	}
	var tally sweep.Tally
	// The link "latest" goes to the last of the gravest runs, so that a pass cannot hide a failure.
	var latest finding.Run
	errorsInARow := 0
	sweep.Run(ctx, workers, o.schedule(len(b.Sources)), tally.Plenty, func(outcome sweep.Outcome) bool {
		run := outcome.Run
		if outcome.Err != nil {
			run = a.failedRun(b, samples[outcome.Job.Source], outcome)
		}
		tally.Add(&run)
		if run.Dir != "" && run.Standing().Severity() >= latest.Standing().Severity() {
			latest = run
		}
		if errorsInARow++; run.Verdict != finding.Error {
			errorsInARow = 0
		}
		err = errors.Join(view.finished(&run, &tally), book.add(&run))
		return err == nil && errorsInARow < mostErrorsInARow && (!o.failFast || run.Standing() != finding.Violation)
	})
	err = errors.Join(err, book.close(ctx, err))
	a.verdict = tally.Verdict()
	view.summarise(&tally)
	if a.json && o.sumUp != nil {
		err = errors.Join(err, o.sumUp(&tally))
	}
	if latest.Dir == "" {
		return err
	}
	err = errors.Join(err, folder.MarkLatest(latest.Dir))
	a.shrinkFirstFailures(ctx, &tally, o, view)
	return errors.Join(err, a.writeIndex())
}

func (a *app) failedRun(b *batch, sample *plan.Plan, outcome sweep.Outcome) finding.Run {
	run := finding.Run{
		Scenario: sample.Scenario, Protocol: sample.Protocol, Runtime: b.Runtime, Seed: outcome.Job.Seed, Faults: map[string]int{},
		Build: a.harness.Build, Command: b.command(outcome.Job),
	}
	if b.Sources[outcome.Job.Source].Plan != "" {
		run.Seed, run.Timing = sample.Seed, outcome.Job.Seed
	}
	if overflow, ok := stackOverflow(outcome.Err); ok {
		run.Verdict, run.Findings = finding.Violation, []finding.Finding{overflow}
	} else {
		run.Fail(outcome.Err)
	}
	return run
}

func (a *app) writeIndex() error {
	runs, err := folder.Results(a.out)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := reports.WriteIndex(&page, runs); err != nil {
		return err
	}
	index := filepath.Join(a.out, folder.IndexFile)
	if err := folder.WriteFile(index, page.Bytes()); err != nil {
		return err
	}
	a.sayf("All reports: %s", index)
	return nil
}
