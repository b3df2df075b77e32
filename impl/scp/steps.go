package scp

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds the seven update steps of the ballot protocol, numbered as in
// docs/scp.md. Each reports whether it changed the node's statement.

// mostPasses is far above what any table can cause, since each step jumps as far as it can.
const mostPasses = 50

// advanceBallots runs the steps until they are at rest.
func (n *replica) advanceBallots() {
	for range mostPasses {
		changed := n.acceptPrepared()
		changed = n.confirmPrepared() || changed
		changed = n.acceptCommit() || changed
		if n.confirmCommit() {
			return
		}
		if !changed && !n.catchUpCounter() {
			n.armBallotTimer()
			return
		}
	}
	panic(fmt.Sprintf("the ballot steps do not terminate: %v", &n.ballots))
}

// highestCandidate returns the highest ballot above floor that the table names
// and that passes, or null.
func (n *replica) highestCandidate(floor ballot, passes func(ballot) bool) ballot {
	var best ballot
	for _, a := range n.slot.ballots.candidates() {
		if a.Compare(floor) > 0 && passes(a) {
			best = a
			floor = a
		}
	}
	return best
}

// acceptPrepared is step 1.
func (n *replica) acceptPrepared() bool {
	s := &n.ballots
	a := n.highestCandidate(s.pPrime, func(a ballot) bool {
		if covers(s.p, a) || s.phase == statement.Confirm && !covers(a, s.p) {
			return false
		}
		return n.voter.canAccept(&n.slot.ballots, func(said *statement.Body) support { return onPreparing(said, a) })
	})
	if a.IsNull() {
		return false
	}
	formerPrime := s.pPrime
	switch {
	case a.Compare(s.p) < 0:
		s.pPrime = a
	case a.Value != s.p.Value:
		s.pPrime = s.p
		s.p = a
	default:
		s.p = a
	}
	if s.acceptedAbort(s.h) {
		s.c = ballot{}
	}
	if s.phase == statement.Prepare {
		n.out.Point(pointAcceptPrepared, n.slot.index)
	}
	if s.pPrime != formerPrime {
		n.out.Point(pointPPrime, n.slot.index)
	}
	s.updateOwnStatement()
	return true
}

// confirmPrepared is step 2, and leads into steps 3 and 4.
func (n *replica) confirmPrepared() bool {
	s := &n.ballots
	// The node confirms only what it has accepted, and p is the highest of that.
	if s.phase != statement.Prepare || s.p.Compare(s.h) <= 0 {
		return false
	}
	g := n.highestCandidate(s.h, func(a ballot) bool {
		return n.voter.canConfirm(&n.slot.ballots, func(said *statement.Body) support { return onPreparing(said, a) })
	})
	if g.IsNull() {
		// Only h tells the others why the node keeps a value, so it keeps another only while it can confirm that anew.
		s.z = s.h.Value
		return false
	}
	s.z = g.Value
	compatible := s.b.IsNull() || s.b.Value == g.Value
	if compatible {
		s.h = g
		n.out.Point(pointConfirmPrepared, n.slot.index)
		n.voteToCommit()
	}
	raised := n.raiseBallot(g)
	s.updateOwnStatement()
	return compatible || raised
}

// voteToCommit is step 3. Whatever h covers is confirmed along with it. c stays
// at or above b, because the node may have voted to abort the ballots below.
func (n *replica) voteToCommit() {
	s := &n.ballots
	if !s.c.IsNull() || s.acceptedAbort(s.h) {
		return
	}
	for _, a := range n.slot.ballots.candidates() {
		eligible := a.Compare(s.b) >= 0 && covers(s.h, a) && !s.acceptedAbort(a)
		if eligible && (s.c.IsNull() || a.N < s.c.N) {
			s.c = a
		}
	}
	if !s.c.IsNull() {
		n.out.Point(pointVoteCommit, n.slot.index)
	}
}

// raiseBallot is step 4, and the end of steps 5 and 6.
func (n *replica) raiseBallot(to ballot) bool {
	below := n.ballots.b.Compare(to) < 0
	if below {
		n.setBallot(to)
	}
	return below
}

