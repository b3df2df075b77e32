// Package builtin registers the protocols that ship with Faultline, by the same means as any other.
package builtin

import (
	"cmp"
	"embed"
	"slices"
	"time"

	"github.com/faultline/faultline/checker/scpcheck"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/regressions"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/scpattack"
)

//go:embed scenarios/scp
var scpScenarios embed.FS

// SCP returns the Stellar Consensus Protocol.
func SCP() protocol.Protocol {
	return protocol.Protocol{
		Name:          "scp",
		Scenarios:     scpScenarios,
		Regressions:   regressions.Plans,
		Complete:      completeSCP,
		Prepare:       scp.Prepare,
		Messages:      scpattack.Messages,
		Describe:      statement.Describe,
		Rounds:        func(*plan.Plan) node.Rounds { return statement.Slot },
		Twins:         protocol.Staging{Stage: setUpSCPTwins},
		Structure:     scpTrust,
		Points:        scp.Points(),
		Roles:         scp.Roles(),
		ProgressBound: scpProgressBound,
		SlowestHop:    scpSlowestHop,
		Rare:          scp.RarePoints(),
		Checkers:      scpcheck.Checkers(),
		Federated:     true,
		Attacks:       scpattack.All(),
		Vary:          varySCP,
		Byzantine:     protocol.Byzantine{Rank: mostTrustedFirst, KillAtHeal: true},
		Tactics:       scpTactics,
	}
}

// completeSCP also makes a Sybil crowd heard, since by default a node speaks only to those who trust it.
func completeSCP(p *plan.Plan) error {
	for _, f := range p.Faults {
		if f.Kind == nemesis.Sybil {
			scp.TellEveryone(p, p.SetOf(f.Target))
		}
	}
	return scp.Complete(p)
}

// exchanges are those of a slot: vote and accept a nomination, vote and accept a prepare, vote and accept a commit, externalize.
const exchanges = 7

// scpSlowestHop fits all the exchanges into the shortest cap on a ballot's timeout.
func scpSlowestHop(p *plan.Plan) time.Duration {
	lowest := slices.MinFunc(scp.Timings(p), func(a, b scp.Timing) int { return cmp.Compare(a.TimeoutCap, b.TimeoutCap) })
	if lacksFullMesh(p) {
		return lowest.TimeoutCap / exchanges / time.Duration(p.Members()-1)
	}
	return lowest.TimeoutCap / exchanges
}

func lacksFullMesh(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Neighbours(), func(peers plan.Set) bool { return peers.Len() < p.Members()-1 })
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
	)
	// Without a full mesh, a statement may have to cross every node, and a laggard to flood each request.
	crossing := delay
	floods := time.Duration(0)
	if lacksFullMesh(p) {
		crossing = time.Duration(p.Members()-1) * delay
		floods = 1
	}
	var resend, catchUp, slot time.Duration
	timings := scp.Timings(p)
	slotsPerAnswer := time.Duration(scp.SlotsPerAnswer(p))
	fastest := slices.MinFunc(timings, func(a, b scp.Timing) int { return cmp.Compare(a.SlotInterval, b.SlotInterval) })
	for _, t := range timings {
		// A node may idle before it notices, and floods its request at the second rebroadcast.
		resend = max(resend, max(t.IdleInterval, t.SlotInterval)+2*scp.MostBackoff*t.Rebroadcast+2*crossing)
		catchUp = max(catchUp, (p.Duration.Std()/fastest.SlotInterval/slotsPerAnswer+1)*2*(floods*t.Rebroadcast+crossing))
		// Ballots fail until their timeout has grown to hold all the exchanges.
		enough := min(exchanges*crossing, t.TimeoutCap)
		growth := max(0, enough-t.Timeout) / t.TimeoutStep * (enough + crossing)
		timeouts := time.Duration(min(p.Members(), mostRounds) + ballots)
		slot = max(slot, t.SlotInterval+growth+timeouts*t.TimeoutCap+ballots*exchanges*crossing)
	}
	return resend + catchUp + slots*slot
}
