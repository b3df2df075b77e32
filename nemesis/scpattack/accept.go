package scpattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// falseAccept claims to have accepted what nothing justifies. Fellow targets
// claim the same, in a style that changes with the slot, to all or to half.
// One style is to claim it in the names of all members, under its own signature.
func falseAccept(s byzantine.Setup) byzantine.Step {
	l, impersonate := newLiar(s), len(boasts)+1
	l.version = func(to plan.ID, slot uint64) int {
		plot := l.plot(slot)
		if toAll := plot.whim/impersonate%2 == 0; toAll || plot.deceived.Has(to) {
			return 1 + plot.whim%impersonate
		}
		return 0
	}
	l.lies = func(version int, truth statement.Statement) []statement.Statement {
		b := backed(&truth.Body)
		other := statement.Ballot{N: plus(b.N, 1), Value: rival(b.Value)}
		if version != impersonate {
			return saying(truth, boasts[version-1](truth.Body, b, other)...)
		}
		lies := []statement.Statement{truth}
		for id := range plan.ID(s.Plan.Members()) {
			lies = append(lies, statement.Statement{Sender: id, Slot: truth.Slot, Quorum: truth.Quorum, Body: acceptingCommit(other)})
		}
		return lies
	}
	return l.step
}

// boasts make false claims from the truth, the ballot that it backs, and a higher one with another value.
var boasts = []func(truth statement.Body, b, other statement.Ballot) []statement.Body{
	func(truth statement.Body, b, other statement.Ballot) []statement.Body {
		both := []statement.Value{b.Value, other.Value}
		return []statement.Body{{Votes: both, Accepted: both}, truth}
	},
	func(truth statement.Body, b, other statement.Ballot) []statement.Body {
		return []statement.Body{truth, {Kind: statement.Prepare, B: other, P: other, PPrime: b, NC: other.N, NH: other.N}}
	},
	func(truth statement.Body, b, _ statement.Ballot) []statement.Body {
		return []statement.Body{truth, acceptingCommit(b)}
	},
	func(truth statement.Body, _, other statement.Ballot) []statement.Body {
		return []statement.Body{truth, acceptingCommit(other)}
	},
	func(truth statement.Body, b, other statement.Ballot) []statement.Body {
		return []statement.Body{truth, acceptingCommit(b), acceptingCommit(other)}
	},
	func(truth statement.Body, _, other statement.Ballot) []statement.Body {
		return []statement.Body{{Kind: statement.Externalize, B: other, NH: other.N}, truth}
	},
}

func acceptingCommit(b statement.Ballot) statement.Body {
	return statement.Body{Kind: statement.Confirm, B: b, NP: b.N, NC: b.N, NH: b.N}
}
