package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/internal/survey"
	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

const onlyIntersection = "intersection"

type quorumOptions struct {
	by, only string
	faulty   []string
	budget   plan.Duration
}

func (a *app) quorumCommand() *cobra.Command {
	o := quorumOptions{budget: plan.Duration(quorums.DefaultPatience)}
	cmd := &cobra.Command{
		Use:   "quorum FILE",
		Short: "Find the fewest nodes that halt or fork a network",
		Long: `Analyse a stellar-core.cfg, a Stellarbeat or Radar node list, stellar-core's
quorum JSON, or a topology in Faultline's TOML. Nothing in the file is contacted
or run. The built-in topologies are ` + strings.Join(topology.Names(), ", ") + `.

Exit codes: 0 all quorums intersect, 1 they do not or there is none,
2 bad input, 3 out of budget.`,
		Example: examples(
			"quorum tiers --faulty v5,v6",
			"quorum stellar --by org",
			"quorum stellar-core.cfg --only intersection",
		),
		Args: needsOne("a file or a built-in topology"), ValidArgsFunction: onlyFirst(filesOr(topology.Names()...)),
		RunE: func(cmd *cobra.Command, args []string) error { return a.quorum(cmd.Context(), args[0], &o) },
	}
	cmd.Flags().StringVar(&o.by, "by", string(quorums.ByNode), "what fails as one: `node|org`")
	cmd.Flags().StringSliceVar(&o.faulty, "faulty", nil, "`names` of nodes or organisations, or public keys: say what becomes of the others if these lie")
	cmd.Flags().StringVar(&o.only, "only", "", "answer this `question` alone: "+onlyIntersection)
	textFlag(cmd, "time-budget", &o.budget, fmt.Sprintf("`time` after which the analysis is inconclusive (default %v)", o.budget))
	offer(cmd, "by", quorums.ByNode, quorums.ByOrg)
	offer(cmd, "only", onlyIntersection)
	a.addJSONFlag(cmd)
	return cmd
}

func (o *quorumOptions) validate() error {
	switch by := quorums.Unit(o.by); {
	case by != quorums.ByNode && by != quorums.ByOrg:
		return fmt.Errorf("--by: %w", suggest.Unknown("unit", by, []quorums.Unit{quorums.ByNode, quorums.ByOrg}))
	case o.only != "" && o.only != onlyIntersection:
		return fmt.Errorf("--only: %w", suggest.Unknown("question", o.only, []string{onlyIntersection}))
	case o.only != "" && len(o.faulty) > 0:
		return errors.New("--only leaves out what --faulty asks for; drop one of them")
	}
	return o.budget.Check("--time-budget", 1)
}

func (a *app) quorum(ctx context.Context, file string, o *quorumOptions) error {
	if err := o.validate(); err != nil {
		return err
	}
	t, err := interruptibly(ctx, func() (topology.Topology, error) { return topology.Load(file) })
	if err != nil {
		return err
	}
	answer, err := survey.Take(ctx, file, t, survey.Options{
		By: quorums.Unit(o.by), Faulty: o.faulty, OnlyIntersection: o.only != "", Budget: o.budget.Std(),
	})
	if err != nil {
		return err
	}
	if a.verdict = answer.Verdict; a.json {
		return printJSON(a.stdout, answer)
	}
	_, err = fmt.Fprint(a.stdout, wordSurvey(answer, cmp.Or(widthOf(a.stdout), logWidth)))
	return blameEnvironment(err)
}
