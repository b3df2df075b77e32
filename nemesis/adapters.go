package nemesis

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// FirstToStay returns the first member that no fault of the plan takes for good, or the first of all if there
// is none. A protocol with a fixed leader owes no progress without it, so an adapter gives this member that part.
func FirstToStay(p *plan.Plan) plan.ID {
	staying := plan.FirstN(p.Members())
	for _, f := range p.Faults {
		if f.Permanent || f.Kind == Leave {
			staying = staying.Without(p.SetOf(f.Target))
		}
	}
	return append(staying.IDs(), 0)[0]
}

// Weights gives each member a voting power, and about one in four a power of up to greatest, by the plan's seed.
// A member that a fault targets or that has a twin gets 1, since the fault model counts nodes.
func Weights(p *plan.Plan, greatest int) []int64 {
	chance := plan.Stream(p.Seed, "powers")
	weights := make([]int64, p.Members())
	for id := range plan.ID(p.Members()) {
		weights[id] = 1 + chance.Int64N(int64(greatest))
		targets := func(f plan.Fault) bool { return slices.Contains(f.Target, p.Name(id)) }
		if chance.IntN(4) > 0 || slices.ContainsFunc(p.Faults, targets) || len(p.Instances(id)) > 1 {
			weights[id] = 1
		}
	}
	return weights
}
