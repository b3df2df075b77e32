package scp

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

func (n *replica) onMessage(from plan.ID, data []byte) {
	var m statement.Message
	if m.Decode(data) != nil {
		return
	}
	n.gossip.heardAt[from] = n.gossip.ticks
	// An honest path visits no member twice.
	most := n.net.members()
	if len(m.Route) > most || m.Request != nil && len(m.Request.Trail) > most {
		return
	}
	if len(m.Route) > 1 {
		n.forward(m)
		return
	}
	// The request comes first, because the disk shows only what earlier steps wrote.
	if m.Request != nil {
		n.onRequest(from, m)
	}
	before := n.slot.index
	var e statement.Envelope
	for m.Statements.Next(&e) {
		if len(data)-len(e.Raw) > mostPadding {
			e.Detach()
		}
		n.onStatement(&e, from, m.Head)
	}
	if n.slot.index > before || n.trust.nodes.Has(from) {
		n.catchUpWith(from, &m)
	}
}

func (n *replica) onStatement(e *statement.Envelope, from plan.ID, head uint64) {
	if e.Sender == n.env.Self || !n.trust.nodes.Has(e.Sender) {
		return
	}
	var onward plan.Set
	if e.Slot+1 >= head {
		onward = n.relayTargets(e.Sender, from)
	}
	if n.isTooEarly(e) {
		if len(onward) > 0 && n.passesThrough(e) {
			n.relay(e, onward)
		}
		return
	}
	s := n.slotOf(e, len(onward) > 0)
	if s == nil {
		return
	}
	said := n.keep(s, e)
	if said == nil {
		return
	}
	if len(onward) > 0 {
		n.relay(e, onward)
	}
	if s != n.slot {
		return
	}
	if said.Kind == statement.Nominate {
		n.onNominate(e.Sender, said)
	} else {
		n.advanceBallots()
	}
	n.closeDecidedSlots()
	n.nominateIfDue()
	n.closeDecidedSlots()
}

func (n *replica) relay(e *statement.Envelope, to plan.Set) {
	n.out.Multicast(to, statement.Message{Head: n.slot.index, Statements: e.Raw}.Encode())
}

// isTooEarly reports whether a statement is for a later slot, and the node has no room for it.
func (n *replica) isTooEarly(e *statement.Envelope) bool {
	return e.Slot > n.slot.index && (e.Slot-n.slot.index >= n.settings.window || len(e.Raw) > n.settings.earlyBytes)
}

// passesThrough reports whether a statement that is too early to keep is genuine and new. The node
// relays those, since it may be stuck for good and yet be the only link between nodes that are not.
func (n *replica) passesThrough(e *statement.Envelope) bool {
	key := passedKey{sender: e.Sender, isBallot: e.Kind() != statement.Nominate}
	last := n.gossip.passed[key]
	if e.Slot < last.slot || len(e.Raw) > largestStatement {
		return false
	}
	body, err := statement.DecodeBody(e.Body)
	if err != nil || !wellFormed(&body) || e.Slot == last.slot && !newer(&body, last.body) ||
		!n.env.Keys.Verify(e.Sender, statement.Tag, e.Signed, e.Signature) {
		return false
	}
	n.gossip.passed[key] = passedStatement{slot: e.Slot, body: &body}
	return true
}

// slotOf returns the slot that would store a statement, or nil. The previous
// slot serves only to relay each late ballot statement once.
func (n *replica) slotOf(e *statement.Envelope, toRelay bool) *slot {
	current := n.slot.index
	switch {
	case e.Slot == current:
		return n.slot
	case e.Slot > current:
		return n.slotAt(e.Slot)
	case e.Slot == current-1 && toRelay && e.Kind() != statement.Nominate:
		return n.previous
	}
	return nil
}

// keep stores a statement and returns its body, unless it must be dropped.
func (n *replica) keep(s *slot, e *statement.Envelope) *statement.Body {
	if len(e.Raw) > largestStatement {
		return nil
	}
	table := s.tableFor(e.Kind())
	held := table.entries[e.Sender].group
	g := table.find(e.Body)
	var set *quorumSet
	if g != nil {
		set = n.authenticate(e, &g.Body, held)
		if set == nil || s == n.previous && !n.acceptableValues(s, &g.Body) {
			return nil
		}
	} else {
		g = table.newGroup()
		if g.Decode(e.Body, n.knownValid) == nil && wellFormed(&g.Body) {
			set = n.authenticate(e, &g.Body, held)
		}
		if set == nil || !n.acceptableValues(s, &g.Body) {
			table.release(g)
			return nil
		}
		table.add(g, e.Body)
	}
	table.put(e.Sender, entry{group: g, quorum: set, signed: e.Raw})
	n.trust.note(e.Sender, set)
	return &g.Body
}

// authenticate returns the quorum set of a genuine statement that replaces the one held, and otherwise nil.
// The cheap test comes first, so that a repeat costs no signature check.
func (n *replica) authenticate(e *statement.Envelope, body *statement.Body, held *group) *quorumSet {
	if held != nil && !newer(body, &held.Body) || !n.env.Keys.Verify(e.Sender, statement.Tag, e.Signed, e.Signature) {
		return nil
	}
	return n.trust.claimed(n.net, e.Sender, e.Quorum)
}

// acceptableValues judges a ballot statement's values. Nominated values are judged
// one by one when they matter, and those of a later slot when it opens.
func (n *replica) acceptableValues(s *slot, body *statement.Body) bool {
	switch {
	case s == n.previous:
		return body.B.Value == n.last
	case s == n.slot && body.Kind != statement.Nominate:
		return n.validBallots(body)
	}
	return true
}
