package cli

import (
	"errors"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/results"
)

// twinsNeed is what the command needs of a system.
const twinsNeed = plan.Twins | plan.Simulation

func (a *app) twinsCommand() *cobra.Command {
	var space scenario.Twins
	options := sweepOptions{printTotals: a.printTwins}
	cmd := &cobra.Command{
		Use:   "twins",
		Short: "Test with Twins: two copies of a node under one key",
		Long: `Imitate Byzantine nodes by running two honest copies of a node under one key.
Each round has its own leader and its own network partition. No scenario is
repeated until all have run, so a large enough --scenarios covers them all.`,
		Example: examples(
			"twins --protocol "+a.anyProtocol()+" --rounds 7 --scenarios 10000",
			"twins --twins 2 --static  # one twin too many for 4 nodes",
		),
		Args:   needsNone,
		Hidden: len(a.harness.Protocols.With(twinsNeed)) == 0,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sources, err := a.twinsSources(cmd, space, &options)
			if err != nil {
				return err
			}
			return a.sweep(cmd, sources, &options)
		},
	}
	flags := cmd.Flags()
	a.addOverrideFlags(cmd, "protocol", "nodes", "crypto")
	flags.IntVar(&space.Twins, "twins", 1, "`number` of nodes that have a twin")
	flags.IntVar(&space.Partitions, "partitions", 2, "`number` of groups into which each round's partition splits the nodes")
	flags.IntVar(&space.Rounds, "rounds", 7, "`number` of rounds")
	flags.BoolVar(&space.Static, "static", false, "keep one leader and one partition for all rounds")
	a.addSweepFlags(cmd, &options)
	options.runtime = runtime.Sim
	flags.Lookup("runtime").DefValue = runtime.Sim
	flags.Uint64Var(&options.seeds, "scenarios", 1000, "`number` of scenarios of each protocol")
	_ = flags.MarkHidden("seeds") // It fails only on a misspelt flag.
	return cmd
}

func (a *app) twinsSources(cmd *cobra.Command, space scenario.Twins, o *sweepOptions) (sources []pipeline.Source, err error) {
	if o.seeds < 1 {
		return nil, errors.New("--scenarios must be at least 1")
	}
	protocols, err := a.standardScenarios(cmd)
	if err != nil {
		return nil, err
	}
	for _, name := range protocols {
		s := &scenario.Scenario{Name: name + "-twins", Protocol: name, Nodes: new(4), Twins: &space}
		args, err := applyOverrides(cmd, s)
		if err != nil {
			return nil, err
		}
		proto, err := a.harness.Protocols.Find(name)
		if err != nil {
			return nil, err
		}
		if err := proto.Require("the command twins", twinsNeed); err != nil {
			return nil, err
		}
		if s.Nodes == nil {
			return nil, errors.New("a Twins enumeration takes a number of nodes, and no topology")
		}
		count, err := space.Count(*s.Nodes, proto.Twins)
		if err != nil {
			return nil, err
		}
		if len(protocols) == 1 && count.IsUint64() && count.Uint64() <= o.seeds {
			o.seeds = count.Uint64()
		}
		a.sayf("These Twins settings give %s scenarios of %s.", humanize.BigComma(count), name)
		if !cmd.Flags().Changed("protocol") {
			args = append(args, "--protocol", name)
		}
		args = append(args, "--twins", strconv.Itoa(space.Twins), "--partitions", strconv.Itoa(space.Partitions),
			"--rounds", strconv.Itoa(space.Rounds), "--scenarios", "1")
		if space.Static {
			args = append(args, "--static")
		}
		sources = append(sources, pipeline.FromScenario(s.Name, s, append([]string{"twins"}, args...)))
	}
	return sources, nil
}

func (a *app) printTwins(totals *sweep.Totals) error {
	summary := struct {
		Scenarios    int `json:"scenarios"`
		Violations   int `json:"violations"`
		Inconclusive int `json:"inconclusive"`
		Errors       int `json:"errors"`
		Stalled      int `json:"stalled"`
		// Failures holds the first run of each cause.
		Failures []finding.Run        `json:"failures"`
		Known    results.KnownEntries `json:"known,omitempty"`
	}{
		Scenarios: totals.Runs(), Violations: totals.Count(finding.Violation), Inconclusive: totals.Count(finding.Inconclusive),
		Errors: totals.Count(finding.Error), Failures: []finding.Run{}, Known: a.knownIn(),
	}
	summary.Known.Add(totals.Known...)
	for _, row := range totals.Rows {
		summary.Stalled += row.Stalled
	}
	for _, group := range totals.Groups {
		summary.Failures = append(summary.Failures, group.First)
	}
	return printJSON(a.stdout, summary)
}
