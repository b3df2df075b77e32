package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/plan"
)

func (a *app) replayCommand() *cobra.Command {
	options := sweepOptions{timings: true}
	var look inspection
	cmd := &cobra.Command{
		Use:   "replay RUN",
		Short: "Replay a run folder exactly, or run a plan afresh",
		Long: `Given a run folder, feed its record to this build and check every step against
it. That needs no Docker, even for a container run. If the code now behaves
differently, the first step that differs is shown, and the exit code is 3.

Given a plan file, or --runtime or --seeds, run the plan afresh. Seeds keep the
plan's faults and operations, and vary its timing.`,
		Example: examples(
			"replay faultline-out/latest",
			"replay faultline-out/latest --seeds 1000",
			"replay faultline-out/latest --trace | grep decide",
			"replay faultline-out/latest --node n3 --until 1200",
			"replay plan.toml --runtime docker",
		),
		Args: needsOne("a run folder or a plan file"), ValidArgsFunction: completeSaved,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := interruptibly(cmd.Context(), func() (*saved, error) { return a.openSaved(args[0]) })
			if err != nil {
				return err
			}
			afresh := slices.IndexFunc(freshFlags, cmd.Flags().Changed)
			look.bounded = cmd.Flags().Changed("until")
			switch {
			case look.wanted() && afresh >= 0:
				return fmt.Errorf("--trace, --node and --until look into a recorded run, and --%s makes a new one; run it first, and then name its folder", freshFlags[afresh])
			case look.wanted():
				return a.inspect(cmd.Context(), s, &look)
			case afresh >= 0 || s.record == nil:
				return a.replayAfresh(cmd, s, &options)
			case a.serverOf(s.plan) != nil:
				return fmt.Errorf("%w; \"check\" judges this record again, and --runtime docker runs its plan afresh", a.needsContainers([]*plan.Plan{s.plan}))
			}
			return a.replayExactly(cmd.Context(), s, options.checkBudget)
		},
	}
	a.addSweepFlags(cmd, &options)
	flags := cmd.Flags()
	options.runtime, flags.Lookup("runtime").DefValue = fastestRuntime, ""
	flags.Lookup("runtime").Usage = "run the plan afresh in `sim|docker|auto`"
	flags.Lookup("seed").Usage = "first timing `number` (default: the plan's own)"
	flags.Lookup("seeds").Usage = "run the plan afresh with this `number` of timings"
	flags.Lookup("shrink-budget").Usage = "`time` for shrinking the first failure of each kind (default: none)"
	flags.BoolVar(&look.trace, "trace", false, "print one decoded event a line")
	flags.StringVar(&look.node, "node", "", "print the state of the node or client of this `name`; with --trace, only its events")
	flags.IntVar(&look.until, "until", 0, "stop after this `step`, a number from the trace's first column")
	completeFlag(cmd, "node", completeNodes)
	return cmd
}

// freshFlags make sense only for a new run of the plan.
var freshFlags = []string{"runtime", "seed", "seeds", "time-budget", "shard"}

func (a *app) replayAfresh(cmd *cobra.Command, s *saved, o *sweepOptions) error {
	text, err := plan.Marshal(s.plan)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("seed") {
		o.seed = s.plan.Timing
	}
	return a.sweep(cmd, []source{{Label: s.path, Plan: string(text), Args: []string{"replay", s.path}}}, o)
}
