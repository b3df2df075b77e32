package scpattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// splitTrust claims another quorum set to each peer: that the node needs only
// itself, only its fellows, only one other node, or every member, strangers included.
func splitTrust(s byzantine.Setup) byzantine.Step {
	l := newLiar(s)
	fellows, everyone := s.Plan.SetOf(s.Fault.Target).Intersect(plan.FirstN(s.Plan.Members())).IDs(), plan.FirstN(s.Plan.Members()).IDs()
	claims := []statement.QuorumSet{
		{Threshold: 1, Nodes: []plan.ID{s.Self}},
		{Threshold: len(fellows), Nodes: fellows},
		{Threshold: 1, Nodes: []plan.ID{oneOf(s.Rand, everyone...)}},
		{Threshold: len(everyone), Nodes: everyone},
		{Threshold: 1, Nodes: everyone},
	}
	l.version = func(to plan.ID, slot uint64) int { return 1 + (int(to)+l.plot(slot).whim)%len(claims) }
	l.lies = func(version int, truth statement.Statement) []statement.Statement {
		truth.Quorum = claims[version-1]
		return []statement.Statement{truth}
	}
	return l.step
}
