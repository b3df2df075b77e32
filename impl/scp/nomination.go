package scp

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// nomination is the node's part in nominating values for the current slot.
type nomination struct {
	leaderDraw
	// own is the node's statement in the table: X is its Votes and Y its Accepted.
	own *statement.Body
	// candidates is Z.
	candidates []value
	composite  value
	leaders    plan.Set
	// roundsBegun leaves out the rounds that the draw skipped.
	roundsBegun int
	// adoptions counts the values taken from new statements in this round.
	adoptions int
	started   bool
	unsent    bool
}

// nomineeBytes is the size of the values in a NOMINATE.
func nomineeBytes(s *statement.Body) (bytes int) {
	for _, set := range [][]value{s.Votes, s.Accepted} {
		for _, x := range set {
			bytes += len(x)
		}
	}
	return bytes
}

// hasRoomToAccept reports whether the node's statement stays within the limits with x in both its sets.
func (m *nomination) hasRoomToAccept(x value) bool {
	return (len(m.own.Votes) < mostNominated || has(m.own.Votes, x)) && nomineeBytes(m.own)+2*len(x) <= mostNominatedBytes
}

func (n *replica) startNominating() {
	n.nomination.started = true
	n.out.Point(pointNominate, n.slot.index)
	var heard []value
	for _, c := range n.slot.nominations.groups {
		heard = append(append(heard, c.Votes...), c.Accepted...)
	}
	n.acceptAndConfirmAll(heard)
	n.startRound()
	n.updateComposite()
}

func (n *replica) onNominationTimeout() {
	n.out.Point(pointNominationTimeout, n.slot.index)
	n.startRound()
	n.updateComposite()
}

func (n *replica) startRound() {
	m := &n.nomination
	if len(m.candidates) > 0 {
		return
	}
	led := m.leaders.Has(n.env.Self)
	m.leaders = m.nextRound(m.leaders, n.eligible)
	m.roundsBegun++
	m.adoptions = 0
	n.out.SetTimer(nominationTimer, n.settings.timeout(m.round))
	earlierVotes := len(m.own.Votes)
	for leader := range m.leaders.All() {
		said := n.slot.nominations.entries[leader].group
		if said != nil {
			n.adoptFrom(&said.Body)
		}
	}
	if m.leaders.Has(n.env.Self) {
		if !led {
			n.out.Point(pointLeader, n.slot.index)
		}
		if len(m.own.Votes) == 0 {
			n.vote(n.propose())
		}
	}
	if m.roundsBegun > min(len(n.eligible), mostRoundsBeforeFallback) {
		if len(m.own.Votes) == earlierVotes && n.mayAdopt() {
			n.adopt(n.withheldValue())
		}
		n.voteForFallback()
	}
}

// withheldValue returns a new value that a peer has accepted and a leader votes for, or "". A leader that has accepted
// values offers only those, so two such leaders in a sparse network could each stop the other's value for good.
func (n *replica) withheldValue() value {
	m := &n.nomination
	table := &n.slot.nominations
	for _, accepting := range table.groups {
		for _, x := range accepting.Accepted {
			isLed := func(g *group) bool { return has(g.Votes, x) && g.senders.Intersect(m.leaders).Len() > 0 }
			if !has(m.own.Votes, x) && slices.ContainsFunc(table.groups, isLed) && n.valid(x) {
				return x
			}
		}
	}
	return ""
}

// voteForFallback ends a flooded nomination. Votes are bounded and never withdrawn, so a liar can use them all up,
// by way of honest leaders too. The fallback takes one more, and is the same on all nodes without any leader.
// A node that has run out of votes has a flooded statement itself, which all who depend on it come to hold.
func (n *replica) voteForFallback() {
	m := &n.nomination
	isFlooded := func(g *group) bool {
		return len(g.Votes) >= n.net.floodVotes || nomineeBytes(&g.Body) >= floodBytes
	}
	if len(m.candidates) > 0 || !slices.ContainsFunc(n.slot.nominations.groups, isFlooded) {
		return
	}
	x := statement.NewValue(n.last.Millis()+1, nil)
	if !has(m.own.Votes, x) && m.hasRoomToAccept(x) {
		n.vote(x)
	}
}

