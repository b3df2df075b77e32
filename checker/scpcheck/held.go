package scpcheck

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file works out which statements a node is sure to hold. Where the record leaves open whether
// it kept one, that sender counts for nothing: to leave a sender out can only excuse the node.

// The kinds of table.
const (
	nominations = iota
	ballots
)

func (s *sharedBody) table() int {
	if s.Kind == statement.Nominate {
		return nominations
	}
	return ballots
}

type tables [2]table

// table holds each sender's newest statement of one kind on one slot.
type table struct {
	// The node holds that of each of the senders. Of the doubtful ones it may hold that, an older one or none.
	newest            []*signed
	senders, doubtful plan.Set
}

func (t *table) doubt(id plan.ID) {
	t.senders.Remove(id)
	t.doubtful.Add(id)
}

func (n *follower) tablesOf(index uint64) *tables {
	if index == n.slot && n.current != nil {
		return n.current
	}
	t := n.later[index]
	if t != nil {
		return t
	}
	if len(n.spare) == 0 {
		n.spare = append(n.spare, &tables{{newest: make([]*signed, n.members)}, {newest: make([]*signed, n.members)}})
	}
	t = n.spare[len(n.spare)-1]
	n.spare = n.spare[:len(n.spare)-1]
	for i := range t {
		clear(t[i].newest)
		clear(t[i].senders)
		clear(t[i].doubtful)
	}
	n.later[index] = t
	return t
}

// arrival is the message of the step, if it was meant for the node.
type arrival struct {
	from       plan.ID
	head       uint64
	statements int
	// offer is a new nomination of a leader's, or nil.
	offer *signed
}

func (n *follower) receive(from plan.ID, m *message) {
	n.follow(m.statements...)
	if len(m.route) > 1 {
		n.oweForwarding(m)
		return
	}
	if m.request != nil && len(m.request.Trail) > n.members {
		return
	}
	n.arrival = arrival{from: from, head: m.head, statements: len(m.statements)}
	if m.request != nil {
		n.takeRequest(from, m.request)
	}
	for _, s := range m.statements {
		if s.sender == n.id || s.illFormed {
			continue
		}
		isFurthest := s.slot.index > n.furthest[s.sender]
		n.furthest[s.sender] = max(n.furthest[s.sender], s.slot.index)
		if s.slot.index < n.slot || s.trusts == nil || len(s.raw) > largestStatement || max(len(s.Votes), len(s.Accepted)) > mostNominated {
			continue
		}
		// No node depends on a liar's statement about a slot that is far ahead.
		if isFurthest && n.isTooEarly(s) && n.step.entries == 0 && n.trusted.Has(s.sender) && n.honest.Has(s.sender) {
			n.oweRelay(s)
		}
		// The window moves on with each slot that the step closes.
		if s.slot.index-n.slot < n.settings.window+n.step.entries {
			n.hold(s)
		}
	}
}

func (n *follower) isTooEarly(s *signed) bool {
	ahead := s.slot.index - n.slot
	return ahead >= n.settings.window || ahead > 0 && len(s.raw) > n.settings.earlyBytes
}

// hold enters a statement that the node may have kept.
func (n *follower) hold(s *signed) {
	isCurrent := s.slot.index == n.slot
	if isCurrent && !n.validBallots(s.sharedBody) {
		return
	}
	t := &n.tablesOf(s.slot.index)[s.table()]
	old := t.newest[s.sender]
	wasDoubtful := t.doubtful.Has(s.sender)
	if old != nil && !s.replaces(old.sharedBody) && (old != s || !wasDoubtful) {
		return
	}
	t.newest[s.sender] = s
	// An honest node's statements replace one another, so a newer one ends the doubt.
	if !n.surelyKeeps(s) || wasDoubtful && !n.honest.Has(s.sender) {
		t.doubt(s.sender)
		return
	}
	t.doubtful.Remove(s.sender)
	t.senders.Add(s.sender)
	n.unchecked[s.table()] = true
	if n.step.entries == 0 {
		if !s.trusts.named.Within(n.trusted) {
			n.trusted = n.trusted.Union(n.surelyTrusted(s.trusts))
		}
		if !wasDoubtful {
			n.oweRelay(s)
			if isCurrent && s.Kind == statement.Nominate && n.leaders.Has(s.sender) {
				n.arrival.offer = s
			}
		}
	}
}

func (n *follower) surelyKeeps(s *signed) bool {
	switch {
	case n.isTooEarly(s):
		return false
	case n.step.entries == 0:
		return n.trusted.Has(s.sender)
	}
	// The record does not say which slot was open when the node came to the statement.
	return n.honest.Has(s.sender) && n.surelyTrusted(n.inForce).Has(s.sender) && n.surelyTrusted(n.configured).Has(s.sender)
}

// replaces reports whether a receiver takes the statement in place of another of the same table.
func (s *sharedBody) replaces(old *sharedBody) bool {
	switch {
	case s.Kind != old.Kind:
		return s.Kind > old.Kind
	case s == old || s.Kind == statement.Externalize:
		return false
	case s.Kind == statement.Nominate:
		return subset(old.Votes, s.Votes) && subset(old.Accepted, s.Accepted)
	}
	return s.outranks(old)
}

// knowsBallots reports whether the table holds exactly the ballot statements on which the step acted.
func (n *follower) knowsBallots() bool {
	return n.arrival.statements <= 1 && n.current[ballots].doubtful.Len() == 0
}

// poll sets backers to the peers whose held statements back the claim.
func (n *follower) poll(kind int, backs claim) {
	t := &n.current[kind]
	clear(n.backers)
	var last *sharedBody
	backed := false
	for id := range t.senders.All() {
		if t.newest[id].sharedBody != last {
			last = t.newest[id].sharedBody
			backed = backs(last)
		}
		if backed {
			n.backers.Add(id)
		}
	}
}

// holdsBlockingSet reports whether the peers who back the claim block the node.
func (n *follower) holdsBlockingSet(kind int, backs claim) bool {
	n.poll(kind, backs)
	return !n.inForce.metWithout(n.backers)
}

// holdsQuorum reports whether the node backs the claim, and forms a quorum with peers who do.
func (n *follower) holdsQuorum(kind int, backs claim) bool {
	return backs(n.own[kind]) && n.completesQuorum(kind, backs)
}

// completesQuorum takes the node's own backing as given.
func (n *follower) completesQuorum(kind int, backs claim) bool {
	n.poll(kind, backs)
	n.backers.Add(n.id)
	for n.inForce.metBy(n.backers) {
		size := n.backers.Len()
		for id := range n.backers.All() {
			s := n.current[kind].newest[id]
			// Most peers claim the set in force, which was just found to be met.
			if id != n.id && s.trusts != n.inForce && s.Kind != statement.Externalize && !s.trusts.metBy(n.backers) {
				n.backers.Remove(id)
			}
		}
		if n.backers.Len() == size {
			return true
		}
	}
	return false
}

func (n *follower) canAccept(kind int, votes, accepts claim) bool {
	return n.holdsBlockingSet(kind, accepts) || n.holdsQuorum(kind, func(s *sharedBody) bool { return votes(s) || accepts(s) })
}

// heldBodies returns each distinct body that the node is sure to hold, its own among them.
func (n *follower) heldBodies(kind int, room []*sharedBody) []*sharedBody {
	t := &n.current[kind]
	if n.own[kind] != &emptyBody {
		room = append(room, n.own[kind])
	}
	for id := range t.senders.All() {
		if !slices.Contains(room, t.newest[id].sharedBody) {
			room = append(room, t.newest[id].sharedBody)
		}
	}
	return room
}
