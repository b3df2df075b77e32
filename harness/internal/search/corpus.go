package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/faultline/faultline/harness/internal/branch"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/states"
	"github.com/faultline/faultline/harness/plan"
)

const (
	// mostEntries bounds the plans that a corpus keeps.
	mostEntries = 128
	// pool is how many of the best entries most branches come from.
	pool = 24
	// rarityFloor keeps a state that was seen once from outweighing all others.
	rarityFloor = 4
	// patience is the number of branches after which an entry counts half.
	patience = 4
	// lineagePatience is the same for all the plans that descend from one seed. Without it, their branches
	// soon fill the corpus, and the search tests one kind of fault in one cluster for the rest of its time.
	lineagePatience = 16
)

// corpus is what the search has learnt of one scenario.
type corpus struct {
	// visits counts those of all runs, by state.
	visits []uint32
	// isReached also covers the results that wait for their turn, and reached counts its states.
	isReached []bool
	reached   int
	// entries is in order of worth, the greatest first.
	entries []*entry
	// untried holds the plans of an earlier search that have yet to run.
	untried []*plan.Plan
	// fingerprint is the source's. Only a search that was restored, and so will be saved, has one.
	fingerprint string
	// stale is the place of the entry whose yield is next worked out again.
	stale int
}

// entry is a plan to branch from.
type entry struct {
	pipeline.Observed
	lineage  *lineage
	branches uint64
	// yield is the run's rare visits for each unit of its cost.
	yield uint64
}

// lineage is shared by the plan of a seed and by all that descend from it.
type lineage struct{ branches uint64 }

func (e *entry) worth() uint64 {
	return e.yield * patience / (patience + e.branches) * lineagePatience / (lineagePatience + e.lineage.branches)
}

func newCorpus() *corpus {
	return &corpus{visits: make([]uint32, states.Limit), isReached: make([]bool, states.Limit)}
}

func (c *corpus) add(run *pipeline.Observed, from *lineage) {
	for _, v := range run.Visits {
		c.count(v.State, v.Count)
	}
	if run.Plan == nil {
		return
	}
	c.entries = append(c.entries, &entry{Observed: *run, lineage: from})
	c.rate(c.entries[len(c.entries)-1])
	// An entry's yield only falls, and only a high one matters, so the others are rated seldom.
	c.stale = (c.stale + 1) % len(c.entries)
	c.rate(c.entries[c.stale])
	c.rate(c.entries[c.stale%pool])
	c.sort()
}

func (c *corpus) count(state states.ID, visits uint32) {
	const most = 1 << 30
	c.visits[state] = min(c.visits[state]+min(visits, most), most)
}

func (c *corpus) reach(state states.ID) {
	if !c.isReached[state] {
		c.isReached[state] = true
		c.reached++
	}
}

func (c *corpus) sort() {
	slices.SortStableFunc(c.entries, func(a, b *entry) int { return cmp.Compare(b.worth(), a.worth()) })
	c.entries = c.entries[:min(len(c.entries), mostEntries)]
}

// share is the part that one run has in all visits to a state, by the state's weight.
func (c *corpus) share(v states.Visit) uint64 {
	return v.State.Weight() * uint64(v.Count) << 16 / (uint64(c.visits[v.State]) + rarityFloor)
}

// rate sets the yield of an entry. It divides each visit by the root of all visits to that state.
// By the shares alone, the search would chase the plans that were lucky once. A square root is exact on every machine.
func (c *corpus) rate(e *entry) {
	var sum uint64
	for _, v := range e.Visits {
		sum += v.State.Weight() * uint64(v.Count) << 10 / uint64(math.Sqrt(float64(c.visits[v.State])+rarityFloor))
	}
	e.yield = sum << 20 / e.Cost
}

// choose picks a parent, and one of its states by their shares.
func (c *corpus) choose(chance *rand.Rand) (*branch.Origin, *lineage) {
	best := min(pool, len(c.entries))
	parent := c.entries[min(chance.IntN(best), chance.IntN(best), chance.IntN(best))]
	origin := &branch.Origin{Parent: parent.Plan, Donor: c.entries[chance.IntN(best)].Plan}
	var sum uint64
	for _, v := range parent.Visits {
		share := c.share(v)
		weight := share*share>>16 + 1
		sum += weight
		if chance.Uint64N(sum) < weight {
			origin.At = plan.Duration(v.At)
			origin.Node = v.Node
		}
	}
	parent.branches++
	parent.lineage.branches++
	c.rate(parent)
	c.sort()
	return origin, parent.lineage
}
