package protocol

import (
	"time"

	"github.com/faultline/faultline/checker/scpcheck"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/nemesis/scpattack"
)

// SCP returns the Stellar Consensus Protocol.
func SCP() Protocol {
	return Protocol{
		Name:          "scp",
		Complete:      scp.Complete,
		Prepare:       scp.Prepare,
		Describe:      statement.Describe,
		Round:         statement.Slot,
		Points:        scp.Points(),
		Roles:         scp.Roles(),
		ProgressBound: scpProgressBound,
		NeedsSilence:  true,
		Rare:          scp.RarePoints(),
		Checkers:      scpcheck.Checkers(),
		Federated:     true,
		Attacks:       map[plan.FaultKind]byzantine.Attack{byzantine.Equivocate: scpattack.Equivocate},
	}
}

// scpProgressBound adds up the worst case of each stage that follows a heal.
func scpProgressBound(p *plan.Plan, delay time.Duration) time.Duration {
	const (
		// The slot that the faults left open, one proposed before the command arrived, and the command's own.
		slots = 3
		// Each round adds a leader, so as many rounds as nodes are sure to be enough. In a large
		// network chance bounds it sooner: with a third down, 16 dead leaders in a row have odds of 1 in 43 million.
		mostRounds = 16
		// One ballot levels the counters, one spreads the highest prepared value, and one commits it.
		ballots = 3
		// Vote and accept a nomination, vote and accept a prepare, vote and accept a commit, externalize.
		exchanges = 7
	)
	timing, shortestSlot := scp.SlowestTiming(p)
	// Without a full mesh, a statement may have to cross every node, and a laggard to flood each request.
	crossing, perWindow := delay, 2*delay
	for _, neighbours := range p.Neighbours() {
		if neighbours.Len() < p.Members()-1 {
			crossing = time.Duration(p.Members()-1) * delay
			perWindow = 2*timing.Rebroadcast + 2*crossing
		}
	}
	// A node may idle before it notices, and floods its request at the second rebroadcast.
	resend := max(timing.IdleInterval, timing.SlotInterval) + 2*timing.Rebroadcast + 2*crossing
	catchUp := (p.Duration.Std()/shortestSlot/scp.Window + 1) * perWindow
	timeouts := time.Duration(min(p.Members(), mostRounds) + ballots)
	slot := timing.SlotInterval + timeouts*timing.TimeoutCap + ballots*exchanges*crossing
	return resend + catchUp + slots*slot
}