// onNominate follows the storing of a peer's NOMINATE.
func (n *replica) onNominate(sender plan.ID, s *statement.Body) {
	m := &n.nomination
	if !m.started {
		return
	}
	n.acceptAndConfirmAll(s.Votes)
	if !slices.Equal(s.Votes, s.Accepted) {
		n.acceptAndConfirmAll(s.Accepted)
	}
	if m.leaders.Has(sender) && m.adoptions < mostAdoptionsPerRound && n.adoptFrom(s) {
		m.adoptions++
	}
	n.updateComposite()
}

// adoptFrom votes for the best new value of a leader, and reports whether there was one.
func (n *replica) adoptFrom(leader *statement.Body) bool {
	return n.mayAdopt() && n.adopt(n.bestOffer(leader))
}

func (n *replica) mayAdopt() bool {
	return len(n.nomination.candidates) == 0 && len(n.nomination.own.Votes) < n.settings.votes
}

// adopt votes for x unless it is "" or too large, and reports whether it did. The first vote may be
// for any value that could be accepted, so that a workload of large commands makes progress.
func (n *replica) adopt(x value) bool {
	m := &n.nomination
	fits := nomineeBytes(m.own)+len(x) <= mostVotedBytes || len(m.own.Votes) == 0 && m.hasRoomToAccept(x)
	if x == "" || !fits {
		return false
	}
	n.vote(x)
	return true
}

// bestOffer returns the value of a leader's that the node is to vote for next, or "".
func (n *replica) bestOffer(leader *statement.Body) (best value) {
	m := &n.nomination
	offered := leader.Accepted
	if !slices.ContainsFunc(offered, n.valid) {
		offered = leader.Votes
	}
	for _, x := range slices.Backward(offered) {
		if has(m.own.Votes, x) || !n.valid(x) {
			continue
		}
		// Ranks change with the round. Among many values, nodes in different rounds would seldom pick the same.
		if len(offered) > mostAdoptionsPerRound {
			return x
		}
		if best == "" || m.rank(x) >= m.rank(best) {
			best = x
		}
	}
	return best
}

func (n *replica) vote(x value) {
	m := &n.nomination
	m.own.Votes = with(m.own.Votes, x)
	m.unsent = true
	n.acceptAndConfirm(x)
}

func (n *replica) acceptAndConfirmAll(values []value) {
	for _, x := range values {
		n.acceptAndConfirm(x)
	}
}

// acceptAndConfirm accepts and then confirms a value's nomination, as far as the table allows.
func (n *replica) acceptAndConfirm(x value) {
	m := &n.nomination
	table := &n.slot.nominations
	nominated := func(s *statement.Body) support { return onNominating(s, x) }
	if !has(m.own.Accepted, x) {
		if !n.voter.canAccept(table, nominated) || !m.hasRoomToAccept(x) || !n.valid(x) {
			return
		}
		m.own.Votes = with(m.own.Votes, x)
		m.own.Accepted = with(m.own.Accepted, x)
		m.unsent = true
	}
	if !has(m.candidates, x) && n.voter.canConfirm(table, nominated) {
		if len(m.candidates) == 0 {
			n.out.CancelTimer(nominationTimer)
		}
		m.candidates = with(m.candidates, x)
		m.composite = ""
	}
}

// updateComposite combines the candidates if they have grown, and starts the first ballot.
func (n *replica) updateComposite() {
	m := &n.nomination
	if len(m.candidates) == 0 || m.composite != "" {
		return
	}
	m.composite = combine(m.candidates, n.settings.commandsPerClient)
	if len(m.candidates) > 1 {
		n.out.Point(pointComposite, n.slot.index)
	}
	if n.ballots.b.IsNull() {
		n.moveToCounter(1)
	}
	// Even with a ballot, the steps may have waited for a value.
	n.advanceBallots()
}
