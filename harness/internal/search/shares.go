package search

import (
	"math/rand/v2"

	"github.com/faultline/faultline/harness/internal/branch"
)

// The kinds of try share the time and not the number of runs, since one run may cost a hundred times what another does.
const (
	// These divide the time for new seeds, in percent. The tactics of one group get equal parts.
	ownTacticsShare     = 60
	generalTacticsShare = 20
	noTacticShare       = 20

	// Branches get less time while new seeds have much to show, and one percent more after every so many tries.
	firstBranchShare = 25
	lastBranchShare  = 50
	triesPerPercent  = 400

	// The number of candidates is a power of two, from 1 up. A single one keeps sparse faults and long runs in the search.
	candidateCounts = 5

	// assumedRuns is the weight of the cost that is assumed of a kind of try before it has run.
	assumedRuns = 4
	// largeClusterCost is assumed of a cluster of any size, as a multiple of the mean, so that the search starts with small ones.
	largeClusterCost = 4
	// outlierCost is the most that a run counts, as a multiple of the mean. One huge run must not stop its kind for long.
	outlierCost = 16
)

// shares chooses the kind of each try of one scenario, by what the earlier ones have cost.
type shares struct {
	choices branch.Choices
	all     costs
	// seeds and branches divide all tries, and the others divide the seeds.
	seeds, branches   costs
	smallest, anySize costs
	byTactic          []costs
}

// costs sums up those of some runs.
type costs struct{ runs, sum uint64 }

func (c *costs) add(cost uint64) {
	c.runs++
	c.sum += cost
}

func (c costs) mean(assumed uint64) uint64 {
	return (c.sum + assumedRuns*assumed) / (c.runs + assumedRuns)
}

func newShares(choices branch.Choices) *shares {
	return &shares{choices: choices, byTactic: make([]costs, 1+choices.OwnTactics+choices.GeneralTactics)}
}

func (s *shares) meanCost() uint64 { return max(1, s.all.sum/max(1, s.all.runs)) }

// charge takes the cost of a try, whose pick is nil for a branch.
func (s *shares) charge(pick *branch.Pick, cost uint64) {
	if s.all.runs > 0 {
		cost = min(cost, outlierCost*s.meanCost())
	}
	s.all.add(cost)
	if pick == nil {
		s.branches.add(cost)
		return
	}
	s.seeds.add(cost)
	s.byTactic[pick.Tactic].add(cost)
	if pick.Size == 0 {
		s.anySize.add(cost)
	} else {
		s.smallest.add(cost)
	}
}

// weight is how often to choose a kind of try, so that it gets its share of the time.
func (s *shares) weight(share uint64, c costs) uint64 {
	return share<<40/max(1, c.mean(s.meanCost())) + 1
}

func (s *shares) drawsBranch(chance *rand.Rand) bool {
	share := min(firstBranchShare+s.all.runs/triesPerPercent, lastBranchShare)
	return drawIndex(chance, s.weight(share, s.branches), s.weight(100-share, s.seeds)) == 0
}

func (s *shares) drawPick(chance *rand.Rand) *branch.Pick {
	return &branch.Pick{Tactic: s.drawTactic(chance), Size: s.drawSize(chance), Candidates: 1 << chance.IntN(candidateCounts)}
}

func (s *shares) drawTactic(chance *rand.Rand) int {
	weights := make([]uint64, len(s.byTactic))
	for tactic, c := range s.byTactic {
		switch {
		case tactic == 0:
			weights[tactic] = s.weight(noTacticShare, c)
		case tactic <= s.choices.OwnTactics:
			weights[tactic] = s.weight(ownTacticsShare, c) / uint64(s.choices.OwnTactics)
		default:
			weights[tactic] = s.weight(generalTacticsShare, c) / uint64(s.choices.GeneralTactics)
		}
	}
	return drawIndex(chance, weights...)
}

// drawSize divides the time in inverse proportion to the cost of a run. Most bugs
// show in the smallest cluster too, so the dearer the larger ones are, the less time they get.
func (s *shares) drawSize(chance *rand.Rand) int {
	small := s.smallest.mean(s.meanCost())
	large := s.anySize.mean(largeClusterCost * s.meanCost())
	const scale = 100
	ratio := scale * large / max(1, small)
	if drawIndex(chance, ratio*ratio, scale*scale) == 0 {
		return s.choices.Smallest
	}
	return 0
}

func drawIndex(chance *rand.Rand, weights ...uint64) int {
	var sum uint64
	for _, w := range weights {
		sum += w
	}
	index := 0
	for roll := chance.Uint64N(sum); roll >= weights[index]; index++ {
		roll -= weights[index]
	}
	return index
}
