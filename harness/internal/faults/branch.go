package faults

import (
	"cmp"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

// Repeatable reports whether a plan may hold the fault again, at other times and on other nodes, and owe what it owed.
func (n *Nemesis) Repeatable(f *plan.Fault) bool {
	k := n.kinds[f.Kind]
	// A system's own Draw may keep to limits of which nothing else knows, such as one node at most.
	hasOwnDraw := slices.ContainsFunc(n.Faults, func(own nemesis.Kind) bool { return own.Name == f.Kind && own.Draw != nil })
	return k != nil && !k.Once && !pinned(k, f) && !hasOwnDraw
}

// Droppable reports whether the plan's nodes make sense without the fault. Strangers would count as members.
func (n *Nemesis) Droppable(f *plan.Fault) bool {
	k := n.kinds[f.Kind]
	return k != nil && (!k.Byzantine || !k.Arrival)
}

// Pressure estimates how often the plan's faults disturb the cluster, in quarters of one fault that strikes once.
func (n *Nemesis) Pressure(p *plan.Plan) (pressure uint64) {
	// A turn counts less than a fault, since it is drawn with fewer choices.
	const perFault, mostTurns = 4, 32
	for i := range p.Faults {
		f := &p.Faults[i]
		k := n.kinds[f.Kind]
		turns := uint64(len(f.Splits))
		switch {
		case f.Again || k != nil && k.Byzantine:
			turns = mostTurns / 2
		case f.Every > 0:
			turns = uint64(cmp.Or(f.For, p.Duration) / f.Every)
		}
		pressure += perFault + min(turns, mostTurns)
	}
	return pressure
}

// TacticOf numbers the tactic of a seed in a swarm that allows all faults, and is zero if it has none. It is far quicker than drawing the plan.
func (n *Nemesis) TacticOf(seed uint64) int {
	s := n.newScheduler(&plan.Plan{Seed: seed}, Mix{Swarm: true})
	s.switchOnFew(nil, true)
	return s.tactic
}

// CountTactics says how many of the system's own tactics and of the general ones TacticOf can name.
func (n *Nemesis) CountTactics() (own, general int) {
	if n.Capabilities.Has(plan.Simulation) {
		general = len(nemesis.GeneralTactics(n.Capabilities, n.Codec))
	}
	return len(n.Tactics), general
}
