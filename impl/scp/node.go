// Package scp is a node of the Stellar Consensus Protocol, as a step function
// that drives the replicated store. docs/scp.md states the rules it follows.
//
// It is no part of the Go API.
package scp

import (
	"fmt"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/store"
)

const (
	paceTimer       node.Timer = statement.PaceTimer
	nominationTimer node.Timer = statement.NominationTimer
	ballotTimer     node.Timer = statement.BallotTimer
	stallTimer      node.Timer = statement.StallTimer
)

// replica is one node. It votes on one slot at a time, the one after its log.
type replica struct {
	env      node.Env
	net      *network
	settings *settings
	store    *store.Store

	// now and out belong to the step that is running.
	now time.Duration
	out *node.Effects

	// configured is the quorum set for slots on which the node has not yet spoken.
	configured *quorumSet
	voter      voter
	eligible   []eligibleNode
	trust      trust

	// last is the value of the previous slot.
	last     value
	lastHash record.Hash
	slots
	// intervalPassed says that the least interval since the previous slot has passed.
	intervalPassed bool
	knownValid     []value
	nomination     nomination
	ballots        ballots
	gossip         gossip

	// boundaries and encoding are scratch space.
	boundaries []counter
	encoding   []byte
}

// Step implements node.Node.
func (n *replica) Step(in node.Event, out *node.Effects) {
	n.now = in.Now
	n.out = out
	switch {
	case in.Kind == node.Start:
		n.start()
	case in.Kind == node.Message && in.From.IsClient():
		if n.store.Request(in, out) {
			n.nominateIfDue()
		}
	case in.Kind == node.Message:
		n.onMessage(in.From, in.Data)
	case in.Kind == node.Timeout:
		n.onTimeout(in.Timer)
	case in.Kind == node.Configure:
		n.configure(in.Data)
	}
	n.closeDecidedSlots()
	n.publishNew()
	n.flush()
}

func (n *replica) start() {
	words := len(plan.FirstN(n.net.members()))
	n.voter = voter{self: n.env.Self, backers: make(plan.Set, words), accepters: make(plan.Set, words)}
	n.window = make([]*slot, n.settings.window)
	n.trust = newTrust(n.net)
	n.gossip = newGossip(n.net, n.env.Self)
	if n.recoverFromDisk() {
		// Peers cannot know what the node missed while it was down.
		n.gossip.due = &pendingRequest{repeat: true, count: 1}
	}
}

func (n *replica) onTimeout(timer node.Timer) {
	switch timer {
	case paceTimer:
		n.onPaceTimeout()
	case nominationTimer:
		n.onNominationTimeout()
	case ballotTimer:
		n.onBallotTimeout()
	case stallTimer:
		n.onStall()
	}
}

// configure takes a new quorum set. It applies at once only if the node has said
// nothing on the slot, so that all its statements on one slot claim one set.
func (n *replica) configure(text []byte) {
	set, err := n.parseOwnSet(text)
	if err != nil {
		n.out.Logf("configuration refused: %v", err)
		return
	}
	n.configured = set
	n.out.Write(quorumKey, set.encoded)
	if !n.hasPublished() {
		n.stopTimers()
		n.openSlot(set)
	}
}

func (n *replica) parseOwnSet(text []byte) (*quorumSet, error) {
	var named plan.QuorumSet
	if err := named.UnmarshalText(text); err != nil {
		return nil, err
	}
	set, err := configuredQuorumSet(n.env.Plan, named)
	if err != nil {
		return nil, err
	}
	return set, n.net.checkOwnSet(n.env.Self, set)
}

func (n *replica) String() string {
	if n.slot == nil {
		return "not started"
	}
	p := n.env.Plan
	m := &n.nomination
	lines := []string{
		fmt.Sprintf("slot %d, trusting %v", n.slot.index, sorted(n.voter.quorum.Set).Named(p)),
		fmt.Sprintf("round %d, leaders %v, X=%v Y=%v Z=%v", m.round, p.Names(m.leaders), m.own.Votes, m.own.Accepted, m.candidates),
		n.ballots.String(),
	}
	for _, table := range n.slot.tables() {
		for _, group := range table.groups {
			if group.encoded != nil {
				lines = append(lines, fmt.Sprintf("from %s: %v", strings.Join(p.Names(group.senders), ","), group.Body))
			}
		}
	}
	return strings.Join(append(lines, n.store.String()), "\n")
}
