package scp

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds how a node that is stuck or behind asks for statements.

// MostBackoff is how many times longer the wait between rebroadcasts can grow.
const MostBackoff = 4

// stallsUntilFlood gives the neighbours their chance before the whole graph is asked.
const stallsUntilFlood = 2

// pendingRequest is a request that is yet to be sent.
type pendingRequest struct {
	count uint64
	// helper is a peer known to be ahead. Without one, helpers are drawn by lot.
	helper plan.Set
	// repeat sends the node's own statements along.
	repeat bool
	flood  bool
}

// onStall fires while a slot stays open, since statements may have been lost.
func (n *replica) onStall() {
	g := &n.gossip
	g.ticks++
	g.stalls++
	n.out.Point(pointRebroadcast, n.slot.index)
	// The cause may be overload, which steady repeats would feed.
	n.out.SetTimer(stallTimer, min(time.Duration(g.stalls), MostBackoff)*n.settings.Rebroadcast)
	// One slot is enough: an answer from far ahead leads to catchUpWith.
	g.due = &pendingRequest{count: 1, repeat: true, flood: g.stalls >= stallsUntilFlood}
}

// catchUpWith asks for the next window if a message's author is well ahead, once for each slot.
func (n *replica) catchUpWith(from plan.ID, m *statement.Message) {
	g := &n.gossip
	if m.Head <= n.slot.index+1 || g.askedAt == n.slot.index {
		return
	}
	g.askedAt = n.slot.index
	n.out.Point(pointSlotCatchUp, n.slot.index)
	g.due = &pendingRequest{count: n.settings.window, helper: plan.SetOf(from), flood: len(m.Route) > 0}
}

func (n *replica) ask(p *pendingRequest) {
	g := &n.gossip
	unheard := g.unheard()
	r := &statement.Request{
		Slot: n.slot.index, Count: p.count, Helpers: p.helper,
		Wanted: n.trust.nodes.Without(plan.SetOf(n.env.Self)), Unheard: unheard.Intersect(n.trust.nodes),
	}
	// A neighbour that is stuck too repeats itself, so a helper need not.
	r.Lacking = r.Wanted
	if g.stalls > 0 {
		r.Lacking = r.Wanted.Without(g.neighbours.Without(unheard))
	}
	if r.Helpers == nil {
		r.Helpers = n.drawHelpers(unheard)
	}
	to := r.Wanted.Union(r.Helpers).Union(g.subscribers).Intersect(g.neighbours)
	if p.flood && !r.Wanted.Within(g.neighbours) {
		r.Trail = []plan.ID{n.env.Self}
		r.Count = n.settings.window
		to = g.neighbours
	}
	m := statement.Message{Head: n.slot.index, Request: r}
	if p.repeat {
		m.Statements = n.ownStatements()
	}
	n.out.Multicast(to, m.Encode())
}

// drawHelpers picks a few neighbours, among those lately heard if there are any.
// Were all to answer in full, a stall would cost the cube of the network's size.
func (n *replica) drawHelpers(unheard plan.Set) plan.Set {
	pool := n.gossip.neighbours.Without(unheard).IDs()
	if len(pool) == 0 {
		pool = unheard.IDs()
	}
	n.env.Rand.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	return plan.SetOf(pool[:min(len(pool), n.settings.helpers)]...)
}
