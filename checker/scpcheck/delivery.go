package scpcheck

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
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
	// stalls counts the firings of the stall timer on this slot.
	stalls int
	// flooded holds the highest slot of each member's flooded requests, and leases its last request for relaying.
	flooded map[plan.ID]uint64
	leases  []lease
	// furthest holds the highest slot on which each member has been heard.
	furthest []uint64
}

// lease is a helper's duty to pass on to a peer what comes from the unheard.
type lease struct {
	peer      plan.ID
	unheard   plan.Set
	untilSlot uint64
}

// owedMessage is a message that must leave once the writes of its step are synced.
type owedMessage struct {
	cause string
	to    plan.Set
	// It holds the statement, or else a request for count slots from slot on, or else the node's EXTERNALIZE on slot.
	statement   *signed
	slot, count uint64
	// floods says that the request is to travel on.
	floods bool
	// wanted holds the members that a request of the node's own must ask for, and trail the way that an answer must go back.
	wanted plan.Set
	trail  []plan.ID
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

// oweRebroadcast is for a node that is stuck, or has restarted.
func (n *follower) oweRebroadcast() {
	const stallsUntilFlood = 2
	neighbours := n.neighbours[n.id]
	request := owedMessage{cause: "request", slot: n.slot, count: 1, wanted: n.trusted.Without(plan.SetOf(n.id))}
	request.floods = n.stalls >= stallsUntilFlood && !request.wanted.Within(neighbours)
	if request.floods {
		n.owe(request, neighbours)
	} else {
		n.owe(request, request.wanted.Intersect(neighbours))
	}
	for _, s := range n.published {
		if s != nil && s.slot.index == n.slot {
			n.owe(owedMessage{cause: "rebroadcast", statement: s}, n.listeners)
		}
	}
}

// oweForwarding is for a message whose route goes on.
func (n *follower) oweForwarding(m *message) {
	if len(m.route) <= n.members && m.request == nil && len(m.statements) > 0 && n.neighbours[n.id].Has(m.route[1]) {
		n.owe(owedMessage{cause: "routed answer", statement: m.statements[0]}, plan.SetOf(m.route[1]))
	}
}

func (n *follower) takeRequest(from plan.ID, r *statement.Request) {
	if !n.neighbours[n.id].Has(from) {
		return
	}
	isNewFlood := len(r.Trail) > 0 && n.oweFlood(from, r)
	if len(r.Trail) > 1 {
		if isNewFlood && r.Wanted.Has(n.id) {
			n.oweEntries(from, r)
		}
		return
	}
	if r.Wanted.Has(n.id) {
		n.listeners.Add(from)
	}
	helps := r.Helpers.Has(n.id)
	n.leases = slices.DeleteFunc(n.leases, func(l lease) bool { return l.peer == from })
	if helps && r.Unheard.Len() > 0 {
		n.leases = append(n.leases, lease{peer: from, unheard: r.Unheard, untilSlot: n.slot + n.settings.leaseSlots})
	}
	if helps || r.Wanted.Has(n.id) {
		n.oweEntries(from, r)
	}
	if helps && r.Slot == n.slot && r.Count > 0 && !n.slotAt(n.slot).large {
		for _, t := range n.current {
			for id := range t.senders.Intersect(r.Lacking).All() {
				n.owe(owedMessage{cause: "answer", statement: t.newest[id]}, plan.SetOf(from))
			}
		}
	}
}

// oweFlood reports whether the request is sure to be no repeat.
func (n *follower) oweFlood(from plan.ID, r *statement.Request) bool {
	asker := r.Trail[0]
	if r.Slot <= n.flooded[asker] || r.Trail[len(r.Trail)-1] != from || slices.Contains(r.Trail, n.id) {
		return false
	}
	n.flooded[asker] = r.Slot
	if r.Count > 0 {
		n.owe(owedMessage{cause: "flooded request", slot: r.Slot, count: r.Count, floods: true}, n.neighbours[n.id].Without(plan.SetOf(r.Trail...)))
	}
	return true
}

// oweEntries is for the first closed slot that was asked for, and the last one that is sure to fit in the answer.
func (n *follower) oweEntries(from plan.ID, r *statement.Request) {
	if r.Slot == 0 || r.Slot >= n.slot || r.Count == 0 {
		return
	}
	fitting := uint64(max(1, n.settings.answerBytes/max(1, n.largestEntry)))
	for _, slot := range [...]uint64{r.Slot, r.Slot + min(r.Count, n.settings.window, n.slot-r.Slot, fitting) - 1} {
		n.owe(owedMessage{cause: "answer", slot: slot, trail: r.Trail}, plan.SetOf(from))
	}
	if len(r.Trail) <= 1 && r.Helpers.Has(n.id) {
		n.oweWitness(from)
	}
}

// oweWitness is for a peer's statement in the first log entry that a helper read.
func (n *follower) oweWitness(to plan.ID) {
	if len(n.step.effects) == 0 || n.rec.Trace[n.step.effects[0]].Kind != record.Read {
		return
	}
	place := n.step.effects[0]
	entry := statement.Bundle(n.rec.Trace[place].Data)
	var own, witness statement.Envelope
	if entry.Next(&own) && entry.Next(&witness) {
		s := n.add(&witness, place, false)
		if s != nil {
			n.follow(s)
			n.owe(owedMessage{cause: "answer", statement: s}, plan.SetOf(to))
		}
	}
}

// oweRelay is for a statement that is new to the node.
func (n *follower) oweRelay(s *signed) {
	from := n.arrival.from
	if n.fullMesh && len(n.leases) == 0 || s.slot.index+1 < n.arrival.head {
		return
	}
	var to plan.Set
	if !n.fullMesh {
		to = n.neighbours[n.id].Without(n.neighbours[s.sender]).Without(n.neighbours[from])
	}
	for _, l := range n.leases {
		if n.slot <= l.untilSlot && (l.unheard.Has(s.sender) || l.unheard.Has(from)) {
			to.Add(l.peer)
		}
	}
	to.Remove(s.sender)
	to.Remove(from)
	if to.Len() > 0 {
		n.owe(owedMessage{cause: "relay", statement: s}, to)
	}
}

// checkWitnesses demands that a log entry holds the statements of the peers that accepted the commit.
func (n *follower) checkWitnesses(entry statement.Bundle, decided value) *missedDuty {
	if n.arrival.statements > 1 || len(entry) >= n.settings.proofBytes {
		return nil
	}
	n.poll(ballots, func(s *sharedBody) bool { return s.committed() && s.B.Value == decided })
	var e statement.Envelope
	for entry.Next(&e) {
		n.backers.Remove(e.Sender)
	}
	if n.backers.Len() > 0 {
		return missed("witness left out", "kept no statement of %v in its log", n.rec.Plan.Names(n.backers))
	}
	return nil
}

// oweCatchUp follows the step's writes, since it depends on the slot that they leave open.
func (n *follower) oweCatchUp() {
	from := n.arrival.from
	if n.arrival.head <= n.slot+1 || n.askedOn == n.slot {
		return
	}
	n.askedOn = n.slot
	if n.surelyTrusted(n.inForce).Has(from) && n.neighbours[n.id].Has(from) {
		n.owe(owedMessage{cause: "catch-up request", slot: n.slot, count: n.settings.window}, plan.SetOf(from))
	}
}

func (n *follower) judgeSends() *missedDuty {
	receivers := n.step.receivers
	for _, sent := range n.step.sends {
		l := n.judgeSend(receivers[:sent.receivers], sent.message)
		if l != nil {
			return l
		}
		receivers = receivers[sent.receivers:]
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
			return missed("missed "+m.cause, "did not send its %s to %v", m.describe(), n.rec.Plan.Names(m.to))
		}
	}
	n.owed = n.owed[:kept]
	return nil
}

