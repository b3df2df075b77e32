package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/scheduler"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/results"
)

// Without --out each campaign gets a new folder in campaignsFolder, beside a link "latest".
const campaignsFolder = "faultline-out/campaigns"

type campaignOptions struct {
	sweepOptions
	resume   bool
	baseline string
	maxDisk  diskSize
}

func (a *app) campaignCommand() *cobra.Command {
	o := campaignOptions{maxDisk: 5 * humanize.GByte}
	cmd := &cobra.Command{
		Use:   "campaign",
		Short: "Test every protocol, workload and runtime for hours",
		Long: `Run the saved regression plans and the scenarios that are meant to fail, and
then new seeds on all cores until the time is up. Failures are grouped by cause
and shrunk. Results are written as they arrive, as HTML, JUnit XML, Markdown and
JSON. Docker is needed unless --runtime is sim.`,
		Example: examples(
			"campaign --time-budget 6h",
			"campaign --time-budget 6h --resume",
			"campaign --time-budget 1h --seed 7 --shard 0/4 --out shard-0",
		),
		Args: needsNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.complete(cmd); err != nil {
				return err
			}
			return a.runCampaign(cmd, &o)
		},
	}
	a.addSweepFlags(cmd, &o.sweepOptions)
	flags := cmd.Flags()
	usages := map[string]string{
		"runtime": "use only the simulator or only containers: `sim|docker` (default: both)",
		"seeds":   "stop after this `number` of seeds; without --runtime, one in a thousand also runs in containers",
		"jobs":    "`number` of simulated runs at once (default: every core)",
		"out":     "`folder` for the campaign (default: a new one in " + campaignsFolder + ")",
	}
	for name, usage := range usages {
		flags.Lookup(name).Usage = usage
	}
	// The help leaves out a default that is the zero of its type.
	flags.Lookup("runtime").DefValue = ""
	flags.Lookup("out").DefValue = ""
	flags.Lookup("seeds").DefValue = "0"
	flags.BoolVar(&o.resume, "resume", false, "continue the campaign in the folder, or start one if there is none")
	textFlag(cmd, "max-disk", &o.maxDisk, "largest `size` of the campaign's folder (default 5GB)")
	addSearchFlag(cmd, &o.sweepOptions)
	addBaselineFlag(cmd, &o.baseline)
	return cmd
}

func (o *campaignOptions) complete(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	if !given("time-budget") && !given("seeds") {
		return errors.New("campaign needs an end: give --time-budget, such as 6h, or --seeds")
	}
	if o.runtime == fastestRuntime {
		return errors.New("--runtime: a campaign takes sim or docker, or by default both")
	}
	if !given("shrink-budget") {
		o.shrinkBudget = plan.Duration(10 * time.Second)
	}
	return o.sweepOptions.complete(cmd)
}

func (o *campaignOptions) forScheduler() scheduler.Options {
	runtimes := []string{o.runtime}
	if o.runtime == autoRuntime {
		runtimes = []string{runtime.Sim, runtime.Docker}
	}
	return scheduler.Options{
		Runtimes: runtimes, Seeds: o.selection(), Jobs: o.jobs, FailFast: o.failFast,
		Guided: o.search == guidedSearch, Thorough: o.thorough, CheckBudget: o.checkBudget, ShrinkBudget: o.shrinkBudget.Std(),
	}
}

func (a *app) runCampaign(cmd *cobra.Command, o *campaignOptions) error {
	ctx := cmd.Context()
	simulates := o.runtime != runtime.Docker && len(a.harness.Protocols.With(plan.Simulation)) > 0
	if o.guidesByDefault() && simulates {
		o.search = guidedSearch
	}
	baseline, err := a.loadBaseline(o.baseline)
	if err != nil {
		return err
	}
	work, err := scheduler.New(a.harness, a.scenarios, o.forScheduler(), &campaignConsole{console: newConsole(a, &o.sweepOptions)})
	if err != nil {
		return err
	}
	// Without an engine nothing should be left behind, so this comes before the folder.
	err = work.CheckEngine(ctx)
	if errors.Is(err, docker.ErrNoEngine) {
		err = fmt.Errorf("%w; a campaign needs Docker, unless --runtime sim tells it only to simulate", err)
	}
	if err != nil {
		return blameEnvironment(err)
	}
	log, err := a.openCampaign(cmd, o, baseline)
	if err != nil {
		return blameUnlessRefused(err)
	}
	defer log.Close()
	if log.Finished() && !work.HasWork(log) {
		return log.View(func(c *results.Campaign) error { return refuseFinished(a.out, c) })
	}
	o.seed = log.Seed()
	a.printCampaignStart(o, log)
	runErr := work.Run(ctx, log)
	if ctx.Err() != nil {
		runErr = errInterrupted
	}
	saveErr := log.Finish(runErr)
	reportErr := log.View(func(c *results.Campaign) error { return a.reportCampaign(a.out, c) })
	if err := cmp.Or(runErr, saveErr, reportErr); err != nil {
		return blameEnvironment(fmt.Errorf("%w; the results so far are in %s, and the same command with --resume goes on", err, a.out))
	}
	return nil
}

// openCampaign makes the campaign's folder the app's output folder.
func (a *app) openCampaign(cmd *cobra.Command, o *campaignOptions, baseline *campaign.Summary) (log *campaign.ResultLog, err error) {
	given := cmd.Flags().Changed
	if !given("out") {
		a.out, err = campaign.ChooseFolder(campaignsFolder, o.resume)
		if err != nil {
			return nil, err
		}
	}
	return campaign.Open(a.out, campaign.Options{
		Protocols: a.harness.Protocols, Shard: a.shardOf(results.WhatCampaign, o.runtime, &o.sweepOptions),
		Resume: o.resume, AnySeed: !given("seed"), MaxDisk: int64(o.maxDisk),
		Baseline: baseline, BaselineName: o.baseline, Known: a.knownIn(),
	})
}

func blameUnlessRefused(err error) error {
	if errors.As(err, new(campaign.Refusal)) {
		return err
	}
	return blameEnvironment(err)
}

func (a *app) shardOf(what, where string, o *sweepOptions) results.Shard {
	s := results.Selection{
		What: what, Build: a.harness.Build, Runtime: where,
		Seed: o.seed, Seeds: o.seeds, Of: o.shard.Of, CheckBudget: o.checkBudget, Judging: a.describeJudging(),
	}
	if o.search == guidedSearch {
		s.Search = guidedSearch
	}
	if o.seeds-1 == maxSeed-o.seed {
		s.Seeds = 0
	}
	return results.Shard{Selection: s, Index: o.shard.Index}
}
