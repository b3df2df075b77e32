package branch

import (
	"math/rand/v2"

	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/plan"
)

// DensestSeed returns, of so many seeds that the first one draws, the one whose plan has the most faults for its
// likely cost. Drawing a plan takes about a hundredth of the time that running it does.
//
// The seeds all have one tactic. Otherwise the tactic with the most steps would always win, though one attack may do more harm.
func DensestSeed(h *lifecycle.Harness, s *scenario.Scenario, first uint64, seeds int) uint64 {
	proto, err := h.Protocols.Find(s.Protocol)
	if err != nil {
		return first // Its run reports the error.
	}
	draw := seedDraw{chance: plan.Stream(first, "candidates"), tacticOf: func(uint64) int { return 0 }}
	if s.DrawsTactics() {
		draw.tacticOf = proto.Nemesis().TacticOf
	}
	tactic := draw.tactic()
	best := first
	var greatest uint64
	for range seeds {
		seed := draw.with(tactic)
		p, err := s.Plan(h.Protocols, seed)
		if err != nil {
			return seed
		}
		density := proto.Nemesis().Pressure(p) << 32 / likelyCost(p)
		if density > greatest {
			best = seed
			greatest = density
		}
	}
	return best
}

// seedDraw draws seeds by their tactics.
type seedDraw struct {
	chance   *rand.Rand
	tacticOf func(seed uint64) int
}

// next draws from so many that shards and later nights seldom share one.
func (d seedDraw) next() uint64 { return d.chance.Uint64N(1 << 44) }

// tactic keeps the tactics' shares among themselves, and is seldom none: faults that work together find more.
func (d seedDraw) tactic() (tactic int) {
	const tries = 3
	for try := 0; try < tries && tactic == 0; try++ {
		tactic = d.tacticOf(d.next())
	}
	return tactic
}

// with returns a seed that has the tactic, which some seed has.
func (d seedDraw) with(tactic int) uint64 {
	seed := d.next()
	for d.tacticOf(seed) != tactic {
		seed = d.next()
	}
	return seed
}

// likelyCost takes every node to talk to every other.
func likelyCost(p *plan.Plan) uint64 {
	nodes := uint64(len(p.Nodes))
	return nodes * nodes * uint64(p.Duration/ms)
}
