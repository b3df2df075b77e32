package quorums

import (
	"github.com/go-air/gini/logic"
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
	down := f.someOf(units)
	f.requireNoQuorum(s.all, f.choose(s.all, func(id plan.ID) z.Lit { return down.nodes[id].Not() }))
	blocking, _, err := f.fewest(down)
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
	lying := f.someOf(units)
	if split := f.requireSplit([2]plan.Set{s.all, s.all}, s.all, lying.nodes); len(units) == s.all.Len() {
		split.boundLiars(lying.count.Geq)
		split.orderPeers()
	}
	liars, found, err := f.fewest(lying)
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

// failure is a choice of whole units, and their count.
type failure struct {
	nodes choice
	units []z.Lit
	count *logic.CardSort
}

func (f *formula) someOf(units []plan.Set) failure {
	failed := failure{nodes: f.constant(nil), units: make([]z.Lit, len(units))}
	for i, unit := range units {
		failed.units[i] = f.circuit.Lit()
		for id := range unit.All() {
			failed.nodes[id] = failed.units[i]
		}
	}
	failed.count = f.circuit.CardSort(failed.units)
	return failed
}

// fewest returns the failed nodes of a solution in which the fewest units fail.
func (f *formula) fewest(failed failure) (best plan.Set, found bool, err error) {
	for most := len(failed.units); most >= 0; {
		better, err := f.solve(failed.count.Leq(most))
		if err != nil {
			return nil, false, err
		}
		if !better {
			break
		}
		best, found, most = f.value(failed.nodes), true, f.value(failed.units).Len()-1
	}
	return best, found, nil
}
