package scpcheck

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds what a node must send, and that it sends nothing of its own ahead of its disk.

type delivery struct {
	// listeners holds the neighbours that are to get each of the node's statements.
	listeners plan.Set
	// written and synced count the writes of this life.
	written, synced int
	owed            []owedMessage
	// askedOn is the last slot on which the node heard from a peer that is well ahead.
	askedOn uint64
}

// owedMessage is a message that must leave once the writes of its step are synced.
type owedMessage struct {
	cause string
	to    plan.Set
	// It holds the statement, or else the node's EXTERNALIZE on the slot, or else a request for so many slots.
	statement   *signed
	slot, count uint64
	// writes is how many must be synced first. It is -1 until its step ends.
	writes int
	// isWrite says that the statement is one of those writes.
	isWrite bool
}

func (n *follower) owe(m owedMessage, to plan.Set) {
	if len(n.owed) < cap(n.owed) {
		m.to = n.owed[:len(n.owed)+1][len(n.owed)].to[:0]
	}
	m.to = append(m.to, to...)
	if !m.isWrite {
		m.writes = -1
	}
	n.owed = append(n.owed, m)
}

func (n *follower) oweAnnouncement(s *signed) {
	n.owe(owedMessage{cause: "statement", statement: s, writes: n.written, isWrite: true}, n.listeners)
	n.published[s.table()] = s
}

func (n *follower) oweRebroadcast() {
	n.owe(owedMessage{cause: "request", count: 1}, n.trusted.Intersect(n.neighbours[n.id]))
	for _, s := range n.published {
		if s != nil && s.slot.index == n.slot {
			n.owe(owedMessage{cause: "rebroadcast", statement: s}, n.listeners)
		}
	}
}

func (n *follower) oweAnswer(from plan.ID, r *statement.Request) {
	if len(r.Trail) > 1 || !n.neighbours[n.id].Has(from) {
		return
	}
	if r.Wanted.Has(n.id) {
		n.listeners.Add(from)
	}
	switch {
	case r.Count == 0 || r.Slot == 0:
	case r.Slot < n.slot && (r.Wanted.Has(n.id) || r.Helpers.Has(n.id)):
		n.owe(owedMessage{cause: "answer", slot: r.Slot}, plan.SetOf(from))
	case r.Slot == n.slot && r.Helpers.Has(n.id) && !n.statementIndex.slot(n.slot).large:
		for _, t := range n.current {
			for id := range t.senders.Intersect(r.Lacking).All() {
				n.owe(owedMessage{cause: "answer", statement: t.newest[id]}, plan.SetOf(from))
			}
		}
	}
}

// oweRelay is for a statement that the node has just taken.
func (n *follower) oweRelay(s *signed) {
	from := n.arrival.from
	if !n.fullMesh && s.slot.index+1 >= n.arrival.head {
		deaf := n.neighbours[n.id].Without(n.neighbours[s.sender]).Without(n.neighbours[from])
		n.owe(owedMessage{cause: "relay", statement: s}, deaf.Without(plan.SetOf(s.sender, from)))
	}
}

// oweCatchUp follows the step's writes, since it depends on the slot that they leave open.
func (n *follower) oweCatchUp() {
	from := n.arrival.from
	if n.arrival.head <= n.slot+1 || n.askedOn == n.slot {
		return
	}
	n.askedOn = n.slot
	if n.surelyTrusted(n.inForce).Has(from) && n.neighbours[n.id].Has(from) {
		n.owe(owedMessage{cause: "catch-up request", count: n.settings.window}, plan.SetOf(from))
	}
}

func (n *follower) judgeSends() *lapse {
	for _, place := range n.step.sends {
		l := n.judgeSend(n.rec.Trace[place].Peer, n.readMessage(place))
		if l != nil {
			return l
		}
	}
	kept := 0
	for i := range n.owed {
		m := &n.owed[i]
		if m.writes < 0 {
			m.writes = n.written
		}
		if m.writes > n.synced {
			n.owed[kept], n.owed[i] = n.owed[i], n.owed[kept]
			kept++
		} else if m.to.Len() > 0 {
			return lapsed("missed "+m.cause, "did not send its %s to %v", m.describe(), n.rec.Plan.Names(m.to))
		}
	}
	n.owed = n.owed[:kept]
	return nil
}

func (n *follower) judgeSend(to plan.ID, sent *message) *lapse {
	for _, s := range sent.statements {
		if s.sender == n.id && !s.written {
			return lapsed("sent before durable", "sent %v without writing it", s.Body)
		}
	}
	for i := range n.owed {
		m := &n.owed[i]
		if !m.isIn(sent, n.id) {
			continue
		}
		if m.isWrite && m.writes > n.synced {
			return lapsed("sent before durable", "sent %v before it was synced", m.statement.Body)
		}
		m.to.Remove(to)
	}
	return nil
}

func (m *owedMessage) isIn(sent *message, self plan.ID) bool {
	switch {
	case m.statement != nil:
		return slices.Contains(sent.statements, m.statement)
	case m.slot != 0:
		return slices.ContainsFunc(sent.statements, func(s *signed) bool {
			return s.sender == self && s.slot.index == m.slot && s.Kind == statement.Externalize
		})
	}
	return sent.Request != nil && sent.Request.Count >= m.count
}

func (m *owedMessage) describe() string {
	if m.statement != nil {
		return m.cause + " " + m.statement.String()
	}
	return m.cause
}
