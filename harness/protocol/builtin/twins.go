package builtin

import (
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

// setUpKauriTwins gives each leader one block. Half of the scenarios use a tree, in
// which a twin is leader, internal node or leaf by its distance from the leader.
func setUpKauriTwins(p *plan.Plan, leaders []string, chance *rand.Rand) time.Duration {
	p.Settings = maps.Collect(maps.All(p.Settings))
	d := kauriDraw{Rand: chance, plan: p}
	others := max(1, p.Members()-1)
	d.number("fanout", d.oneOf(min(2, others), others))
	d.text("leaders", strings.Join(leaders, " "))
	d.text("round", kauri.RoundByView)
	d.number("blocks_per_view", 1)
	if p.Settings[sig.CertificatesKey] == sig.ListCertificates {
		d.text(message.ProposalsKey, message.VoteProposals)
	}
	levels, err := kauriLevels(p)
	if err != nil {
		return p.Hop() // Complete reports it.
	}
	hop := p.Hop()
	// After the last round a star outlasts its timer, so the recovery wastes no view.
	// A tree has just the time to certify its block, so the recovery reaches the stars.
	pace := 3 * hop
	slack := 2 * hop
	if levels > 1 {
		pace = 5 * hop / 2
		slack = hop / 2
	}
	interval := d.duration("block_interval", pace)
	idle := d.duration("idle_interval", interval+slack)
	wait := d.duration("child_wait", 2*hop)
	timeout := d.duration("view_timeout", idle+levels*wait)
	d.duration("max_timeout", timeout)
	// The heal may follow the last round's votes, however many rounds before it fail.
	rounds := time.Duration(len(leaders))
	failed := timeout + hop
	last := interval + 2*levels*hop
	return (((rounds-1)*failed + last) / rounds).Round(hop / 4)
}

// kauriLevels returns the height of the plan's tree, as a factor for timers. It leaves out
// the timers that the plan sets, which need not fit the defaults that Twins replaces.
func kauriLevels(p *plan.Plan) (time.Duration, error) {
	untimed := *p
	untimed.Settings = maps.Clone(p.Settings)
	delete(untimed.Settings, "view_timeout")
	delete(untimed.Settings, "max_timeout")
	c, err := kauri.Configure(&untimed)
	if err != nil {
		return 0, err
	}
	return time.Duration(c.Levels()), nil
}

// setUpSCPTwins makes a round one slot. Its leaders come from the protocol's own
// lottery, which the values of each seed make fall differently.
func setUpSCPTwins(p *plan.Plan, _ []string, _ *rand.Rand) time.Duration {
	given := p.Settings
	slot := 20 * p.Hop()
	p.Settings = plan.Settings{}
	for key, value := range map[string]time.Duration{
		"slot_interval": slot / 2, "idle_interval": slot / 2, "timeout": slot / 4, "timeout_step": slot / 4, "rebroadcast": 2 * slot,
	} {
		p.Settings[key] = plan.Setting(max(value, time.Millisecond).String())
	}
	maps.Copy(p.Settings, given)
	return slot
}
