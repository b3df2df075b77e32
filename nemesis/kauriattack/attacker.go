// Package kauriattack holds the Byzantine behaviours that understand Kauri's messages.
// Each also acts on a timer, so that it bites in whatever seat its node has.
//
// It is no part of the Go API.
package kauriattack

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/byzantine"
)

const (
	staleQCKind  plan.FaultKind = "stale-qc"
	rogueKeyKind plan.FaultKind = "rogue-key"
)

// All returns the attacks by name.
func All() map[plan.FaultKind]byzantine.Attack {
	return map[plan.FaultKind]byzantine.Attack{
		byzantine.Equivocate: equivocate,
		"mutate":             mutate,
		"drop-votes":         dropVotes,
		"repeat-votes":       repeatVotes,
		"garble-votes":       garbleVotes,
		"forge-qc":           forgeQC,
		staleQCKind:          staleQC,
		"censor":             censor,
		rogueKeyKind:         rogueKey,
	}
}

// tactic is what sets one attack apart. Hear and say may be nil.
type tactic struct {
	// hear gets each message from a replica before the inner node, and reports whether to keep it from that node.
	hear func(from plan.ID, m message.Message) (swallow bool)
	// say gets each message of the inner node's to a replica, and reports whether to withhold it.
	say func(to plan.ID, m message.Message) (withhold bool)
	// tick runs at the start, and then twice in each view timeout.
	tick func()
}

// attacker is what every attack starts from.
type attacker struct {
	byzantine.Setup
	config *kauri.Config
	signer message.Signer
	// others are all members but the node itself.
	others plan.Set
	// restraint makes it take one chance in so many, so that some runs get further between its blows.
	restraint int

	// ration is how many more forgeries it may send before the next tick. Without
	// one, two attackers could answer each other's with ever more.
	ration int
	// out belongs to the running step.
	out *node.Effects
	// recent holds the latest proposed blocks, oldest first, and is never empty.
	recent []*message.Block
	// request is the latest command of any client.
	request []byte
}

func newAttacker(s byzantine.Setup) *attacker {
	config, err := kauri.Configure(s.Plan)
	if err != nil {
		panic(fmt.Sprintf("the node inside the attack runs a plan that kauri refuses: %v", err))
	}
	return &attacker{
		Setup: s, config: config, others: plan.FirstN(config.Members).Without(plan.SetOf(s.Self)),
		signer:    message.Signer{Cluster: config.Cluster, Self: s.Self, Keys: s.Keys},
		restraint: 1 << s.Rand.IntN(4),
		recent:    []*message.Block{{Ref: message.Ref{Rank: message.Rank{View: 1, Height: 1}}}},
	}
}

func (a *attacker) play(t tactic) byzantine.Step {
	// A multicast is decoded once.
	var said []byte
	var decoded message.Message
	filter := func(send record.Event) {
		// Another attack's forgery passes, or that attack would leave no evidence.
		if send.Fault == 0 && !send.Peer.IsClient() {
			if !slices.Equal(said, send.Data) {
				said, decoded = send.Data, a.observe(send.Data)
			}
			if decoded != nil && t.say != nil && t.say(send.Peer, decoded) {
				return
			}
		}
		a.out.List = append(a.out.List, send)
	}
	return func(in node.Event, out *node.Effects) {
		a.out = out
		_, ownTimer := a.Owns(in.Timer)
		switch {
		case ownTimer || in.Fault == a.ID:
			const forgeriesPerBlockAndPeer = 4
			period := a.config.ViewTimeout / 2
			a.ration = forgeriesPerBlockAndPeer * a.config.Members * int(1+period/a.config.BlockInterval)
			out.SetTimer(a.Timer(0), period)
			t.tick()
			return
		case in.Kind != node.Message:
		case in.From.IsClient():
			a.request = in.Data
		default:
			if m := a.observe(in.Data); m != nil && t.hear != nil && t.hear(in.From, m) {
				return
			}
		}
		a.Intercept(in, out, filter)
	}
}

// observe returns nil for a malformed message.
func (a *attacker) observe(data []byte) message.Message {
	m, _ := message.Decode(data)
	if p, isProposal := m.(message.Proposal); isProposal && p.Block.View > 0 && p.Block.Hash != a.latest().Hash {
		// Enough to reach back past the lock and the last commit.
		if len(a.recent) > 3*a.config.Stretch+2 {
			a.recent = slices.Delete(a.recent, 0, 1)
		}
		a.recent = append(a.recent, p.Block)
	}
	return m
}

func (a *attacker) latest() *message.Block { return a.recent[len(a.recent)-1] }

func (a *attacker) anyRecent() *message.Block { return a.recent[a.Rand.IntN(len(a.recent))] }

func (a *attacker) forge(to plan.Set, m message.Message) {
	if a.ration <= 0 {
		return
	}
	a.ration -= to.Len()
	data := m.Encode()
	for id := range to.All() {
		a.Forge(id, data, a.out)
	}
}

func (a *attacker) leads(view uint64) bool { return view > 0 && a.config.Shape(view).Leader == a.Self }

// upward returns the node's parent in a view, or for the root its children.
func (a *attacker) upward(view uint64) plan.Set {
	shape := a.config.Shape(max(view, 1))
	if shape.Leader == a.Self {
		return shape.Children(a.Self)
	}
	return plan.SetOf(shape.Parent(a.Self))
}

// bystanders returns the node's way up in the latest view and one member more, in case a fault bars that way.
func (a *attacker) bystanders() plan.Set {
	drawn := plan.SetOf(plan.ID(a.Rand.IntN(a.config.Members)))
	return a.upward(a.latest().View).Union(drawn.Intersect(a.others))
}

// merge adds votes to a sum for the same block, unless that would count a signer twice.
func (a *attacker) merge(sum *message.QC, votes message.Votes) {
	if votes.Block != sum.Block || votes.Signers.Shared(sum.Signers) > 0 {
		return
	}
	if signature, ok := a.Keys.Add(sum.Signature, votes.Signature); ok {
		sum.Aggregate = message.Aggregate{Signers: sum.Signers.Union(votes.Signers), Signature: signature}
	}
}

func (a *attacker) oneIn(n int) bool { return a.Rand.IntN(n) == 0 }

func (a *attacker) strikes() bool { return a.oneIn(a.restraint) }

// elsewhere names a block of the same rank that does not exist.
func elsewhere(block message.Ref) message.Ref {
	block.Hash[0] ^= 1
	return block
}
