package search

import (
	"testing"

	"github.com/faultline/faultline/harness/internal/branch"
	"github.com/faultline/faultline/harness/plan"
)

func TestADearTacticGetsItsShareOfTheTimeAndLargeClustersLess(t *testing.T) {
	const dearTactic, smallest = 2, 4
	s := newShares(branch.Choices{OwnTactics: 2, GeneralTactics: 1, Smallest: smallest})
	chance := plan.Stream(1)
	var total, large uint64
	var byTactic [4]uint64
	for range 50_000 {
		pick := s.drawPick(chance)
		cost := uint64(1000)
		if pick.Tactic == dearTactic {
			cost *= 5
		}
		if pick.Size != smallest {
			cost *= 3
			large += cost
		}
		s.charge(pick, cost)
		byTactic[pick.Tactic] += cost
		total += cost
	}
	about := func(what string, part, percent uint64) {
		if got := 100 * part / total; got+3 < percent || got > percent+3 {
			t.Errorf("%s had %d%% of the time, not %d%%", what, got, percent)
		}
	}
	about("no tactic", byTactic[0], noTacticShare)
	about("the cheap tactic", byTactic[1], ownTacticsShare/2)
	about("the dear tactic", byTactic[dearTactic], ownTacticsShare/2)
	about("the general tactic", byTactic[3], generalTacticsShare)
	about("clusters of three times the cost", large, 25)
}
