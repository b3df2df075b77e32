package quorums

import (
	"slices"

	"github.com/go-air/gini/z"

	"github.com/faultline/faultline/harness/plan"
)

// Unit is what fails as one, and so what the size of a set counts.
type Unit string

// The units. A node without an organisation is one of its own.
const (
	ByNode Unit = "node"
	ByOrg  Unit = "org"
)

// Names lists the units that hold the nodes, each once.
func (n *Network) Names(nodes plan.Set, by Unit) []string {
	names := []string{}
	for _, unit := range n.units(nodes, by) {
		member := &n.members[lowest(unit)]
		if by == ByOrg && member.Org != "" {
			names = append(names, member.Org)
		} else {
			names = append(names, member.Name)
		}
	}
	return names
}

// units divides the nodes into what fails as one.
func (n *Network) units(nodes plan.Set, by Unit) []plan.Set {
	var units []plan.Set
	places := map[string]int{}
	for id := range nodes.All() {
		org := n.members[id].Org
		at, known := places[org]
		if !known || org == "" || by != ByOrg {
			at, units = len(units), append(units, nil)
			places[org] = at
		}
		units[at].Add(id)
	}
	return units
}

// SmallestBlocking returns the core's nodes of the fewest units that meet every
// quorum, so that the network halts without them.
func (n *Network) SmallestBlocking(by Unit) (plan.Set, error) {
	s := n.searchCore()
	units := s.units(s.all, by)
	if isEmpty(s.all) {
		return nil, nil
	}
	if shared := s.sharedSet(s.all); shared != nil && len(units) == s.all.Len() {
		return shared.cheapest(s.all, entriesToBlock), nil
	}
	f := s.newFormula()
	down, count := f.someOf(units)
	f.requireNoQuorum(s.all, f.choose(s.all, func(id plan.ID) z.Lit { return down[id].Not() }))
	blocking, _, err := f.fewest(down, count)
	return blocking, err
}

// SmallestSplitting returns a split of the core that deletes the fewest units,
// none where quorums do not intersect. It is nil if no deletion leaves two quorums.
func (n *Network) SmallestSplitting(by Unit) (*Split, error) {
	s := n.searchCore()
	if split, err := s.minimalSplit(s.all, nil); split != nil || err != nil || isEmpty(s.all) {
		return split, err
	}
	units := s.units(s.all, by)
	if shared := s.sharedSet(s.all); shared != nil && len(units) == s.all.Len() {
		// Counting overlooks that each side needs an honest node, so its answer may not split.
		if split, err := s.minimalSplit(s.all, shared.cheapest(s.all, entriesToSplit)); split != nil || err != nil {
			return split, err
		}
	}
	f := s.newFormula()
	lying, count := f.someOf(units)
	f.requireSplit([2]plan.Set{s.all, s.all}, s.all, lying)
	liars, found, err := f.fewest(lying, count)
	if !found {
		return nil, err
	}
	return s.minimalSplit(s.all, liars)
}

// searchCore starts a search in which the nodes outside the core do not exist.
func (n *Network) searchCore() *search {
	core := *n
	core.all = n.all.Intersect(n.Core())
	return core.newSearch()
}

// someOf returns a choice of whole units, and for each unit whether it is in.
func (f *formula) someOf(units []plan.Set) (choice, []z.Lit) {
	nodes, picked := f.constant(nil), make([]z.Lit, len(units))
	for i, unit := range units {
		picked[i] = f.circuit.Lit()
		for id := range unit.All() {
			nodes[id] = picked[i]
		}
	}
	return nodes, picked
}

// fewest completes the formula and returns the choice in a solution that picks the fewest units.
func (f *formula) fewest(nodes choice, picked []z.Lit) (best plan.Set, found bool, err error) {
	count := f.circuit.CardSort(picked)
	for most := len(picked); most >= 0; {
		better, err := f.solve(count.Leq(most))
		if err != nil {
			return nil, false, err
		}
		if !better {
			break
		}
		best, found = f.value(nodes), true
		most = len(slices.DeleteFunc(slices.Clone(picked), func(in z.Lit) bool { return !f.solver.Value(in) })) - 1
	}
	return best, found, nil
}
