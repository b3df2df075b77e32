// Package kauriattack holds the Byzantine behaviours that understand Kauri's messages.
// Each also acts on a timer, so that it takes effect wherever its node is in the tree.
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
	rivalsKind   plan.FaultKind = "rival-branches"
)

// All returns the attacks by name.
func All() map[plan.FaultKind]byzantine.Attack {
	return map[plan.FaultKind]byzantine.Attack{
		byzantine.Equivocate: equivocate,
		"drop-votes":         dropVotes,
		"repeat-votes":       repeatVotes,
		"garble-votes":       garbleVotes,
		"misplace-votes":     misplaceVotes,
		"forge-qc":           forgeQC,
		staleQCKind:          staleQC,
		"censor":             censor,
		rogueKeyKind:         rogueKey,
		rivalsKind:           rivalBranches,
		"forge-chain":        forgeChain,
		"usurp":              usurp,
	}
}

const (
	tickTimer node.Timer = iota
	alarmTimer
)

// strategy is what sets one attack apart. All but tick may be nil.
type strategy struct {
	// onReceive gets each message from a replica before the inner node, and reports whether to keep it from that node.
	onReceive func(from plan.ID, m message.Message) (withhold bool)
	// onSend gets each message of the inner node's to a replica, and reports whether to withhold it.
	onSend func(to plan.ID, m message.Message) (withhold bool)
	// tick runs at the start, and then twice in each view timeout.
	tick func()
	// onAlarm runs when the attack's alarmTimer fires.
	onAlarm func()
}

// attacker is what every attack starts from.
type attacker struct {
	byzantine.Setup
	config *kauri.Config
	signer message.Signer
	// others are all members but the node itself.
	others plan.Set
	// odds makes it take one chance in so many, so that some runs get further between its attacks.
	odds int

	// budget is how many more forgeries it may send before the next tick. Without
	// one, two attackers could answer each other's with ever more.
	budget int
	// out belongs to the running step.
	out *node.Effects
	// recent holds the latest proposed blocks, oldest first, and is never empty.
	recent []*message.Block
	// requests holds the latest commands of clients, oldest first.
	requests [][]byte
}

func newAttacker(s byzantine.Setup) *attacker {
	config, err := kauri.Configure(s.Plan)
	if err != nil {
		panic(fmt.Sprintf("the node inside the attack runs a plan that kauri refuses: %v", err))
	}
	return &attacker{
		Setup: s, config: config, others: plan.FirstN(config.Members).Without(plan.SetOf(s.Self)),
		signer: message.Signer{Cluster: config.Cluster, Self: s.Self, Keys: s.Keys},
		odds:   1 << s.Rand.IntN(4),
		recent: []*message.Block{{Ref: message.Ref{Rank: message.Rank{View: 1, Height: 1}}}},
	}
}

func (a *attacker) run(t strategy) byzantine.Step {
	// A multicast is decoded once.
	var said []byte
	var decoded message.Message
	filter := func(send record.Event) {
		// Another attack's forgery passes, or that attack would leave no evidence.
		if send.Fault == 0 && !send.Peer.IsClient() {
			if !slices.Equal(said, send.Data) {
				said = send.Data
				decoded = a.observe(send.Data)
			}
			if decoded != nil && t.onSend != nil && t.onSend(send.Peer, decoded) {
				return
			}
		}
		a.out.List = append(a.out.List, send)
	}
	return func(in node.Event, out *node.Effects) {
		a.out = out
		timer, ownTimer := a.Owns(in.Timer)
		switch {
		case ownTimer && timer == alarmTimer:
			t.onAlarm()
			return
		case ownTimer || in.Fault == a.ID:
			const forgeriesPerBlockAndPeer = 4
			period := a.config.ViewTimeout / 2
			a.budget = forgeriesPerBlockAndPeer * a.config.Members * int(1+period/a.config.BlockInterval)
			out.SetTimer(a.Timer(tickTimer), period)
			t.tick()
			return
		case in.Kind != node.Message:
		case in.From.IsClient():
			const mostRequests = 16
			a.requests = keepLast(append(a.requests, in.Data), mostRequests)
		default:
			m := a.observe(in.Data)
			if m != nil && t.onReceive != nil && t.onReceive(in.From, m) {
				return
			}
		}
		a.Intercept(in, out, filter)
	}
}

// observe returns nil for a malformed message.
func (a *attacker) observe(data []byte) message.Message {
	m, _ := message.Decode(data)
	p, isProposal := m.(message.Proposal)
	if isProposal && p.Block.View > 0 && p.Block.Hash != a.latest().Hash {
		// Enough to reach back past the lock and the last commit.
		a.recent = keepLast(append(a.recent, p.Block), 3*a.config.Stretch+3)
	}
	return m
}

func (a *attacker) latest() *message.Block { return a.recent[len(a.recent)-1] }

func (a *attacker) anyRecent() *message.Block { return oneOf(a, a.recent...) }

func (a *attacker) forge(to plan.Set, m message.Message) {
	if a.budget <= 0 {
		return
	}
	a.budget -= to.Len()
	data := m.Encode()
	for id := range to.All() {
		a.Forge(id, data, a.out)
	}
}

// shape takes the view 0, which a forged message may name, for the first.
func (a *attacker) shape(view uint64) kauri.Shape { return a.config.Shape(max(view, 1)) }

func (a *attacker) leads(view uint64) bool { return view > 0 && a.config.Shape(view).Leader == a.Self }

// upward returns the node's parent in a view, or for the root its children.
func (a *attacker) upward(view uint64) plan.Set {
	shape := a.shape(view)
	if shape.Leader == a.Self {
		return shape.Children(a.Self)
	}
	return plan.SetOf(shape.Parent(a.Self))
}

// upwardAndOne returns the node's way up in the latest view and one member more, in case a fault cuts that link.
func (a *attacker) upwardAndOne() plan.Set {
	drawn := plan.SetOf(plan.ID(a.Rand.IntN(a.config.Members)))
	return a.upward(a.latest().View).Union(drawn.Intersect(a.others))
}

// voteForLatest sends the node's vote up the tree, and to a member that may not be its parent.
func (a *attacker) voteForLatest() { a.forge(a.upwardAndOne(), a.signer.Vote(a.latest().Ref)) }

// merge adds votes to a sum for the same block.
func (a *attacker) merge(sum *message.QC, votes message.Votes) {
	if votes.Block == sum.Block {
		a.add(&sum.Aggregate, votes.Aggregate)
	}
}

// add reports false, and leaves the sum alone, if the part is malformed or would count a signer twice.
func (a *attacker) add(sum *message.Aggregate, part message.Aggregate) bool {
	if part.Signers.Shared(sum.Signers) > 0 {
		return false
	}
	signature, ok := a.Keys.Add(sum.Signature, part.Signature)
	if ok {
		*sum = message.Aggregate{Signers: sum.Signers.Union(part.Signers), Signature: signature}
	}
	return ok
}

func (a *attacker) oneIn(n int) bool { return a.Rand.IntN(n) == 0 }

func oneOf[T any](a *attacker, values ...T) T { return values[a.Rand.IntN(len(values))] }

func keepLast[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }

func (a *attacker) actsNow() bool { return a.oneIn(a.odds) }

// withWrongHash names a block of the same rank that does not exist.
func withWrongHash(block message.Ref) message.Ref {
	block.Hash[0] ^= 1
	return block
}
