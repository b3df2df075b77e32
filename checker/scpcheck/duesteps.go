package scpcheck

import (
	"slices"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds what a node must have done with the statements that it holds.

// checkDueSteps demands that no step of the protocol is left for the node to take.
func (n *follower) checkDueSteps() (l *missedDuty) {
	if n.current == nil {
		return nil
	}
	unchecked := n.unchecked
	n.unchecked = [2]bool{}
	l = n.checkPace()
	if l == nil && unchecked[nominations] && n.started {
		l = n.checkNomination()
	}
	if l == nil && unchecked[ballots] {
		l = n.checkBallots()
	}
	return l
}

func (n *follower) checkNomination() *missedDuty {
	own := n.own[nominations]
	var room [usualStatements]*sharedBody
	var tried value
	for _, s := range n.heldBodies(nominations, room[:0]) {
		for _, set := range [][]value{s.Votes, s.Accepted} {
			for _, x := range set {
				if x == tried {
					continue
				}
				tried = x
				votes := func(peer *sharedBody) bool { return holds(peer.Votes, x) }
				accepts := func(peer *sharedBody) bool { return holds(peer.Accepted, x) }
				if !accepts(own) && n.canAccept(nominations, votes, accepts) && n.valid(x) && own.hasRoomFor(x) {
					return missed("missed accept nomination", "did not accept the nomination of %v", x)
				}
			}
		}
	}
	n.hasCandidate = n.hasCandidate || slices.ContainsFunc(own.Accepted, n.isCandidate)
	if n.own[ballots] != &emptyBody {
		return nil
	}
	if n.hasCandidate {
		return missed("missed confirm nomination", "could confirm a nominee, and began no ballot")
	}
	return n.checkFirstVote()
}

func (s *sharedBody) hasRoomFor(x value) bool {
	return len(s.Votes) < mostNominated && len(s.encoded)+2*len(x) < largestStatement/2
}

func (n *follower) isCandidate(x value) bool {
	return n.holdsQuorum(nominations, func(s *sharedBody) bool { return holds(s.Accepted, x) })
}

func (n *follower) checkBallots() *missedDuty {
	own := n.own[ballots]
	var bodyRoom [usualStatements]*sharedBody
	bodies := n.heldBodies(ballots, bodyRoom[:0])
	// Without a ballot the node writes nothing, though it may have accepted a rival value as prepared.
	if own == &emptyBody && (len(bodies) == 0 || bodies[0].slot.contested) {
		return nil
	}
	l := n.checkCommit(bodies)
	var ballotRoom [usualStatements]ballot
	named := namedBallots(bodies, ballotRoom[:0])
	for _, a := range named {
		if l == nil {
			l = n.checkAcceptPrepared(a)
		}
	}
	if l == nil {
		l = n.checkConfirmPrepared(named)
	}
	if l == nil && own != &emptyBody {
		l = n.checkCounter()
	}
	return l
}

// namedBallots returns the ballots that the statements give reason to prepare.
func namedBallots(bodies []*sharedBody, room []ballot) []ballot {
	for _, s := range bodies {
		b := s.B
		if s.committed() {
			b.N = statement.Infinity
		}
		named := [...]ballot{b, s.p(), s.PPrime, {}}
		if s.Kind == statement.Prepare {
			named[3] = s.h()
		}
		for _, a := range named {
			if a.N != 0 && !slices.Contains(room, a) {
				room = append(room, a)
			}
		}
	}
	return room
}

func (n *follower) checkAcceptPrepared(a ballot) *missedDuty {
	own := n.own[ballots]
	votes := func(s *sharedBody) bool { return s.votesPrepare(a) }
	accepts := func(s *sharedBody) bool { return s.acceptsPrepare(a) }
	if own == &emptyBody {
		if n.holdsBlockingSet(ballots, accepts) && n.completesQuorum(ballots, accepts) {
			return missed("missed confirm prepared", "could confirm %v as prepared, and began no ballot", a)
		}
		return nil
	}
	isNews := !accepts(own) && (!own.committed() || a.Value == own.B.Value)
	if isNews && n.canAccept(ballots, votes, accepts) {
		return missed("missed accept prepared", "did not accept %v as prepared", a)
	}
	return nil
}

// highestConfirmable returns the highest of the ballots above h that the node can confirm as prepared, or null.
func (n *follower) highestConfirmable(named []ballot) (g ballot) {
	own := n.own[ballots]
	for _, a := range named {
		isHigher := compare(a, g) > 0 && (own.NH == 0 || compare(a, own.h()) > 0)
		if isHigher && n.holdsQuorum(ballots, func(s *sharedBody) bool { return s.acceptsPrepare(a) }) {
			g = a
		}
	}
	return g
}

func (n *follower) checkConfirmPrepared(named []ballot) *missedDuty {
	own := n.own[ballots]
	if own.Kind != statement.Prepare {
		return nil
	}
	if own.NH == own.B.N && own.NC == 0 && !own.acceptsAbort(own.B) {
		return missed("missed vote to commit", "confirmed its ballot %v as prepared, and did not vote to commit it", own.B)
	}
	g := n.highestConfirmable(named)
	// A higher ballot that is confirmed with another value than b leaves h as it is.
	mayBeHidden := own.acceptsAbort(g) && n.current[ballots].doubtful.Len() > 0
	if g.N != 0 && (compare(g, own.B) > 0 || g.Value == own.B.Value && !mayBeHidden) {
		return missed("missed confirm prepared", "did not confirm %v as prepared", g)
	}
	return nil
}

// checkCommit tries each ballot at which a statement's range begins or ends.
func (n *follower) checkCommit(bodies []*sharedBody) *missedDuty {
	own := n.own[ballots]
	var room [usualStatements]ballot
	tried := room[:0]
	for _, s := range bodies {
		if s.c().N == 0 || own.committed() && s.B.Value != own.B.Value {
			continue
		}
		ends := [...]ballot{s.c(), s.h(), s.h()}
		if s.Kind == statement.Externalize {
			ends[2] = s.p()
		}
		for _, c := range ends {
			if slices.Contains(tried, c) {
				continue
			}
			tried = append(tried, c)
			votes := func(peer *sharedBody) bool { return peer.votesCommit(c, c.N) }
			accepts := func(peer *sharedBody) bool { return peer.acceptsCommit(c, c.N) }
			isNews := own.committed() && c.N > own.NH || !own.committed() && !own.acceptsAbort(c)
			if isNews && n.canAccept(ballots, votes, accepts) {
				return missed("missed accept commit", "did not accept the commit of %v", c)
			}
			if n.holdsQuorum(ballots, accepts) {
				return missed("missed externalize", "could confirm the commit of %v, and did not externalize", c)
			}
		}
	}
	return nil
}

func (n *follower) checkCounter() *missedDuty {
	k := n.own[ballots].B.N
	switch {
	case k == statement.Infinity:
	case n.holdsBlockingSet(ballots, func(s *sharedBody) bool { return s.counter() > k }):
		return missed("missed counter catch-up", "kept the counter %v, though a blocking set was past it", k)
	case !n.timers[statement.BallotTimer].set && n.holdsQuorum(ballots, func(s *sharedBody) bool { return s.counter() >= k }):
		return missed("missed ballot timer", "did not start its ballot timer, though a quorum had reached the counter %v", k)
	}
	return nil
}

// checkBallotValue judges the value of the first ballot, and of one that follows a timeout.
// It needs the rules of checkDueSteps to hold before the step.
func (n *follower) checkBallotValue(in *record.Event, before *progress) *missedDuty {
	own := n.own[ballots]
	was := before.own[ballots]
	isFirst := was == &emptyBody && n.arrival.statements <= 1
	timedOut := in.Kind == record.Wake && in.Num == statement.BallotTimer
	switch {
	case own.Kind != statement.Prepare || !isFirst && !timedOut:
	case own.P.N == 0:
		for _, x := range n.own[nominations].Accepted {
			if x != own.B.Value && n.isCandidate(x) && !n.combines(own.B.Value, x) {
				return missed("candidate left out", "began the ballot %v, which leaves out the candidate %v", own.B, x)
			}
		}
	case timedOut && n.nextValue != "" && own.B.Value != n.nextValue:
		return missed("confirmed value dropped", "began the ballot %v, though it had last confirmed %v as prepared", own.B, n.nextValue)
	}
	return nil
}

// checkRange demands that h does not go back, and that a first commit is accepted from as low as a blocking set has it.
func (n *follower) checkRange(_ *record.Event, before *progress) *missedDuty {
	own := n.own[ballots]
	was := before.own[ballots]
	lower := ballot{N: own.NC - 1, Value: own.B.Value}
	switch {
	case own == was || n.arrival.statements > 1:
	case own.Kind == was.Kind && own.B.Value == was.B.Value && own.NH < was.NH:
		return missed("h went back", "said %v, and then %v", was.Body, own.Body)
	case own.committed() && !was.committed() && !own.slot.contested &&
		n.holdsBlockingSet(ballots, func(s *sharedBody) bool { return s.acceptsCommit(lower, own.NH) }):
		return missed("missed accept commit", "did not accept the commit of %v", lower)
	}
	return nil
}

// fixedValue returns the value that the node's next ballot must have, or "" if the record does not show one.
func (n *follower) fixedValue() value {
	own := n.own[ballots]
	if own.Kind != statement.Prepare {
		return ""
	}
	if own.NH != 0 && !own.acceptsAbort(own.h()) {
		return own.B.Value
	}
	if n.current[ballots].doubtful.Len() > 0 {
		return ""
	}
	g := n.highestConfirmable(namedBallots(n.heldBodies(ballots, nil), nil))
	if g.N == 0 && own.NH != 0 {
		return own.B.Value
	}
	return g.Value
}
