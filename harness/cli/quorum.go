package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/finding"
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

// quorumAnswer is what is known of a topology. A field that is nil was not asked for, or not found in time.
type quorumAnswer struct {
	File    string          `json:"file"`
	Verdict finding.Verdict `json:"verdict"`
	Summary string          `json:"summary"`
	// Assumption words what had to be guessed of the file.
	Assumption string `json:"assumption,omitzero"`
	Nodes      int    `json:"nodes"`
	// InQuorum counts the nodes that are in some quorum.
	InQuorum     int          `json:"nodes_in_a_quorum"`
	By           quorums.Unit `json:"by"`
	Intersection *bool        `json:"intersection,omitzero"`
	Disjoint     [][]string   `json:"disjoint_quorums,omitzero"`
	TopTier      []string     `json:"top_tier,omitzero"`
	Blocking     []string     `json:"smallest_blocking,omitzero"`
	Splitting    []string     `json:"smallest_splitting,omitzero"`
	// Splittable tells an empty splitting set from the lack of one.
	Splittable  *bool      `json:"splittable,omitzero"`
	Faulty      []string   `json:"faulty,omitzero"`
	Intact      []string   `json:"intact,omitzero"`
	Befouled    []string   `json:"befouled,omitzero"`
	Intertwined []string   `json:"intertwined,omitzero"`
	Fork        [][]string `json:"fork,omitzero"`
	// Unfinished says why the analysis stopped early.
	Unfinished string `json:"unfinished,omitzero"`
}

func (a *app) quorumCommand() *cobra.Command {
	o := quorumOptions{budget: plan.Duration(quorums.DefaultPatience)}
	cmd := &cobra.Command{
		Use:   "quorum FILE",
		Short: "Analyse quorum sets: intersection, top tier, and the fewest nodes that halt or fork",
		Long: `Analyse a stellar-core.cfg, a Stellarbeat or Radar node list, stellar-core's quorum JSON,
a topology in Faultline's TOML, or a built-in topology (` + strings.Join(topology.Names(), ", ") + `).
Nothing in the file is contacted or run.

Exit codes: 0 all quorums intersect, 1 they do not or there is none, 2 bad input, 3 out of budget.`,
		Example: `  faultline quorum stellar-core.cfg
  faultline quorum nodes.json --by org
  faultline quorum tiers --faulty v5,v6`,
		Args: needsOne("a file or a built-in topology"),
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
	t, err := topology.Load(file)
	if err != nil {
		return err
	}
	survey := quorumSurvey{plan: t.Plan(), by: quorums.Unit(o.by)}
	survey.network = quorums.New(survey.plan).WithPatience(o.budget.Std())
	for _, name := range o.faulty {
		nodes, err := t.Find(strings.TrimSpace(name))
		if err != nil {
			return fmt.Errorf("--faulty: %w", err)
		}
		survey.faulty = survey.faulty.Union(nodes)
	}
	questions := []quorumQuestion{survey.intersection}
	if len(o.faulty) > 0 {
		questions = append(questions, survey.standing)
	}
	if o.only == "" {
		questions = append(questions, survey.topTier, survey.blocking, survey.splitting)
	}
	inQuorum := survey.network.LargestQuorum(plan.FirstN(len(t.Nodes))).Len()
	answer := quorumAnswer{
		File: file, Summary: "quorum intersection is undecided", Assumption: t.Assumption,
		Nodes: len(t.Nodes), InQuorum: inQuorum, By: survey.by,
	}
	if err := answer.ask(ctx, questions, o.budget.Std()); err != nil {
		answer.Verdict, answer.Unfinished = finding.Worse(answer.Verdict, finding.Inconclusive), err.Error()
	}
	if a.verdict = answer.Verdict; a.json {
		return printJSON(a.stdout, answer)
	}
	_, err = fmt.Fprint(a.stdout, answer.text())
	return blameEnvironment(err)
}

// quorumQuestion fills in its part of an answer.
type quorumQuestion func(*quorumAnswer) error

// ask puts the questions in turn. Each works on a copy, because a search cannot
// be interrupted: one that overruns is left to end with the process.
func (q *quorumAnswer) ask(ctx context.Context, questions []quorumQuestion, budget time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, budget, fmt.Errorf("%w after %v", quorums.ErrBudget, budget))
	defer cancel()
	for _, question := range questions {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		fuller, done := *q, make(chan error, 1)
		go func() { done <- question(&fuller) }()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case err := <-done:
			if err != nil {
				return err
			}
			*q = fuller
		}
	}
	return nil
}

type quorumSurvey struct {
	plan    *plan.Plan
	network *quorums.Network
	by      quorums.Unit
	faulty  plan.Set
}

func (s *quorumSurvey) sides(split *quorums.Split) [][]string {
	if split == nil {
		return nil
	}
	return [][]string{s.plan.Names(split.Sides[0]), s.plan.Names(split.Sides[1])}
}

func (s *quorumSurvey) intersection(q *quorumAnswer) error {
	split, err := s.network.FindSplit(nil)
	switch q.Disjoint = s.sides(split); {
	case q.InQuorum == 0:
		q.Verdict, q.Summary = finding.Violation, "no quorum: no set of nodes satisfies all its members"
	case split != nil:
		q.Verdict, q.Summary = finding.Violation, "no quorum intersection: the network can fork with no faulty node"
	default:
		q.Verdict, q.Summary = finding.Pass, "all quorums intersect"
	}
	q.Intersection = new(q.Verdict == finding.Pass)
	return err
}

func (s *quorumSurvey) topTier(q *quorumAnswer) error {
	tier, err := s.network.TopTier()
	q.TopTier = s.network.Names(tier, s.by)
	return err
}

func (s *quorumSurvey) blocking(q *quorumAnswer) error {
	blocking, err := s.network.SmallestBlocking(s.by)
	q.Blocking = s.network.Names(blocking, s.by)
	return err
}

func (s *quorumSurvey) splitting(q *quorumAnswer) error {
	split, err := s.network.SmallestSplitting(s.by)
	if q.Splitting, q.Splittable = []string{}, new(split != nil); split != nil {
		q.Splitting = s.network.Names(split.Deleted, s.by)
	}
	return err
}

func (s *quorumSurvey) standing(q *quorumAnswer) error {
	standing, err := s.network.Standing(s.faulty)
	q.Faulty, q.Intact, q.Befouled = s.plan.Names(s.faulty), s.plan.Names(standing.Intact), s.plan.Names(standing.Befouled)
	q.Intertwined, q.Fork = s.plan.Names(standing.Intertwined), s.sides(standing.Fork)
	return err
}