func (n *follower) judgeSend(receivers []plan.ID, sent *message) *missedDuty {
	n.follow(sent.statements...)
	for _, s := range sent.statements {
		if s.sender == n.id && !s.written {
			return missed("sent before durable", "sent %v without writing it", s.Body)
		}
	}
	for i := range n.owed {
		m := &n.owed[i]
		if !n.settles(sent, m) {
			continue
		}
		if m.isWrite && m.writes > n.synced {
			return missed("sent before durable", "sent %v before it was synced", m.statement.Body)
		}
		for _, id := range receivers {
			m.to.Remove(id)
		}
	}
	return nil
}

func (n *follower) settles(sent *message, m *owedMessage) bool {
	r := sent.request
	switch {
	case m.statement != nil:
		return slices.Contains(sent.statements, m.statement)
	case m.count == 0:
		return (len(m.trail) <= 1 || isReversed(sent.route, m.trail)) && slices.ContainsFunc(sent.statements, func(s *signed) bool {
			return s.sender == n.id && s.slot.index == m.slot && s.Kind == statement.Externalize
		})
	case r == nil || r.Slot < m.slot || r.Count < m.count || m.floods && len(r.Trail) == 0:
		return false
	}
	return m.wanted == nil || m.wanted.Within(r.Wanted) && m.wanted.Without(n.neighbours[n.id]).Within(r.Lacking) && r.Helpers.Len() > 0
}

func isReversed(route, trail []plan.ID) bool {
	back := slices.Clone(trail)
	slices.Reverse(back)
	return slices.Equal(route, back)
}

func (m *owedMessage) describe() string {
	if m.statement != nil {
		return m.cause + " " + m.statement.String()
	}
	return m.cause
}
