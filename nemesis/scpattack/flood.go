package scpattack

import (
	"slices"

	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// floodNominees offers each victim valid values that nobody else is offered, and another for
// each vote that the victim casts. It takes no other part in the protocol.
func floodNominees(s byzantine.Setup) byzantine.Step {
	const spare = 2
	l := newListener(s)
	members := uint64(s.Plan.Members())
	l.respond = func(slot *heardSlot, out *node.Effects) {
		for to := range l.victims.All() {
			offered := slot.told[to].nomination.Votes
			wanted := len(slot.heard[to].nomination.Votes) + spare
			if len(offered) >= wanted {
				continue
			}
			offered = slices.Clip(offered)
			for len(offered) < wanted {
				serial := (uint64(len(offered))*members+uint64(s.Self))*members + uint64(to)
				offered = append(offered, statement.NewValue(slot.millis+serial, nil))
			}
			l.tell(slot, to, statement.Body{Votes: offered}, out)
		}
	}
	return l.step
}
