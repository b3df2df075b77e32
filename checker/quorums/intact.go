package quorums

import (
	"math/rand/v2"
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// intactSets returns the maximal intact sets: the quorums without a faulty node that
// keep quorum intersection when all other nodes are deleted. They are disjoint,
// so a network with quorum intersection has one at most.
func (n *Network) intactSets(faulty plan.Set) ([]plan.Set, error) {
	return n.newSearch().intact(n.all.Without(faulty))
}

// RandomIntact returns an intact set that has no smaller one within it, and so
// makes progress with every other node down. It is empty if no node is intact.
func (n *Network) RandomIntact(chance *rand.Rand, faulty plan.Set) (plan.Set, error) {
	s := n.newSearch()
	sets, err := s.intact(n.all.Without(faulty))
	if len(sets) == 0 {
		return nil, err
	}
	intact := sets[chance.IntN(len(sets))]
	for _, id := range shuffled(chance, intact) {
		if !intact.Has(id) {
			continue
		}
		if sets, err = s.intact(except(intact, id)); err != nil {
			return nil, err
		}
		if len(sets) > 0 {
			intact = sets[0]
		}
	}
	return intact, nil
}

// intact returns the maximal intact sets within the nodes.
func (s *search) intact(within plan.Set) ([]plan.Set, error) {
	var found []plan.Set
	for pending := []plan.Set{within.Clone()}; len(pending) > 0; {
		last := len(pending) - 1
		quorum := s.steady.shrink(pending[last], nil)
		if pending = pending[:last]; isEmpty(quorum) || slices.ContainsFunc(found, quorum.Within) {
			continue
		}
		if err := s.branch(); err != nil {
			return nil, err
		}
		split, err := s.split(s.all.Without(quorum))
		if err != nil {
			return nil, err
		}
		if split == nil {
			found = append(slices.DeleteFunc(found, func(smaller plan.Set) bool { return smaller.Within(quorum) }), quorum)
			continue
		}
		// Deleting more nodes leaves what remains of each side a quorum, so an
		// intact set avoids one of them. The larger they are, the less is left to try.
		right := s.shrink(quorum.Without(split.Sides[0]), split.Deleted)
		left := s.shrink(quorum.Without(right), split.Deleted)
		pending = append(pending, quorum.Without(left), quorum.Without(right))
	}
	return found, nil
}
