// Package quorumreport asks the quorum analysis what an operator wants to know of a topology, within a time budget.
package quorumreport

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/abandon"
	"github.com/faultline/faultline/internal/suggest"
)

// Report is what is known of a topology. A field that is nil was not asked for, or not found in time.
type Report struct {
	File    string          `json:"file"`
	Verdict finding.Verdict `json:"verdict"`
	Summary string          `json:"summary"`
	// Assumption says what had to be assumed about the file.
	Assumption string `json:"assumption,omitzero"`
	// Warnings says why stellar-core would not start on the file.
	Warnings []string `json:"warnings,omitzero"`
	Nodes    int      `json:"nodes"`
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

// OnlyIntersection is the one question that can be asked alone.
const OnlyIntersection = "intersection"

// Options holds the flags of the quorum command.
type Options struct {
	By quorums.Unit
	// Faulty names nodes, organisations or public keys.
	Faulty []string
	// Only is empty, or OnlyIntersection.
	Only   string
	Budget plan.Duration
}

// Validate returns an error that names the flag at fault.
func (o *Options) Validate() error {
	switch {
	case o.By != quorums.ByNode && o.By != quorums.ByOrg:
		return fmt.Errorf("--by: %w", suggest.Unknown("unit", o.By, []quorums.Unit{quorums.ByNode, quorums.ByOrg}))
	case o.Only != "" && o.Only != OnlyIntersection:
		return fmt.Errorf("--only: %w", suggest.Unknown("question", o.Only, []string{OnlyIntersection}))
	case o.Only != "" && len(o.Faulty) > 0:
		return errors.New("--only leaves out what --faulty asks for; drop one of them")
	}
	return o.Budget.Check("--time-budget", 1)
}

// New analyses the topology that came from a file. A spent budget is no error, but an inconclusive report.
func New(ctx context.Context, file string, t topology.Topology, o Options) (*Report, error) {
	a := analysis{plan: t.Plan(), by: o.By}
	a.network = quorums.New(a.plan).WithTimeLimit(o.Budget.Std())
	for _, name := range o.Faulty {
		nodes, err := t.Find(strings.TrimSpace(name))
		if err != nil {
			return nil, fmt.Errorf("--faulty: %w", err)
		}
		a.faulty = a.faulty.Union(nodes)
	}
	questions := []question{a.intersection}
	if len(o.Faulty) > 0 {
		questions = append(questions, a.impact)
	}
	if o.Only == "" {
		questions = append(questions, a.topTier, a.blocking, a.splitting)
	}
	r := &Report{
		File:       file,
		Summary:    "quorum intersection is undecided",
		Assumption: t.Assumption,
		Warnings:   t.Warnings,
		Nodes:      len(t.Nodes),
		InQuorum:   a.network.LargestQuorum(plan.FirstN(len(t.Nodes))).Len(),
		By:         o.By,
	}
	if err := r.answer(ctx, questions, o.Budget.Std()); err != nil {
		r.Verdict = finding.Worse(r.Verdict, finding.Inconclusive)
		r.Unfinished = err.Error()
	}
	return r, nil
}

// question fills in its part of a report.
type question func(*Report) error

// answer takes the questions in turn. Each works on a copy, because a search cannot
// be interrupted: one that overruns is left to end with the process.
func (r *Report) answer(ctx context.Context, questions []question, budget time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, budget, fmt.Errorf("%w after %v", quorums.ErrBudget, budget))
	defer cancel()
	for _, fillIn := range questions {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		draft := *r
		answered, err := abandon.OnDone(ctx, func() (*Report, error) { return &draft, fillIn(&draft) })
		if err != nil {
			return err
		}
		*r = *answered
	}
	return nil
}

type analysis struct {
	plan    *plan.Plan
	network *quorums.Network
	by      quorums.Unit
	faulty  plan.Set
}

func (a *analysis) sides(split *quorums.Split) [][]string {
	if split == nil {
		return nil
	}
	return [][]string{a.plan.Names(split.Sides[0]), a.plan.Names(split.Sides[1])}
}

func (a *analysis) intersection(r *Report) error {
	split, err := a.network.FindSplit(nil)
	r.Disjoint = a.sides(split)
	r.Verdict = finding.Violation
	switch {
	case r.InQuorum == 0:
		r.Summary = "no quorum: no set of nodes satisfies all its members"
	case split != nil:
		r.Summary = "no quorum intersection: the network can fork with no faulty node"
	default:
		r.Verdict = finding.Pass
		r.Summary = "all quorums intersect"
	}
	r.Intersection = new(r.Verdict == finding.Pass)
	return err
}

func (a *analysis) topTier(r *Report) error {
	tier, err := a.network.TopTier()
	r.TopTier = a.network.Names(tier, a.by)
	return err
}

func (a *analysis) blocking(r *Report) error {
	blocking, err := a.network.SmallestBlocking(a.by)
	r.Blocking = a.network.Names(blocking, a.by)
	return err
}

func (a *analysis) splitting(r *Report) error {
	split, err := a.network.SmallestSplitting(a.by)
	r.Splittable = new(split != nil)
	r.Splitting = []string{}
	if split != nil {
		r.Splitting = a.network.Names(split.Deleted, a.by)
	}
	return err
}

func (a *analysis) impact(r *Report) error {
	impact, err := a.network.Impact(a.faulty)
	r.Faulty = a.plan.Names(a.faulty)
	r.Intact = a.plan.Names(impact.Intact)
	r.Befouled = a.plan.Names(impact.Befouled)
	r.Intertwined = a.plan.Names(impact.Intertwined)
	r.Fork = a.sides(impact.Fork)
	return err
}
