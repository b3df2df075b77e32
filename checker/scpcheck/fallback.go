package scpcheck

import (
	"slices"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file says when a node must and may vote for the value that ends a flooded nomination.

const (
	// mostRoundsBeforeFallback is how long a node with more possible leaders than that waits.
	mostRoundsBeforeFallback = 16
	// floodBytes of values make a nomination a flooded one.
	floodBytes = mostVotedBytes / 2
)

func (n *follower) fallback() value { return statement.NewValue(n.previous.Millis()+1, nil) }

func (n *follower) isFlooded(s *sharedBody) bool {
	bytes := 0
	for _, x := range slices.Concat(s.Votes, s.Accepted) {
		bytes += len(x)
	}
	return len(s.Votes) >= n.floodVotes || bytes >= floodBytes
}

// leadersHaveFailed reports whether the step ends a round, and each possible leader has had one.
func (n *follower) leadersHaveFailed(in *record.Event) bool {
	return in.Kind == record.Wake && in.Num == statement.NominationTimer && n.roundsBegun > min(n.eligible.Len(), mostRoundsBeforeFallback)
}

func (n *follower) holdsFlood() bool {
	return slices.ContainsFunc(n.heldBodies(nominations, nil), n.isFlooded)
}

func (n *follower) mayFallBack(in *record.Event) bool {
	return n.leadersHaveFailed(in) && (n.holdsFlood() || n.current[nominations].doubtful.Len() > 0)
}

// checkFallback excuses a node with a ballot, which may have a candidate.
func (n *follower) checkFallback(in *record.Event, _ *progress) *missedDuty {
	if !n.leadersHaveFailed(in) || n.own[ballots] != &emptyBody || !n.holdsFlood() {
		return nil
	}
	own := n.own[nominations]
	x := n.fallback()
	if holds(own.Votes, x) || !own.hasRoomFor(x) {
		return nil
	}
	return missed("missed fallback", "began round %d of a flooded nomination, and did not vote for the empty value %v", n.round, x)
}
