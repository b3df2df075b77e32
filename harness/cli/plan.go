package cli

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/plan"
)

func (a *app) planCommand() *cobra.Command {
	var seed uint64
	cmd := &cobra.Command{
		Use:     "plan SCENARIO",
		Short:   "Print the plan of a seed without running it",
		Example: examples("plan " + a.anyProtocol() + "-swarm --seed 7 > plan.toml"),
		Args:    needsOne("a scenario"), ValidArgsFunction: onlyFirst(a.completeScenarios),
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
