package branch

import (
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/plan"
)

// DensestSeed returns, of so many seeds that the first one draws, the one whose plan has the most faults for its
// likely cost. Drawing a plan takes about a hundredth of the time that running it does.
func DensestSeed(h *lifecycle.Harness, s *scenario.Scenario, first uint64, seeds int) uint64 {
	chance := plan.Stream(first, "candidates")
	best := first
	var greatest uint64
	for seed := first; seeds > 0; seeds-- {
		p, err := s.Plan(h.Protocols, seed)
		if err != nil {
			return seed // Its run reports the error.
		}
		proto, _ := h.Protocols.Find(p.Protocol) // It has just made the plan.
		density := proto.Nemesis().Pressure(p) << 32 / likelyCost(p)
		if density > greatest {
			best = seed
			greatest = density
		}
		// Shards and later nights must not draw the same seeds.
		seed = chance.Uint64N(1 << 44)
	}
	return best
}

// likelyCost takes every node to talk to every other.
func likelyCost(p *plan.Plan) uint64 {
	nodes := uint64(len(p.Nodes))
	return nodes * nodes * uint64(p.Duration/ms)
}
