package scp

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds how a node that is stuck or behind asks for statements, and how
// its peers answer. Answers are ordinary statements, which it judges as ever.

// MostBackoff is how many times longer the wait between rebroadcasts can grow.
const MostBackoff = 4

const (
	mostHelpers = 3
	// stallsUntilFlood gives the neighbours their chance before the whole graph is asked.
	stallsUntilFlood = 2
	// fullAnswerBytes ends an answer early, at the end of a slot.
	fullAnswerBytes = 256 << 10
)

// plea is a request that is yet to be sent.
type plea struct {
	count uint64
	// helper is a peer known to be ahead. Without one, helpers are drawn by lot.
	helper plan.Set
	// repeat sends the node's own statements along.
	repeat bool
	flood  bool
}

// flood is the last request of an asker that the node passed on.
type flood struct {
	slot uint64
	at   time.Duration
}

// onStall fires while a slot stays open, since statements may have been lost.
func (n *replica) onStall() {
	g := &n.gossip
	g.ticks++
	g.stalls++
	n.out.Point(PointRebroadcast, n.slot.index)
	// The cause may be overload, which steady repeats would feed.
	n.out.SetTimer(stallTimer, min(time.Duration(g.stalls), MostBackoff)*n.settings.Rebroadcast)
	// One slot is enough: an answer from far ahead leads to catchUpWith.
	g.due = &plea{count: 1, repeat: true, flood: g.stalls >= stallsUntilFlood}
}

// catchUpWith asks for the next window if a message's author is well ahead, once for each slot.
func (n *replica) catchUpWith(from plan.ID, m *statement.Message) {
	g := &n.gossip
	if m.Head <= n.slot.index+1 || g.askedAt == n.slot.index {
		return
	}
	g.askedAt = n.slot.index
	n.out.Point(PointSlotCatchUp, n.slot.index)
	g.due = &plea{count: Window, helper: plan.SetOf(from), flood: len(m.Route) > 0}
}

func (n *replica) ask(p *plea) {
	g := &n.gossip
	unheard := g.unheard()
	r := &statement.Request{
		Slot: n.slot.index, Count: p.count, Helpers: p.helper,
		Wanted: n.trust.nodes.Without(plan.SetOf(n.env.Self)), Unheard: unheard.Intersect(n.trust.nodes),
	}
	// A neighbour that is stuck too repeats itself, so a helper need not.
	if r.Lacking = r.Wanted; g.stalls > 0 {
		r.Lacking = r.Wanted.Without(g.neighbours.Without(unheard))
	}
	if r.Helpers == nil {
		r.Helpers = n.drawHelpers(unheard)
	}
	to := r.Wanted.Union(r.Helpers).Union(g.audience).Intersect(g.neighbours)
	if p.flood && !r.Wanted.Within(g.neighbours) {
		r.Trail, r.Count, to = []plan.ID{n.env.Self}, Window, g.neighbours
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
	return plan.SetOf(pool[:min(len(pool), mostHelpers)]...)
}

func (n *replica) onRequest(from plan.ID, m statement.Message) {
	r, self := m.Request, n.env.Self
	if !n.gossip.neighbours.Has(from) {
		return
	}
	direct := len(r.Trail) <= 1
	if first := len(r.Trail) > 0 && n.spread(from, m); !first && !direct {
		return
	}
	answer := statement.Message{Head: n.slot.index}
	if direct {
		n.heed(from, r)
	} else {
		answer.Route = slices.Clone(r.Trail)
		slices.Reverse(answer.Route)
	}
	switch {
	case direct && r.Helpers.Has(self):
		answer.Statements = n.statementsFor(r, true)
	// A neighbour on the same slot hears the node's own rebroadcast.
	case r.Wanted.Has(self) && (!direct || r.Slot < n.slot.index):
		answer.Statements = n.statementsFor(r, false)
	}
	if len(answer.Statements) > 0 {
		n.out.Send(from, answer.Encode())
	}
}

// spread passes a flooded request on, unless it has just done so, and reports whether it did.
func (n *replica) spread(from plan.ID, m statement.Message) bool {
	g, onward := &n.gossip, *m.Request
	asker := onward.Trail[0]
	last, seen := g.floods[asker]
	repeated := seen && onward.Slot <= last.slot && (n.now-last.at).Abs() < n.settings.Rebroadcast/2
	if repeated || onward.Trail[len(onward.Trail)-1] != from || slices.Contains(onward.Trail, n.env.Self) {
		return false
	}
	g.floods[asker] = flood{slot: onward.Slot, at: n.now}
	to := g.neighbours.Without(plan.SetOf(onward.Trail...))
	onward.Trail = append(slices.Clone(onward.Trail), n.env.Self)
	n.out.Multicast(to, statement.Message{Head: n.slot.index, Request: &onward}.Encode())
	return true
}

// statementsFor gathers the node's statements on the slots asked for, from disk
// and then from the current slot, with or without those of its peers.
func (n *replica) statementsFor(r *statement.Request, withPeers bool) statement.Bundle {
	var answer statement.Bundle
	for i := range min(r.Count, Window) {
		switch index := r.Slot + i; {
		case index > n.slot.index || len(answer) >= fullAnswerBytes:
			return answer
		case index < n.slot.index:
			proof := statement.Bundle(n.store.Proof(index))
			if own := new(statement.Envelope); !withPeers && proof.Next(own) {
				proof = own.Raw
			}
			answer = append(answer, proof...)
		case withPeers:
			for _, board := range n.slot.boards() {
				for id, seat := range board.seats {
					if r.Lacking.Has(plan.ID(id)) && len(answer) < largestStatement {
						answer = append(answer, seat.signed...)
					}
				}
			}
		default:
			answer = append(answer, n.ownStatements()...)
		}
	}
	return answer
}
