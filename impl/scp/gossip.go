package scp

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// A neighbour is unheard once two whole waits between rebroadcasts pass without a message from it.
const ticksUntilUnheard = 3

// gossip is how statements reach the nodes that need them.
type gossip struct {
	neighbours plan.Set
	// subscribers holds the neighbours that are known to trust the node. Sending to
	// them alone keeps a crowd of watchers from costing its square.
	subscribers plan.Set
	// remote holds the members whom some neighbour cannot hear directly. It is empty in a full mesh.
	remote plan.Set
	leases []lease
	// targets is the memory of relayTargets.
	targets plan.Set

	// outbox holds the node's new statements, and due its request, until the step ends.
	outbox statement.Outbox
	due    *pendingRequest

	// ticks counts the firings of the stall timer, and stalls those in this slot.
	ticks, stalls uint32
	// heardAt holds the tick of each member's last message.
	heardAt []uint32
	// askedAt is the slot from which the node last asked for a whole window.
	askedAt uint64
	floods  map[plan.ID]flood
	// passed holds each sender's newest statements that were relayed and not kept.
	passed map[passedKey]passedStatement
}

type passedKey struct {
	sender   plan.ID
	isBallot bool
}

type passedStatement struct {
	slot uint64
	body *statement.Body
}

// lease is a promise to pass on to a peer what it cannot hear for itself. It ends some slots after the peer last asked.
type lease struct {
	peer      plan.ID
	unheard   plan.Set
	untilSlot uint64
}

func newGossip(net *network, self plan.ID) gossip {
	g := gossip{
		neighbours: net.neighbours[self], subscribers: net.subscribers[self].Clone(),
		heardAt: make([]uint32, net.members()), floods: map[plan.ID]flood{}, passed: map[passedKey]passedStatement{},
	}
	for id := range plan.ID(net.members()) {
		others := g.neighbours.Without(net.neighbours[id])
		if !others.Within(plan.SetOf(id)) {
			g.remote.Add(id)
		}
	}
	return g
}

// announce signs a statement of the node's on the current slot, which leaves when the step ends.
func (n *replica) announce(body *statement.Body) statement.Bundle {
	n.encoding = body.Append(n.encoding[:0])
	unsigned := statement.Envelope{Sender: n.env.Self, Slot: n.slot.index, Quorum: n.voter.quorum.encoded, Body: n.encoding}
	return n.gossip.outbox.Sign(&unsigned, n.env.Keys)
}

// flush sends the step's statements, and then its request.
func (n *replica) flush() {
	g := &n.gossip
	if !g.outbox.IsEmpty() {
		n.out.Multicast(g.subscribers, g.outbox.Take(n.slot.index))
	}
	if g.due != nil {
		n.ask(g.due)
		g.due = nil
	}
}

// relayTargets returns the neighbours who would not otherwise hear a statement of
// origin's that came by way of from. It returns nil if there are none. The set lasts until the next call.
func (n *replica) relayTargets(origin, from plan.ID) plan.Set {
	g := &n.gossip
	targets := g.targets[:0]
	if g.remote.Has(origin) {
		targets = append(targets, g.neighbours...)
		removeAll(targets, n.net.neighbours[origin])
		removeAll(targets, n.net.neighbours[from])
	} else if len(g.leases) == 0 {
		return nil
	}
	for i := range g.leases {
		l := &g.leases[i]
		if n.slot.index <= l.untilSlot && (l.unheard.Has(origin) || l.unheard.Has(from)) {
			targets.Add(l.peer)
		}
	}
	g.targets = targets
	targets.Remove(origin)
	targets.Remove(from)
	if targets.Len() == 0 {
		return nil
	}
	return targets
}

func removeAll(from, nodes plan.Set) {
	for i := range min(len(from), len(nodes)) {
		from[i] &^= nodes[i]
	}
}

// noteRequest notes what a neighbour's own request says about whom it wants to hear.
func (n *replica) noteRequest(peer plan.ID, r *statement.Request) {
	g := &n.gossip
	if r.Wanted.Has(n.env.Self) {
		g.subscribers.Add(peer)
	}
	g.leases = slices.DeleteFunc(g.leases, func(l lease) bool { return l.peer == peer || l.untilSlot < n.slot.index })
	if r.Helpers.Has(n.env.Self) && r.Unheard.Len() > 0 {
		g.leases = append(g.leases, lease{peer: peer, unheard: r.Unheard, untilSlot: n.slot.index + n.settings.leaseSlots})
	}
}

// unheard returns the neighbours that have fallen silent.
func (g *gossip) unheard() plan.Set {
	var quiet plan.Set
	for id := range g.neighbours.All() {
		if g.ticks-g.heardAt[id] >= ticksUntilUnheard {
			quiet.Add(id)
		}
	}
	return quiet
}

// forward passes a routed message to its next hop.
func (n *replica) forward(m statement.Message) {
	m.Route = m.Route[1:]
	if n.gossip.neighbours.Has(m.Route[0]) {
		n.out.Send(m.Route[0], m.Encode())
	}
}
