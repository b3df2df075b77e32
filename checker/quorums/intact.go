package quorums

import (
	"math/rand/v2"

	"github.com/faultline/faultline/harness/plan"
)

// Intact returns the union of the maximal intact sets: the quorums without a
// faulty node that keep quorum intersection when all other nodes are deleted.
func (n *Network) Intact(faulty plan.Set) (plan.Set, error) {
	return n.newSearch().intact(n.all.Without(faulty))
}

// Befouled returns the nodes that are neither faulty nor intact.
func (n *Network) Befouled(faulty plan.Set) (plan.Set, error) {
	intact, err := n.Intact(faulty)
	if err != nil {
		return nil, err
	}
	return n.all.Without(faulty).Without(intact), nil
}

// RandomIntact returns an intact set that has no smaller one within it, and so
// makes progress with every other node down. It is empty if no node is intact.
func (n *Network) RandomIntact(chance *rand.Rand, faulty plan.Set) (plan.Set, error) {
	s := n.newSearch()
	intact, err := s.intact(n.all.Without(faulty))
	if err != nil {
		return nil, err
	}
	for _, id := range shuffled(chance, intact) {
		if !intact.Has(id) {
			continue
		}
		smaller, err := s.intact(except(intact, id))
		if err != nil {
			return nil, err
		}
		if !isEmpty(smaller) {
			intact = smaller
		}
	}
	return intact, nil
}

// intact returns the union of the intact sets within the nodes.
func (s *search) intact(within plan.Set) (plan.Set, error) {
	var intact plan.Set
	for pending := []plan.Set{within.Clone()}; len(pending) > 0; {
		last := len(pending) - 1
		quorum := s.shrink(pending[last], nil)
		if pending = pending[:last]; quorum.Within(intact) {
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
			intact = intact.Union(quorum)
			continue
		}
		// Deleting more nodes leaves what remains of each side a quorum, so an
		// intact set avoids one of them. The larger they are, the less is left to try.
		right := s.shrink(quorum.Without(split.Sides[0]), split.Deleted)
		left := s.shrink(quorum.Without(right), split.Deleted)
		pending = append(pending, quorum.Without(left), quorum.Without(right))
	}
	return intact, nil
}
