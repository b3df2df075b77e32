package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/internal/quorumreport"
	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/harness/plan"
)

// logWidth keeps a list of hundreds of nodes readable where no terminal gives a width.
const logWidth = 100

func (a *app) quorumCommand() *cobra.Command {
	o := quorumreport.Options{Budget: plan.Duration(quorums.DefaultTimeLimit)}
	cmd := &cobra.Command{
		Use:   "quorum FILE",
		Short: "Find the fewest nodes that halt or fork a network",
		Long: `Analyse a stellar-core.cfg, a Stellarbeat or Radar node list, stellar-core's
quorum JSON, or a topology in Faultline's TOML. Nothing in the file is contacted
or run. The built-in topologies are ` + strings.Join(topology.Names(), ", ") + `.

Exit codes: 0 all quorums intersect, 1 they do not or there is no quorum,
2 bad input, 3 out of time.`,
		Example: examples(
			"quorum tiers --faulty v5,v6",
			"quorum stellar --by org",
			"quorum stellar-core.cfg --only intersection",
		),
		Args:              needsOne("a file or a built-in topology"),
		ValidArgsFunction: onlyFirst(filesOr(topology.Names()...)),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.quorum(cmd.Context(), args[0], o) },
	}
	cmd.Flags().StringVar((*string)(&o.By), "by", string(quorums.ByNode), "count nodes or whole organisations: `node|org`")
	cmd.Flags().StringSliceVar(&o.Faulty, "faulty", nil, "show what happens if these nodes are Byzantine: comma-separated `names` of nodes or organisations, or public keys")
	cmd.Flags().StringVar(&o.Only, "only", "", "answer only this `question`: "+quorumreport.OnlyIntersection)
	textFlag(cmd, "time-budget", &o.Budget, fmt.Sprintf("`time` after which the analysis is inconclusive (default %v)", o.Budget))
	offer(cmd, "by", quorums.ByNode, quorums.ByOrg)
	offer(cmd, "only", quorumreport.OnlyIntersection)
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) quorum(ctx context.Context, file string, o quorumreport.Options) error {
	if err := o.Validate(); err != nil {
		return err
	}
	t, err := interruptibly(ctx, func() (topology.Topology, error) { return topology.Load(file) })
	if err != nil {
		return err
	}
	report, err := quorumreport.New(ctx, file, t, o)
	if err != nil {
		return err
	}
	a.verdict = report.Verdict
	if a.json {
		return printJSON(a.stdout, report)
	}
	width := cmp.Or(widthOf(a.stdout), logWidth)
	wrap := func(names []string) string { return wrapWords(" ", names, width) }
	_, err = fmt.Fprint(a.stdout, report.Text(wrap))
	return blameEnvironment(err)
}
