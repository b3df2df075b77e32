package scpattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// splitTrust claims another quorum set to each peer: that the node needs only
// itself, only the other attackers, only one other node, or every member, strangers included.
func splitTrust(s byzantine.Setup) byzantine.Step {
	a := newAttacker(s)
	targets := s.Plan.SetOf(s.Fault.Target).Intersect(plan.FirstN(s.Plan.Members())).IDs()
	everyone := plan.FirstN(s.Plan.Members()).IDs()
	claims := []statement.QuorumSet{
		only(s.Self),
		{Threshold: len(targets), Nodes: targets},
		{Threshold: 1, Nodes: []plan.ID{oneOf(s.Rand, everyone...)}},
		{Threshold: len(everyone), Nodes: everyone},
		{Threshold: 1, Nodes: everyone},
	}
	a.version = func(to plan.ID, slot uint64) int { return 1 + (int(to)+a.slotPlan(slot).variant)%len(claims) }
	a.lies = func(version int, truth statement.Statement) []statement.Statement {
		truth.Quorum = claims[version-1]
		return []statement.Statement{truth}
	}
	return a.step
}
