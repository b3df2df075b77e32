package scpattack

import (
	"math/rand/v2"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds the parts from which attacks make up their lies.

// withBodies returns the statement with each of the bodies in turn.
func withBodies(s statement.Statement, bodies ...statement.Body) []statement.Statement {
	all := make([]statement.Statement, len(bodies))
	for i := range bodies {
		all[i] = s
		all[i].Body = bodies[i]
	}
	return all
}

// ballotOf returns the ballot that a statement backs, or that would follow a nomination.
func ballotOf(s *statement.Body) statement.Ballot {
	if s.Kind == statement.Nominate && len(s.Votes) > 0 {
		return statement.Ballot{N: 1, Value: s.Votes[len(s.Votes)-1]}
	}
	return s.B
}

// rival is a valid value a moment later than x, so that it wins a tie of ballots, and drops its commands.
func rival(x statement.Value) statement.Value { return statement.NewValue(x.Millis()+1, nil) }

// only is the quorum set of a node that needs nobody else, and so completes any quorum.
func only(id plan.ID) statement.QuorumSet {
	return statement.QuorumSet{Threshold: 1, Nodes: []plan.ID{id}}
}

// plus adds to a counter, up to infinity.
func plus(n, more statement.Counter) statement.Counter { return n + min(more, statement.Infinity-n) }

func oneOf[T comparable](chance *rand.Rand, values ...T) T { return values[chance.IntN(len(values))] }
