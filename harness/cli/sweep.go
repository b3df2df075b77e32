package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/internal/workers"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// sweep runs the seeds of each source, reports on them, and sets the app's verdict.
func (a *app) sweep(cmd *cobra.Command, sources []pipeline.Source, o *sweepOptions) error {
	if err := o.complete(cmd); err != nil {
		return err
	}
	plans, err := pipeline.FirstPlans(a.harness, sources, o.seed)
	if err != nil {
		return err
	}
	notSimulable := pipeline.Require(a.harness, "--runtime sim", plan.Simulation, plans...)
	if err := o.requireSearch(sources, notSimulable); err != nil {
		return err
	}
	if err := o.chooseRuntime(notSimulable, pipeline.Require(a.harness, "--runtime docker", plan.Containers, plans...)); err != nil {
		return err
	}
	if err := a.prepareOut(besideRuns...); err != nil {
		return err
	}
	ctx := cmd.Context()
	view := newConsole(a, o)
	config := pipeline.Config{Sources: sources, Out: a.out, CheckBudget: o.checkBudget, Thorough: o.thorough}
	started, err := a.startWorkers(ctx, &config, o, view)
	if err == nil {
		a.printNotes(plans)
		err = errors.Join(a.collect(ctx, started, &config, o, view), workers.Close(started))
	}
	if ctx.Err() != nil {
		err = errors.Join(errInterrupted, err)
	}
	return blameEnvironment(err)
}

// startWorkers puts the runtime that it could have into the config, and says which that is.
func (a *app) startWorkers(ctx context.Context, config *pipeline.Config, o *sweepOptions, view *console) ([]sweep.Worker, error) {
	if o.runtime == runtime.Sim {
		a.sayf("Simulating, %s.", o.describeSeeds())
	} else {
		config.Runtime = runtime.Docker
		started, err := workers.InContainers(ctx, a.harness, *config, a.containerJobs(config.Sources, o), view)
		if err == nil {
			a.sayf("Running in containers, %s.", o.describeSeeds())
			return started, nil
		}
		if o.runtime == runtime.Docker || !errors.Is(err, docker.ErrNoEngine) {
			return nil, err
		}
		config.Notes = []string{"No Docker engine answered, so this was simulated."}
		a.sayf("No Docker engine answers, so simulating, %s.", o.describeSeeds())
	}
	config.Runtime = runtime.Sim
	config.SkipSavingPasses = o.seeds > 1
	return workers.InSimulator(a.harness, *config, o.jobs, false), nil
}

func (a *app) printNotes(plans []*plan.Plan) {
	for _, p := range plans {
		for _, note := range pipeline.Notes(a.harness, p) {
			a.sayf("%s", note)
		}
	}
}

func (a *app) collect(ctx context.Context, started []sweep.Worker, config *pipeline.Config, o *sweepOptions, view *console) error {
	guide := a.newGuide(config, o)
	if guide != nil {
		o.search = guidedSearch // The log names the search.
	}
	log, err := a.openSweepLog(config, o)
	if err != nil {
		return err
	}
	s := sweep.Sweep{Sources: config.Sources, Seeds: o.selection(), Workers: started, Guide: guide, FailFast: o.failFast}
	s.Progress = log.addProgress
	totals, err := s.Collect(ctx, func(run *finding.Run, totals *sweep.Totals) error {
		return errors.Join(view.finished(run, totals), log.add(run))
	})
	err = errors.Join(err, log.close(ctx, err))
	a.verdict = totals.Verdict()
	view.printSummary(totals)
	if a.json && o.printTotals != nil {
		err = errors.Join(err, o.printTotals(totals))
	}
	if totals.WorstDir == "" {
		return err
	}
	err = errors.Join(err, folder.MarkLatest(totals.WorstDir))
	a.shrinkGroups(ctx, totals.Groups, o, view)
	return errors.Join(err, a.updateIndex())
}

// shrinkGroups shrinks the first run of each. The sweep's verdict stands whatever comes of that.
func (a *app) shrinkGroups(ctx context.Context, groups []*sweep.Group, o *sweepOptions, view *console) {
	options := saved.ShrinkOptions{Out: a.out, Budget: o.shrinkBudget.Std(), Jobs: o.jobs}
	for _, group := range groups {
		first := &group.First
		if options.Budget > 0 && ctx.Err() == nil && saved.WorthShrinking(a.harness, first) {
			a.shrinkFailure(ctx, first, options, view)
		}
	}
}
