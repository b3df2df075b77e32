package builtin

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// varySCP scales the timers to the machine, so that a run of a few seconds has a
// few dozen slots. Some timeouts are shorter than a ballot needs, and some nodes
// slower than others, which brings rival values and ballots without any fault.
func varySCP(p *plan.Plan, chance *rand.Rand) {
	times := func(unit time.Duration, factors ...time.Duration) time.Duration {
		return max(time.Millisecond, (unit * factors[chance.IntN(len(factors))]).Truncate(time.Millisecond))
	}
	hop := p.Hop()
	// A slot costs the square of the cluster's size, so larger ones get fewer.
	interval := times(p.Duration.Std()*time.Duration(min(p.Members(), 12))/500, 3, 4, 6)
	timeout := times(hop/2, 1, 2, 4, 6, 10, 24)
	drawn := map[string]time.Duration{
		"slot_interval": interval, "idle_interval": times(interval, 1, 2, 4),
		"timeout": timeout, "timeout_step": times(hop, 1, 2, 4), "rebroadcast": max(times(hop, 10, 20), times(interval, 1, 2)),
		// The cap must outlast a ballot in containers too, where the machine's figures do not hold.
		"timeout_cap": max(3*timeout, time.Duration(p.Members())*3*hop, 400*time.Millisecond),
	}
	given := p.Settings
	p.Settings = plan.Settings{}
	for key, value := range drawn {
		p.Settings[key] = plan.Setting(value.String())
	}
	maps.Copy(p.Settings, given)
	if given["timeout"] != "" && given["timeout_cap"] == "" {
		delete(p.Settings, "timeout_cap")
	}
	if given["timeout"] == "" && given["timeout_cap"] == "" && chance.IntN(3) == 0 {
		for id := range p.Members() {
			setOnNode(&p.Nodes[id], "timeout", times(timeout, 1, 2, 3).String())
		}
	}
	if chance.IntN(5) == 0 {
		thinPeerGraph(p, chance)
	}
	if given["quality"] == "" && chance.IntN(3) == 0 {
		rateValidators(p, chance)
	}
	if chance.IntN(2) == 0 {
		lowerLimits(p, chance)
	}
}

// lowerLimits gives some of the node's sizes values that a short run reaches.
func lowerLimits(p *plan.Plan, chance *rand.Rand) {
	small := map[string][]int{
		"window": {2, 3, 4, 8}, "lease_slots": {0, 1, 2}, "helpers": {1, 2}, "values_remembered": {1, 2, 3},
		"early_bytes": {1, 100, 200}, "answer_bytes": {1, 500, 2000}, "proof_bytes": {1, 150, 400},
		"commands_per_client": {1, 1, 2}, "votes": {min(16*max(p.Members(), 4), 512)},
	}
	for _, key := range slices.Sorted(maps.Keys(small)) {
		value := small[key][chance.IntN(len(small[key]))]
		if chance.IntN(2) == 0 && p.Settings[key] == "" {
			p.Settings[key] = plan.Setting(strconv.Itoa(value))
		}
	}
}

// setOnNode copies, because the plans of a sweep may share their scenario's map.
func setOnNode(n *plan.Node, key, value string) {
	settings := plan.Settings{key: plan.Setting(value)}
	maps.Copy(settings, n.Settings)
	n.Settings = settings
}

// thinPeerGraph keeps a ring through all members, and some of the other edges.
func thinPeerGraph(p *plan.Plan, chance *rand.Rand) {
	if p.Members() < 4 || slices.ContainsFunc(p.Nodes, func(n plan.Node) bool { return len(n.Peers) > 0 }) {
		return
	}
	ring := chance.Perm(p.Members())
	percent := 20 + chance.IntN(70)
	for i, a := range ring {
		for j, b := range ring[:i] {
			if j == i-1 || i-j == len(ring)-1 || chance.IntN(100) < percent {
				p.Nodes[a].Peers = append(p.Nodes[a].Peers, p.Nodes[b].Name)
			}
		}
	}
}

// rateValidators elects leaders by quality. One validator may be low, but only where
// all share a quorum set: elsewhere votes might have to pass through it, and it never leads.
func rateValidators(p *plan.Plan, chance *rand.Rand) {
	members := p.Nodes[:p.Members()]
	if len(members) < 4 || slices.ContainsFunc(members, func(n plan.Node) bool { return n.Quorum != nil || n.Settings["quality"] != "" }) {
		return
	}
	low := chance.IntN(len(members) + 1)
	medium := chance.IntN(2 * len(members))
	for i := range members {
		quality := "high"
		switch i {
		case low:
			quality = "low"
		case medium:
			quality = "medium"
		}
		setOnNode(&members[i], "quality", quality)
	}
}
