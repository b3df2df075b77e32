package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

func (a *app) shrinkCommand() *cobra.Command {
	const rerunBudget = plan.Duration(10 * time.Minute)
	budget := plan.Duration(time.Minute)
	var jobs int
	var keep string
	cmd := &cobra.Command{
		Use:   "shrink RUN",
		Short: "Reduce a failing run to a short plan that fails in the same way",
		Long: `Remove faults, operations, clients, time and nodes from the plan of a run
folder or plan file, for as long as the same checker fails with the same cause.
Smaller plans are tried in the simulator. For a container run, shrinking first
looks for a simulated run that fails too. A run that cannot be replayed, such as
a server's, is shrunk by running each smaller plan several times, and the result
says how often the shrunk plan fails.`,
		Example: examples(
			"shrink faultline-out/latest",
			"shrink faultline-out/latest --keep lost-vote.toml",
		),
		Args: needsOne("a run folder or a plan file"), ValidArgsFunction: completeSaved,
		RunE: func(cmd *cobra.Command, args []string) error {
			if budget <= 0 {
				return errors.New("--time-budget must be longer than zero")
			}
			if err := cmp.Or(checkJobs(cmd, jobs), checkKeep(keep)); err != nil {
				return err
			}
			from, err := a.openSaved(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if saved.MustRerun(a.harness, from.Plan) && !cmd.Flags().Changed("time-budget") {
				budget = rerunBudget
			}
			if err := a.prepareOut(besideRuns...); err != nil {
				return err
			}
			return a.shrinkAndKeep(cmd.Context(), from, saved.ShrinkOptions{Out: a.out, Budget: budget.Std(), Jobs: jobs}, keep)
		},
	}
	cmd.Flags().StringVar(&keep, "keep", "", "also save the shrunk plan in this `file`, for use as a regression test")
	cmd.Flags().IntVar(&jobs, "jobs", 0, "`number` of plans to try at once (default: every core, or one in containers)")
	textFlag(cmd, "time-budget", &budget, "stop with the smallest plan so far after this `time` (default 1m, or 10m if the run cannot be replayed)")
	completeFlag(cmd, "keep", completeSaved)
	a.addJudgingFlags(cmd)
	a.addOutFlag(cmd)
	a.addJSONFlag(cmd)
	return cmd
}

// checkKeep refuses beforehand a file that could not be written afterwards.
func checkKeep(file string) error {
	switch {
	case file == "":
		return nil
	case isFolder(file):
		return fmt.Errorf("--keep: %s is a folder; name a file in it", file)
	case !isFolder(filepath.Dir(file)):
		return fmt.Errorf("--keep: there is no folder %s", filepath.Dir(file))
	}
	if err := folder.CheckOwn(filepath.Split(file)); err != nil {
		return fmt.Errorf("--keep: %w", err)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (a *app) shrinkAndKeep(ctx context.Context, from *saved.Run, o saved.ShrinkOptions, keep string) error {
	cause, err := a.causeOf(from)
	if err != nil {
		return err
	}
	run, err := a.shrink(ctx, from, cause, o, newConsole(a, &sweepOptions{}))
	if errors.Is(err, shrink.ErrNoFailure) || errors.Is(err, shrink.ErrNoFailingRerun) {
		a.verdict = finding.Inconclusive
		return a.printNoFailure(from, err)
	}
	if err != nil {
		return blameEnvironment(err)
	}
	a.verdict = run.Standing()
	a.printRun(run)
	if keep != "" {
		if err := saved.KeepPlan(keep, run); err != nil {
			return blameEnvironment(err)
		}
		a.sayf("  Kept as %s.", keep)
	}
	if err := a.updateOut(run.Dir); err != nil || !a.json {
		return err
	}
	return printJSON(a.stdout, run)
}

// causeOf refuses a run that cannot be shrunk. A plan file has no cause yet.
func (a *app) causeOf(from *saved.Run) (string, error) {
	if from.Record == nil {
		return "", nil
	}
	run, err := a.judge(from.Record)
	switch {
	case err != nil:
		return "", err
	case run.Verdict != finding.Violation:
		return "", fmt.Errorf("the verdict of %s is %s, and only a violation can be shrunk", from.Path, verdictOf(&run))
	case run.Tripped(checker.Determinism.Name):
		return "", fmt.Errorf("%s cannot be shrunk until its nodes are deterministic: %s", from.Path, run.Findings[0].Summary)
	}
	return run.Cause(), nil
}

func (a *app) printNoFailure(from *saved.Run, reason error) error {
	summary := fmt.Sprintf("Nothing was shrunk: %v.", reason)
	a.sayf("%s", summary)
	if from.Record != nil && !saved.MustRerun(a.harness, from.Plan) {
		a.sayf("The recorded run can still be followed step by step: %s", shell.Command("replay", from.Path, "--trace"))
	}
	if !a.json {
		return nil
	}
	ranIn := saved.ShrinkRuntime(a.harness, from.Plan)
	return printJSON(a.stdout, &finding.Run{
		Scenario: from.Plan.Scenario, Protocol: from.Plan.Protocol, Runtime: ranIn, Seed: from.Plan.Seed, Verdict: finding.Inconclusive,
		Faults: map[string]int{}, Build: a.harness.Build, Command: a.harness.Command("shrink", from.Path),
		Findings: []finding.Finding{{Checker: "shrink", Verdict: finding.Inconclusive, Cause: "no failure", Summary: summary}},
	})
}

// shrinkFailure shrinks a violation of a sweep or a campaign. If it cannot, it says why and returns nil.
func (a *app) shrinkFailure(ctx context.Context, run *finding.Run, o saved.ShrinkOptions, view *console) (shrunk *finding.Run) {
	a.sayf("%s, seed %s (%s):", run.Scenario, seedOf(run), run.Cause())
	from, err := saved.Open(a.harness, run.Dir)
	if err == nil {
		shrunk, err = a.shrink(ctx, from, run.Cause(), o, view)
	}
	if err != nil {
		a.sayf("Nothing was shrunk: %s.", err)
	}
	return shrunk
}

// shrink shows the progress and the result, and returns the run of the shrunk plan.
func (a *app) shrink(ctx context.Context, from *saved.Run, cause string, o saved.ShrinkOptions, view *console) (*finding.Run, error) {
	o.Progress = func(p *plan.Plan) {
		view.Status(fmt.Sprint("Shrinking: down to ", shrink.Measure(p, a.harness.Protocols)))
	}
	var r *saved.Shrunk
	var err error
	if saved.MustRerun(a.harness, from.Plan) {
		a.sayf("Runs of %s do not repeat, so each candidate is rerun, for up to %v in all.", from.Plan.Protocol, o.Budget)
		if saved.ShrinkRuntime(a.harness, from.Plan) == runtime.Docker {
			// In containers the status line is the running plan's, and a smaller plan is rare enough for a line of its own.
			o.Progress = func(p *plan.Plan) { a.sayf("Down to %v.", shrink.Measure(p, a.harness.Protocols)) }
		}
		r, err = saved.ShrinkByRerunning(ctx, a.harness, from, cause, o, view)
	} else {
		r, err = saved.Shrink(ctx, a.harness, from, cause, o)
	}
	if err != nil && ctx.Err() != nil {
		return nil, errInterrupted
	}
	if err != nil {
		return nil, err
	}
	a.sayf("Shrunk from %v\n         to %v, in %d runs and %v.",
		shrink.Measure(from.Plan, a.harness.Protocols), shrink.Measure(r.Plan, a.harness.Protocols), r.Runs, r.Took.Round(10*time.Millisecond))
	if r.Reruns != nil {
		a.sayf("%v", r.Reruns)
	}
	a.sayf("Shrunk plan: %s", filepath.Join(r.Run.Dir, folder.PlanFile))
	if !r.Finished {
		a.sayf("The time ran out; to go on: %s", a.harness.Command("shrink", r.Run.Dir))
	}
	if r.LinkErr != nil {
		a.sayf("The original run's report does not show the shrunk plan: %s.", r.LinkErr)
	}
	return &r.Run, nil
}
