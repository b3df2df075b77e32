package quorums

import "github.com/faultline/faultline/harness/plan"

// Standing is what becomes of the honest nodes when others are faulty. It leaves
// out the nodes that are in no quorum to begin with.
type Standing struct {
	// Intact nodes keep making progress, and befouled ones may not.
	Intact, Befouled plan.Set
	// Intertwined nodes never decide differently. A befouled node may be among them.
	Intertwined plan.Set
	// Fork shows how two honest nodes could; it is nil if none can.
	Fork *Split
}

// Standing works out the effect of some faulty nodes, which may lie.
func (n *Network) Standing(faulty plan.Set) (s Standing, err error) {
	intact, err := n.intactSets(faulty)
	if err != nil {
		return s, err
	}
	honest := n.LargestQuorum(n.all).Without(faulty)
	s.Intact, s.Befouled = union(intact), honest.Without(union(intact))
	if s.Intertwined, err = n.intertwined(faulty); err != nil {
		return s, err
	}
	s.Intertwined = s.Intertwined.Intersect(honest)
	s.Fork, err = n.FindSplit(faulty)
	return s, err
}
