package cli

import (
	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/pipeline"
)

func (a *app) runCommand() *cobra.Command {
	var options sweepOptions
	cmd := &cobra.Command{
		Use:   "run [SCENARIO...]",
		Short: "Run scenarios under faults, and check them",
		Long: `Run built-in scenarios or scenario files. Without an argument, run each protocol
under the standard faults. Flags override the keys of a scenario. Use "list" to
see the built-in scenarios.`,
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
				names, err = a.standardScenarios(cmd)
				if err != nil {
					return err
				}
			}
			var sources []pipeline.Source
			for _, name := range names {
				s, args, err := a.loadScenario(cmd, name)
				if err != nil {
					return err
				}
				sources = append(sources, pipeline.FromScenario(name, s, append([]string{"run"}, args...)))
			}
			return a.sweep(cmd, sources, &options)
		},
	}
	a.addOverrideFlags(cmd)
	a.addSweepFlags(cmd, &options)
	addSearchFlag(cmd, &options)
	return cmd
}
