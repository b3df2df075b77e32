package scpcheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/faultline/faultline/impl/scp/statement"
)

// This file says what a statement asserts.

type (
	ballot  = statement.Ballot
	counter = statement.Counter
	value   = statement.Value
)

func compare(a, b ballot) int {
	if a.N != b.N {
		return cmp.Compare(a.N, b.N)
	}
	return strings.Compare(string(a.Value), string(b.Value))
}

// implies reports whether to prepare b is to prepare a.
func implies(b, a ballot) bool { return a.N <= b.N && a.Value == b.Value }

// aborts reports whether to prepare b is to abort a.
func aborts(b, a ballot) bool { return a.Value != b.Value && compare(a, b) < 0 }

func (s *sharedBody) wellFormed() bool {
	switch s.Kind {
	case statement.Nominate:
		return len(s.Votes)+len(s.Accepted) > 0 && ascending(s.Votes) && ascending(s.Accepted)
	case statement.Prepare:
		if s.P.N != 0 && s.PPrime.N != 0 && !aborts(s.P, s.PPrime) {
			return false
		}
		return s.B.N != 0 && s.NH <= s.P.N && (s.NC == 0 || s.NC <= s.NH && s.NH <= s.B.N)
	case statement.Confirm:
		return s.NC != 0 && s.NC <= s.NH && s.NH <= s.B.N
	default:
		return s.B.N != 0 && s.B.N <= s.NH
	}
}

// outranks orders two ballot statements of one kind by b, p, p' and h.
func (s *sharedBody) outranks(other *sharedBody) bool {
	switch {
	case s.B != other.B:
		return compare(s.B, other.B) > 0
	case s.p() != other.p():
		return compare(s.p(), other.p()) > 0
	case s.PPrime != other.PPrime:
		return compare(s.PPrime, other.PPrime) > 0
	}
	return s.NH > other.NH
}

func ascending(values []value) bool {
	for i := range max(0, len(values)-1) {
		if values[i] >= values[i+1] {
			return false
		}
	}
	return true
}

// fewValues are quicker to compare one by one than to bisect.
const fewValues = 8

// subset and holds need sets that are in order.
func subset(some, all []value) bool {
	for _, x := range some {
		for len(all) > 0 && all[0] != x {
			all = all[1:]
		}
		if len(all) == 0 {
			return false
		}
	}
	return true
}

func holds(ordered []value, x value) bool {
	if len(ordered) <= fewValues {
		return slices.Contains(ordered, x)
	}
	_, found := slices.BinarySearch(ordered, x)
	return found
}

// committed reports whether the statement accepts to commit some ballot.
func (s *sharedBody) committed() bool { return s.Kind >= statement.Confirm }

// c is the lowest ballot that the statement votes or accepts to commit, and h the highest that it names.
func (s *sharedBody) c() ballot {
	if s.Kind == statement.Externalize {
		return s.B
	}
	return ballot{N: s.NC, Value: s.B.Value}
}

func (s *sharedBody) h() ballot { return ballot{N: s.NH, Value: s.B.Value} }

// p is the highest ballot that the statement accepts as prepared.
func (s *sharedBody) p() ballot {
	switch s.Kind {
	case statement.Confirm:
		return ballot{N: s.NP, Value: s.B.Value}
	case statement.Externalize:
		return ballot{N: statement.Infinity, Value: s.B.Value}
	}
	return s.P
}

// counter is 0 for a nomination.
func (s *sharedBody) counter() counter {
	if s.Kind == statement.Externalize {
		return statement.Infinity
	}
	return s.B.N
}

func (s *sharedBody) votesPrepare(a ballot) bool {
	return implies(s.B, a) || s.committed() && s.B.Value == a.Value
}

// acceptsPrepare holds for any value up to p', since p aborts the lower ballots that p' does not.
func (s *sharedBody) acceptsPrepare(a ballot) bool {
	return implies(s.p(), a) || s.PPrime.N != 0 && compare(a, s.PPrime) <= 0
}

func (s *sharedBody) acceptsAbort(a ballot) bool { return aborts(s.p(), a) || aborts(s.PPrime, a) }

// votesCommit and acceptsCommit concern every ballot from c up to the counter hi.
func (s *sharedBody) votesCommit(c ballot, hi counter) bool {
	return s.c().N != 0 && implies(c, s.c()) && (s.committed() || hi <= s.NH)
}

func (s *sharedBody) acceptsCommit(c ballot, hi counter) bool {
	return s.committed() && implies(c, s.c()) && (s.Kind == statement.Externalize || hi <= s.NH)
}
