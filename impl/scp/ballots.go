package scp

import (
	"cmp"
	"fmt"

	"github.com/faultline/faultline/impl/scp/statement"
)

// ballots is the node's state in the ballot protocol of the current slot, under
// the whitepaper's names.
type ballots struct {
	phase statement.Kind
	// b is the current ballot. p is the highest ballot accepted as prepared, and
	// pPrime the highest with another value.
	b, p, pPrime ballot
	// In Prepare, h is the highest ballot confirmed prepared, and the node votes
	// to commit c to h if c is set. In Confirm it has accepted that range as
	// committed, and in Externalize confirmed it.
	c, h ballot
	// z is the value of the next ballot: that of the highest ballot that the node can confirm, or else of h.
	z value
	// own is the node's statement in the table, and sent the last one that left.
	table *table
	own   *statement.Body
	sent  statement.Body
	// changed says that own was updated in this step.
	changed    bool
	timerArmed bool
}

// updateOwnStatement puts the state in the table. While b is null that statement counts
// for the node itself, but is not sent.
func (s *ballots) updateOwnStatement() {
	s.changed = true
	s.table.groupsChanged()
	switch s.phase {
	case statement.Prepare:
		*s.own = statement.Body{Kind: s.phase, B: s.b, P: s.p, PPrime: s.pPrime, NC: s.c.N, NH: s.h.N}
	case statement.Confirm:
		*s.own = statement.Body{Kind: s.phase, B: s.b, NP: s.p.N, NC: s.c.N, NH: s.h.N}
	default:
		*s.own = statement.Body{Kind: s.phase, B: s.c, NH: s.h.N}
	}
	if !s.consistent() {
		panic(fmt.Sprintf("the ballot state breaks an invariant: %v", s))
	}
}

func (s *ballots) consistent() bool {
	return (s.pPrime.IsNull() || aborts(s.p, s.pPrime)) &&
		(s.h.IsNull() || covers(s.b, s.h)) &&
		(s.c.IsNull() || covers(s.h, s.c)) &&
		(s.phase == statement.Prepare || !s.c.IsNull() && s.p.Value == s.c.Value)
}

// restore undoes updateOwnStatement for a PREPARE or a CONFIRM. An EXTERNALIZE is never
// restored, because the write that saves it also closes its slot.
func (s *ballots) restore(saved *statement.Body) {
	at := func(n counter) ballot {
		if n == 0 {
			return ballot{}
		}
		return ballot{N: n, Value: saved.B.Value}
	}
	s.phase = saved.Kind
	s.b = saved.B
	s.p = saved.P
	s.pPrime = saved.PPrime
	s.c = at(saved.NC)
	s.h = at(saved.NH)
	if s.phase == statement.Confirm {
		s.p = at(saved.NP)
	}
	s.z = s.h.Value
	s.sent = *saved
	s.updateOwnStatement()
}

// acceptedAbort reports whether the node has accepted that a ballot is aborted.
func (s *ballots) acceptedAbort(a ballot) bool { return aborts(s.p, a) || aborts(s.pPrime, a) }

func (s *ballots) String() string {
	text := fmt.Sprintf("%v b=%v p=%v p'=%v c=%v h=%v", s.phase, s.b, s.p, s.pPrime, s.c, s.h)
	if s.z != "" {
		text += " z=" + s.z.String()
	}
	return text
}

// setBallot is the one place where b changes.
func (n *replica) setBallot(b ballot) {
	s := &n.ballots
	if b.N != s.b.N {
		n.disarmBallotTimer()
		if b.N != infinity {
			n.out.Point(pointBallot, uint64(b.N))
		}
	}
	s.b = b
	if b.Value != s.h.Value {
		s.h = ballot{}
		s.c = ballot{}
	}
}

// nextValue returns the value for a new counter, or "" if there is none yet.
func (n *replica) nextValue() value {
	return cmp.Or(n.ballots.z, n.nomination.composite, n.ballots.b.Value)
}

func (n *replica) moveToCounter(k counter) {
	n.setBallot(ballot{N: k, Value: n.nextValue()})
	n.ballots.updateOwnStatement()
}

// armBallotTimer starts the timer once a quorum has reached the node's counter,
// so that a node cut off from every quorum keeps its counter. A CONFIRM counts
// only up to its own counter: otherwise a Byzantine node's and an honest one could let the
// node run ahead of the rest for good. No counter follows infinity.
func (n *replica) armBallotTimer() {
	s := &n.ballots
	table := &n.slot.ballots
	if s.timerArmed || s.b.IsNull() || s.b.N == infinity {
		return
	}
	level := n.voter.senders(table, func(said *statement.Body) bool { return counterOf(said) >= s.b.N })
	if n.voter.holdsQuorum(table, level) {
		s.timerArmed = true
		n.out.SetTimer(ballotTimer, n.settings.timeout(uint32(s.b.N)))
	}
}

func (n *replica) disarmBallotTimer() {
	if n.ballots.timerArmed {
		n.ballots.timerArmed = false
		n.out.CancelTimer(ballotTimer)
	}
}

func (n *replica) onBallotTimeout() {
	if !n.ballots.timerArmed {
		return
	}
	n.out.Point(pointBallotTimeout, n.slot.index)
	n.moveToCounter(n.ballots.b.N + 1)
	n.advanceBallots()
}
