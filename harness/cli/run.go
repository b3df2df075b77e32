package cli

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/plan"
)

func (a *app) runCommand() *cobra.Command {
	var options sweepOptions
	cmd := &cobra.Command{
		Use:   "run [SCENARIO...]",
		Short: "Run scenarios under faults, and check them",
		Long: `Run built-in scenarios or TOML files; without any, the standard run of each protocol.
Flags override a scenario's keys. "faultline list" shows the built-in ones.`,
		Example: `  faultline run
  faultline run kauri --nodes 13 --fanout 3 --faults partition,kill --seed 7
  faultline run scp-swarm --runtime sim --time-budget 10m
  faultline run my-scenario.toml --runtime docker --json`,
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			if len(names) == 0 {
				if names, err = a.standardScenarios(cmd); err != nil {
					return err
				}
			}
			var sources []source
			for _, name := range names {
				s, _, err := a.scenarioSource(cmd, name)
				if err != nil {
					return err
				}
				sources = append(sources, s)
			}
			return a.sweep(cmd, sources, &options)
		},
	}
	a.addOverrideFlags(cmd)
	a.addSweepFlags(cmd, &options)
	return cmd
}

// scenarioSource returns a scenario under the command's flags, both as a source and parsed.
func (a *app) scenarioSource(cmd *cobra.Command, name string) (source, *scenario.Scenario, error) {
	s, args, err := a.loadScenario(cmd, name)
	if err != nil {
		return source{}, nil, err
	}
	text, err := toml.Marshal(s)
	return source{Label: name, Scenario: string(text), Args: append([]string{"run"}, args...)}, s, err
}

func (a *app) planCommand() *cobra.Command {
	var seed uint64
	cmd := &cobra.Command{
		Use:     "plan SCENARIO",
		Short:   "Print the plan of a seed without running it",
		Example: "  faultline plan kauri-swarm --seed 7 > plan.toml",
		Args:    needsOne("a scenario"),
		RunE: func(cmd *cobra.Command, names []string) error {
			s, _, err := a.loadScenario(cmd, names[0])
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("seed") {
				seed = freshSeed()
			}
			p, err := s.Plan(a.harness.Protocols, seed)
			if err == nil {
				err = a.harness.Validate(p)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", names[0], err)
			}
			return a.printPlan(p)
		},
	}
	a.addOverrideFlags(cmd)
	a.addJSONFlag(cmd)
	cmd.Flags().Uint64Var(&seed, "seed", 0, "seed `number` (default: a new one)")
	return cmd
}

func (a *app) printPlan(p *plan.Plan) error {
	text, err := plan.Marshal(p)
	if err != nil {
		return err
	}
	if a.json {
		// Going through the file gives the JSON the same keys.
		var tree map[string]any
		if err := toml.Unmarshal(text, &tree); err != nil {
			return err
		}
		return printJSON(a.stdout, tree)
	}
	_, err = a.stdout.Write(text)
	return blameEnvironment(err)
}

func needsOne(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes %s, but got %d arguments; write %s", cmd.Name(), what, len(args), cmd.UseLine())
		}
		return nil
	}
}
