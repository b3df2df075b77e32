package cli

import (
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/scenario"
)

func (a *app) runCommand() *cobra.Command {
	var options sweepOptions
	cmd := &cobra.Command{
		Use:   "run [SCENARIO...]",
		Short: "Run scenarios under faults, and check them",
		Long: `Run built-in scenarios or TOML files; without any, the standard run of each
protocol. Flags override a scenario's keys. The command "list" shows the
built-in ones.`,
		Example: examples(
			"run",
			"run "+a.anyProtocol()+" --faults partition,kill --seed 7",
			a.onlyWith("kauri", "run kauri --nodes 13 --fanout 3"),
			a.onlyWith("scp", "run scp --topology tiers --attack split"),
			"run "+a.anyProtocol()+"-swarm --runtime fastest --time-budget 10m",
			"run mine.toml --runtime docker --json",
		),
		ValidArgsFunction: a.completeScenarios,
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
