package branch

import (
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/plan"
)

// Choices is what can be told of a scenario's seeds far more quickly than by drawing their plans.
type Choices struct {
	// OwnTactics counts the system's tactics, which are numbered from 1. The GeneralTactics follow them.
	OwnTactics, GeneralTactics int
	// Smallest is the size of the smallest cluster. It is zero if the seeds are not to be told apart by size.
	Smallest int
}

// ChoicesOf returns no choices for a scenario whose runs will report an error.
func ChoicesOf(h *lifecycle.Harness, s *scenario.Scenario) (c Choices) {
	proto, err := h.Protocols.Find(s.Protocol)
	if err != nil {
		return c
	}
	if s.DrawsTactics() {
		c.OwnTactics, c.GeneralTactics = proto.Nemesis().CountTactics()
	}
	// A larger federated cluster has quorums of another shape, and not only more of the same nodes.
	if !proto.Federated {
		c.Smallest = s.SmallestSize(proto)
	}
	return c
}

// Pick asks for the densest of some seeds, by the Choices of their scenario.
type Pick struct {
	// Tactic is zero for seeds without one.
	Tactic int
	// Size is the number of nodes, or zero for any.
	Size       int
	Candidates int
}

// DensestSeed returns the candidate whose plan has the most faults a second. The first seed draws the candidates.
func DensestSeed(h *lifecycle.Harness, s *scenario.Scenario, first uint64, pick Pick) uint64 {
	proto, err := h.Protocols.Find(s.Protocol)
	if err != nil {
		return first // Its run reports the error.
	}
	chance := plan.Stream(first, "candidates")
	best := first
	var greatest uint64
	for drawn := 0; drawn < pick.Candidates; {
		// There are so many that shards and later nights seldom share one.
		seed := chance.Uint64N(1 << 44)
		if !pick.admits(s, proto, seed) {
			continue
		}
		if pick.Candidates == 1 {
			return seed
		}
		drawn++
		p, err := s.Plan(h.Protocols, seed)
		if err != nil {
			return seed
		}
		density := proto.Nemesis().Pressure(p) << 32 / uint64(p.Duration/ms)
		if density >= greatest {
			best = seed
			greatest = density
		}
	}
	return best
}

func (p Pick) admits(s *scenario.Scenario, proto *registry.Entry, seed uint64) bool {
	if s.DrawsTactics() && proto.Nemesis().TacticOf(seed) != p.Tactic {
		return false
	}
	return p.Size == 0 || s.SizeOf(proto, seed) == p.Size
}
