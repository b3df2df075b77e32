package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

func (a *app) replayCommand() *cobra.Command {
	options := sweepOptions{timings: true}
	var query inspection
	cmd := &cobra.Command{
		Use:   "replay RUN",
		Short: "Replay a saved run exactly, or make new runs of its plan",
		Long: `Given a run folder, feed each node its recorded inputs and compare its outputs
with the recorded ones. That needs no Docker, even for a container run. If the
code now behaves differently, the first step that differs is shown, and the exit
code is 3.

Given a plan file, --runtime or --seeds, run the plan again instead. Each seed
keeps the plan's faults and operations, and varies its timing.`,
		Example: examples(
			"replay faultline-out/latest",
			"replay faultline-out/latest --seeds 1000",
			"replay faultline-out/latest --trace | grep decide",
			"replay faultline-out/latest --node n3 --until 1200",
			"replay plan.toml --runtime docker",
		),
		Args: needsOne("a run folder or a plan file"), ValidArgsFunction: completeSaved,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.openSaved(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			newRun := slices.IndexFunc(newRunFlags, cmd.Flags().Changed)
			query.bounded = cmd.Flags().Changed("until")
			switch {
			case query.wanted() && newRun >= 0:
				return fmt.Errorf("--trace, --node and --until inspect a recorded run, and --%s makes a new one; run it first, and then name its folder", newRunFlags[newRun])
			case query.wanted():
				return a.inspect(cmd.Context(), s, &query)
			case newRun >= 0 || s.Record == nil:
				return a.runAgain(cmd, s, &options)
			}
			return a.replayExactly(cmd.Context(), s, options.checkBudget)
		},
	}
	a.addSweepFlags(cmd, &options)
	flags := cmd.Flags()
	options.runtime = fastestRuntime
	flags.Lookup("runtime").DefValue = ""
	flags.Lookup("runtime").Usage = "make a new run of the plan, in `sim|docker|auto`"
	flags.Lookup("seed").Usage = "`number` of the first timing seed, which varies latencies but not faults (default: the plan's own)"
	flags.Lookup("seeds").Usage = "`number` of new runs of the plan, each with another timing seed"
	flags.Lookup("shrink-budget").Usage = "`time` to spend shrinking the first failure of each kind (default: none)"
	flags.BoolVar(&query.trace, "trace", false, "print one decoded event a line")
	flags.StringVar(&query.node, "node", "", "print the state of the node or client with this `name`; with --trace, only its events")
	flags.IntVar(&query.until, "until", 0, "stop after this `step`, a number from the trace's first column")
	completeFlag(cmd, "node", completeNodes)
	return cmd
}

// newRunFlags make sense only for a new run of the plan.
var newRunFlags = []string{"runtime", "seed", "seeds", "time-budget", "shard"}

func (a *app) openSaved(ctx context.Context, path string) (*saved.Run, error) {
	return interruptibly(ctx, func() (*saved.Run, error) { return saved.Open(a.harness, path) })
}

// judge is for a command that shows no findings, and so returns a checker's failure as its own.
func (a *app) judge(rec *record.Record) (finding.Run, error) {
	run, err := a.harness.Judge(rec, lifecycle.CheckOptions{})
	if err == nil && run.Standing() == finding.Error {
		i := slices.IndexFunc(run.Findings, func(f finding.Finding) bool { return f.Verdict == finding.Error })
		err = fmt.Errorf("%s: %s", run.Findings[i].Checker, run.Findings[i].Summary)
	}
	return run, blameEnvironment(err)
}

func (a *app) runAgain(cmd *cobra.Command, s *saved.Run, o *sweepOptions) error {
	if !cmd.Flags().Changed("seed") {
		o.seed = s.Plan.Timing
	}
	return a.sweep(cmd, []pipeline.Source{pipeline.FromPlan(s.Path, s.Plan, []string{"replay", s.Path})}, o)
}

func (a *app) replayExactly(ctx context.Context, s *saved.Run, checkBudget int) error {
	if err := pipeline.Require(a.harness, "replaying a record", plan.Replay, s.Plan); err != nil {
		return fmt.Errorf(`%w; "check" judges this record again, and --runtime docker runs its plan again`, err)
	}
	// A simulation that diverges is saved as a new run.
	if s.Record.Runtime == runtime.Sim {
		if err := a.checkOut(besideRuns...); err != nil {
			return err
		}
	}
	if s.Record.Build != a.harness.Build {
		a.sayf("This run was recorded on commit %s, and this is %s, so the replay may diverge.", s.Record.Build, a.harness.Build)
	}
	r, err := s.Replay(ctx, a.harness, a.out, checkBudget)
	if r == nil {
		return blameEnvironment(err)
	}
	a.verdict = r.Verdict
	if r.Divergence == nil {
		a.printIdentical(s, &r.Run)
	} else {
		a.sayf("%s\n%s", r.Divergence.Summary, indented(r.Divergence.Detail, "  "))
		if err == nil {
			err = a.printAfterDivergence(s, r)
		}
	}
	if err != nil || !a.json {
		return blameEnvironment(err)
	}
	return printJSON(a.stdout, &r.Run)
}

func (a *app) printIdentical(s *saved.Run, run *finding.Run) {
	steps := 0
	for i := range s.Record.Trace {
		if s.Record.Trace[i].Kind.IsInput() {
			steps++
		}
	}
	a.sayf("All %d steps replayed to identical outputs; the trace hash is %s.", steps, run.TraceHash)
	before, err := folder.LoadResult(s.Path)
	if err == nil && before.Verdict != run.Verdict {
		a.sayf("The verdict was %s when it was recorded; this build's checkers say %s.", verdictOf(&before), verdictOf(run))
	}
	a.printRun(run)
	a.printUnmatched(a.knownIn(run))
}

func (a *app) printAfterDivergence(s *saved.Run, r *saved.Replayed) error {
	if r.Fresh == nil {
		if r.Verdict == finding.Error {
			a.printRun(&r.Run)
		}
		a.sayf("To run the plan again: %s", a.harness.Command("replay", s.Path, "--runtime", s.Record.Runtime))
		return nil
	}
	a.sayf("This build ran the saved plan to its end, with the verdict %s.", verdictOf(r.Fresh))
	a.printRun(&r.Run)
	a.sayf("  The change may only have moved the timing. To be sure, try %s", a.harness.Command("replay", s.Path, "--seeds", "1000"))
	return a.updateOut(r.Run.Dir)
}
