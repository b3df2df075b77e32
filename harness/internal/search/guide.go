// Package search guides a sweep. It divides the time among dense seeds of each tactic,
// and branches from the plans that visit rare states most often for their cost.
package search

import (
	"slices"

	"github.com/faultline/faultline/harness/internal/branch"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/plan"
)

const (
	// readOneIn says how many seeds have their states read once the corpus can branch. Reading adds about a fifth to a run's cost.
	readOneIn = 3
	// failureCost is the cost of a run that failed as a multiple of its own, since it is checked again and saved.
	failureCost = 3
	// fewestEntries is what a corpus needs before any job branches.
	fewestEntries = 12
)

// Guide steers the jobs of one sweep. What it makes of a job depends on the job and on the results
// of a fixed number of earlier ones, so the runs are the same with any number of workers.
type Guide struct {
	harness *lifecycle.Harness
	sources []pipeline.Source
	// corpora and shares are indexed by source, and nil for one that is searched blind.
	corpora []*corpus
	shares  []*shares
	// lineages has one for each job whose result is not yet in the corpora, in their order.
	lineages []*lineage
	// steered counts the jobs so far, and learnt those whose results are in the corpora.
	steered, learnt int
	// waiting holds the results that came before their turn.
	waiting   []result
	inherited Saved
}

type result struct {
	source   int
	pick     *branch.Pick
	observed *pipeline.Observed
	failed   bool
}

// New returns a guide for the sources that guides picks, or nil if it picks none. They must be able to branch.
func New(h *lifecycle.Harness, sources []pipeline.Source, guides func(*pipeline.Source) bool) *Guide {
	g := &Guide{harness: h, sources: sources, corpora: make([]*corpus, len(sources)), shares: make([]*shares, len(sources))}
	for i := range sources {
		if guides(&sources[i]) {
			g.corpora[i] = newCorpus()
			g.shares[i] = newShares(sources[i].Choices(h))
		}
	}
	if !slices.ContainsFunc(g.corpora, func(c *corpus) bool { return c != nil }) {
		return nil
	}
	return g
}

// needed is how many results the next job rests on. The lag grows, since
// the first results teach the most, and many workers need many jobs under way.
func (g *Guide) needed() int {
	// Each result that waits holds a plan and its states.
	const longestLag = 1024
	return max(0, g.steered-min(1+g.steered/16, longestLag))
}

// Ready reports whether enough results are in for the next job.
func (g *Guide) Ready() bool { return g.learnt+len(g.waiting) >= g.needed() }

// Add takes the result of each job that was steered, in their order. It returns how many states the job's source has reached.
func (g *Guide) Add(job pipeline.Job, r *pipeline.Result) (states int) {
	failed := len(r.Run.Findings) > 0 && !r.Discarded
	g.waiting = append(g.waiting, result{job.Source, job.Pick, r.Observed, failed})
	c := g.corpora[job.Source]
	if c == nil {
		return 0
	}
	if r.Observed != nil {
		for _, v := range r.Observed.Visits {
			c.reach(v.State)
		}
	}
	return c.reached
}

func (g *Guide) learnUpTo(results int) {
	for ; g.learnt < results; g.learnt++ {
		r := g.waiting[0]
		g.waiting = g.waiting[1:]
		from := g.lineages[0]
		g.lineages = g.lineages[1:]
		if r.observed == nil {
			continue
		}
		cost := r.observed.Cost
		if r.failed {
			cost *= failureCost
		}
		g.shares[r.source].charge(r.pick, cost)
		g.corpora[r.source].add(r.observed, from)
	}
}

// Steer returns what is to run in place of a job. The guide must be Ready.
func (g *Guide) Steer(job pipeline.Job) pipeline.Job {
	g.learnUpTo(g.needed())
	g.steered++
	job, from := g.steer(job)
	g.lineages = append(g.lineages, from)
	return job
}

func (g *Guide) steer(job pipeline.Job) (pipeline.Job, *lineage) {
	c := g.corpora[job.Source]
	if c == nil {
		return job, nil
	}
	from := new(lineage)
	job.Observe = true
	chance := plan.Stream(job.Seed, "guide")
	s := g.shares[job.Source]
	canBranch := len(c.entries) >= fewestEntries
	switch {
	case len(c.untried) > 0:
		job.Origin = &branch.Origin{Parent: c.untried[0], Unchanged: true}
		c.untried = c.untried[1:]
	case canBranch && s.drawsBranch(chance):
		job.Origin, from = c.choose(chance)
	default:
		job.Pick = s.drawPick(chance)
		job.CostOnly = canBranch && chance.IntN(readOneIn) > 0
	}
	return job, from
}