// findRange returns the highest range of counters that passes, or the zero span.
// It tries only the boundaries that statements name, since counters reach infinity.
func (n *replica) findRange(x value, passes func(span) bool) span {
	n.boundaries = n.boundaries[:0]
	for _, group := range n.slot.ballots.groups {
		if votesToCommit(&group.Body) && group.B.Value == x {
			n.boundaries = appendBoundaries(n.boundaries, &group.Body)
		}
	}
	if len(n.boundaries) > 1 {
		slices.Sort(n.boundaries)
	}
	var found span
	for _, k := range slices.Backward(n.boundaries) {
		wider := span{lo: k, hi: max(k, found.hi)}
		if passes(wider) {
			found = wider
		} else if found.hi != 0 {
			break
		}
	}
	return found
}

// acceptCommit is step 5.
func (n *replica) acceptCommit() bool {
	s := &n.ballots
	var tried value
	for _, group := range n.slot.ballots.groups {
		x := group.B.Value
		if !votesToCommit(&group.Body) || x == tried || s.phase == statement.Confirm && x != s.h.Value {
			continue
		}
		tried = x
		r := n.findRange(x, func(r span) bool {
			// In Confirm p' is forgotten, so the node cannot tell what it aborted below c.
			if s.phase == statement.Confirm && (r.hi <= s.h.N || r.lo < s.c.N) || s.acceptedAbort(ballot{N: r.lo, Value: x}) {
				return false
			}
			return n.voter.canAccept(&n.slot.ballots, func(said *statement.Body) support { return onCommitting(said, x, r) })
		})
		if r.hi != 0 {
			n.enterConfirm(x, r)
			return true
		}
	}
	return false
}

func (n *replica) enterConfirm(x value, r span) {
	s := &n.ballots
	s.c = ballot{N: r.lo, Value: x}
	s.h = ballot{N: r.hi, Value: x}
	s.z = x
	if s.phase == statement.Prepare {
		s.phase = statement.Confirm
		s.pPrime = ballot{}
		n.out.Point(pointAcceptCommit, n.slot.index)
		if !covers(s.b, s.h) {
			if s.h.Compare(s.b) < 0 {
				n.out.Point(pointBallotLowered, n.slot.index)
			}
			n.setBallot(s.h)
		}
	}
	n.raiseBallot(s.h)
	if s.p.Compare(s.h) < 0 {
		s.p = s.h
	}
	s.updateOwnStatement()
}

// confirmCommit is step 6. The slot closes before the node reads anything more.
func (n *replica) confirmCommit() bool {
	s := &n.ballots
	if s.phase != statement.Confirm {
		return false
	}
	x := s.c.Value
	r := n.findRange(x, func(r span) bool {
		return n.voter.canConfirm(&n.slot.ballots, func(said *statement.Body) support { return onCommitting(said, x, r) })
	})
	if r.hi == 0 {
		return false
	}
	s.phase = statement.Externalize
	s.c = ballot{N: r.lo, Value: x}
	s.h = ballot{N: r.hi, Value: x}
	n.raiseBallot(s.h)
	s.updateOwnStatement()
	return true
}

// catchUpCounter is step 7.
func (n *replica) catchUpCounter() bool {
	table := &n.slot.ballots
	blockedAbove := func(k counter) bool {
		return n.voter.isBlocking(n.voter.senders(table, func(said *statement.Body) bool { return counterOf(said) > k }))
	}
	isAhead := func(g *group) bool { return counterOf(&g.Body) > n.ballots.b.N }
	if !slices.ContainsFunc(table.groups, isAhead) || n.nextValue() == "" || !blockedAbove(n.ballots.b.N) {
		return false
	}
	lowest := infinity
	for _, group := range table.groups {
		k := counterOf(&group.Body)
		if k < lowest && !blockedAbove(k) {
			lowest = k
		}
	}
	n.out.Point(pointCounterCatchUp, n.slot.index)
	n.moveToCounter(lowest)
	return true
}
