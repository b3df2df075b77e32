// Package kauriattack holds the Byzantine behaviours that understand Kauri's messages.
package kauriattack

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// All returns the attacks by name.
func All() map[plan.FaultKind]byzantine.Attack {
	return map[plan.FaultKind]byzantine.Attack{
		byzantine.Equivocate: Equivocate,
	}
}

// attacker is what every attack starts from.
type attacker struct {
	byzantine.Setup
	config *kauri.Config
	signer message.Signer
	// others are all members but the node itself.
	others plan.Set
}

func newAttacker(s byzantine.Setup) attacker {
	config, err := kauri.Configure(s.Plan)
	if err != nil {
		panic(fmt.Sprintf("the node inside the attack runs a plan that kauri refuses: %v", err))
	}
	return attacker{
		Setup: s, config: config, others: plan.FirstN(config.Members).Without(plan.SetOf(s.Self)),
		signer: message.Signer{Cluster: config.Cluster, Self: s.Self, Keys: s.Keys},
	}
}

// heard returns the message that the event brings from a replica, or nil.
func heard(in node.Event) message.Message {
	if in.Kind != node.Message || in.From.IsClient() {
		return nil
	}
	m, _ := message.Decode(in.Data) // A malformed message is nil.
	return m
}

// rewrite steps the inner node, and offers each of its messages to a replica to
// replace, which reports whether it has sent something else instead, or nothing.
func (a *attacker) rewrite(in node.Event, out *node.Effects, replace func(to plan.ID, m message.Message) bool) {
	a.Intercept(in, out, func(send record.Event) {
		if !send.Peer.IsClient() {
			if m, err := message.Decode(send.Data); err == nil && replace(send.Peer, m) {
				return
			}
		}
		out.List = append(out.List, send)
	})
}

func (a *attacker) forgeAll(to plan.Set, m message.Message, out *node.Effects) {
	data := m.Encode()
	for id := range to.All() {
		a.Forge(id, data, out)
	}
}

func (a *attacker) leads(view uint64) bool { return a.config.Shape(view).Leader == a.Self }

func (a *attacker) oneIn(n int) bool { return a.Rand.IntN(n) == 0 }

// some draws each of the other members with even odds.
func (a *attacker) some() plan.Set {
	var drawn plan.Set
	for id := range a.others.All() {
		if a.oneIn(2) {
			drawn.Add(id)
		}
	}
	return drawn
}

// elsewhere names a block of the same rank that does not exist.
func elsewhere(block message.Ref) message.Ref {
	block.Hash[0] ^= 1
	return block
}
