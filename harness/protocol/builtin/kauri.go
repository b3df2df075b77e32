package builtin

import (
	"embed"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/checker/kauricheck"
	"github.com/faultline/faultline/harness/internal/bench"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/regressions"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/kauriattack"
)

//go:embed scenarios/kauri
var kauriScenarios embed.FS

// Kauri returns chained HotStuff over a tree.
func Kauri() protocol.Protocol {
	return protocol.Protocol{
		Name:          "kauri",
		Scenarios:     kauriScenarios,
		Regressions:   regressions.Plans,
		Flags:         kauriFlags(),
		Commands:      []protocol.Command{bench.Command},
		Complete:      kauri.Complete,
		Prepare:       kauri.Prepare,
		Messages:      kauriattack.Messages,
		Describe:      func(_ *plan.Plan, data []byte) string { return message.Describe(data) },
		Rounds:        kauri.Rounds,
		Twins:         protocol.Staging{Leaders: true, Slowdown: 10, Stage: setUpKauriTwins},
		Structure:     kauriTree,
		Points:        kauri.Points(),
		Roles:         kauri.Roles(),
		Rare:          kauri.RarePoints(),
		Vary:          varyKauri,
		ProgressBound: kauriProgressBound,
		SlowestHop:    kauriSlowestHop,
		Attacks:       kauriattack.All(),
		Byzantine:     protocol.Byzantine{Rank: leaderAndInternalFirst, RegisterKeys: kauriattack.Register},
		Tactics:       kauriattack.Tactics(),
		Checkers:      []checker.Checker{kauricheck.Accountability, kauricheck.Rules, kauricheck.Reconfiguration},
	}
}

func kauriFlags() []protocol.Flag {
	auto := []string{kauri.AutoSetting}
	return []protocol.Flag{
		{Name: "fanout", Usage: "Kauri: `number` of children of each node in the tree, or auto", Completions: auto},
		{Name: "stretch", Usage: "Kauri: `number` of blocks in flight at once, or auto", Completions: auto},
	}
}

// kauriProgressBound adds up the worst case of each stage that follows a heal.
func kauriProgressBound(p *plan.Plan, delay time.Duration) time.Duration {
	c, err := kauri.Configure(p)
	if err != nil {
		return 0 // Such a plan does not run.
	}
	// A faulty leader can keep its view until a command has waited too long, and one timer more.
	// A timeout may then have to be sent again, joined, answered and followed.
	view := (kauri.CensorshipTimeouts+1)*c.MaxTimeout + c.ViewTimeout + 4*delay
	// The view that the faults left open, the schedule, and a cycle, which holds a star with a correct leader.
	views := time.Duration(1 + len(c.Leaders) + c.Cycle())
	// A laggard may have to ask every faulty replica before each range.
	ranges := p.Duration.Std()/c.BlockInterval/time.Duration(c.FetchRange()) + 2
	return views*view + ranges*(time.Duration(c.Faults)*c.FetchRetry()+2*delay)
}

// kauriSlowestHop fits a star's first QC into the longest view timer.
func kauriSlowestHop(p *plan.Plan) time.Duration {
	// The timeouts, the new views, the proposal, the votes and the QC, with room for replicas that enter the view apart.
	const hops = 8
	c, err := kauri.Configure(p)
	if err != nil {
		return 0 // Such a plan does not run.
	}
	return (c.MaxTimeout - c.IdleInterval) / hops
}

// leaderAndInternalFirst puts the first leader first, and then the internal nodes of its tree.
// In half of a swarm's seeds it takes one internal node from each bin, so that no tree is sound.
func leaderAndInternalFirst(p *plan.Plan, chance *rand.Rand) []plan.ID {
	members := plan.FirstN(p.Members()).IDs()
	chance.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	c, err := kauri.Configure(p)
	if err != nil {
		return members
	}
	first := c.Shape(1)
	slices.SortStableFunc(members, func(a, b plan.ID) int { return first.Height(b) - first.Height(a) })
	if p.MayStall && chance.IntN(2) == 0 {
		for bin := range c.Bins() {
			tree := c.Shape(uint64(len(c.Leaders) + 1 + bin))
			at := slices.IndexFunc(members, func(id plan.ID) bool { return tree.Height(id) > 0 })
			members[bin], members[at] = members[at], members[bin]
		}
	}
	return members
}
