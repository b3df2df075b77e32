package scp

import (
	"slices"

	"github.com/faultline/faultline/impl/scp/statement"
)

// This file says what a statement means by itself: whether it is well formed,
// whether it replaces another, and which claims it backs.

type (
	ballot  = statement.Ballot
	counter = statement.Counter
	value   = statement.Value
)

const infinity = statement.Infinity

// covers reports whether a is at most b and has its value, so that to prepare b is to prepare a.
func covers(b, a ballot) bool { return a.N <= b.N && a.Value == b.Value }

// aborts reports whether a is below b and has another value, so that to prepare b is to abort a.
func aborts(b, a ballot) bool { return a.Value != b.Value && a.Compare(b) < 0 }

func wellFormed(s *statement.Body) bool {
	switch s.Kind {
	case statement.Nominate:
		return len(s.Votes)+len(s.Accepted) > 0 && isValueSet(s.Votes) && isValueSet(s.Accepted)
	case statement.Prepare:
		return s.B.N > 0 &&
			(s.P.IsNull() || s.PPrime.IsNull() || aborts(s.P, s.PPrime)) &&
			s.NH <= s.P.N &&
			(s.NC == 0 || s.NC <= s.NH && s.NH <= s.B.N)
	case statement.Confirm:
		return 0 < s.NC && s.NC <= s.NH && s.NH <= s.B.N
	default:
		return 0 < s.B.N && s.B.N <= s.NH
	}
}

func isValueSet(values []value) bool {
	for i := 1; i < len(values); i++ {
		if values[i-1] >= values[i] {
			return false
		}
	}
	return len(values) <= mostNominated
}

// newer reports whether s replaces old. Both are nominations, or neither is.
func newer(s, old *statement.Body) bool {
	if s.Kind != old.Kind {
		return s.Kind > old.Kind
	}
	switch s.Kind {
	case statement.Nominate:
		return len(s.Votes)+len(s.Accepted) > len(old.Votes)+len(old.Accepted) &&
			includes(s.Votes, old.Votes) && includes(s.Accepted, old.Accepted)
	case statement.Externalize:
		return false
	default:
		return newerInPhase(s, old)
	}
}

// newerInPhase compares two PREPAREs or two CONFIRMs. The fields that a kind lacks are zero in both.
func newerInPhase(s, old *statement.Body) bool {
	switch {
	case s.B != old.B:
		return s.B.Compare(old.B) > 0
	case s.P != old.P:
		return s.P.Compare(old.P) > 0
	case s.PPrime != old.PPrime:
		return s.PPrime.Compare(old.PPrime) > 0
	case s.NP != old.NP:
		return s.NP > old.NP
	}
	return s.NH > old.NH
}

func includes(set, subset []value) bool {
	return !slices.ContainsFunc(subset, func(x value) bool { return !has(set, x) })
}

// fewValues are quicker to compare one by one than to bisect.
const fewValues = 8

func has(set []value, x value) bool {
	if len(set) <= fewValues {
		return slices.Contains(set, x)
	}
	_, found := slices.BinarySearch(set, x)
	return found
}

func with(set []value, x value) []value {
	at, found := slices.BinarySearch(set, x)
	if found {
		return set
	}
	return slices.Insert(set, at, x)
}

func onNominating(s *statement.Body, x value) support {
	if has(s.Accepted, x) {
		return accepted
	}
	return supportIf(has(s.Votes, x), voted)
}

// onPreparing counts every ballot up to p' as accepted, whatever its value: p and p' together abort all that lies below it.
func onPreparing(s *statement.Body, a ballot) support {
	switch {
	case s.Kind == statement.Prepare && (covers(s.P, a) || a.Compare(s.PPrime) <= 0):
		return accepted
	case s.Kind == statement.Prepare:
		return supportIf(covers(s.B, a), voted)
	case a.Value != s.B.Value:
		return silent
	case s.Kind == statement.Externalize || a.N <= s.NP:
		return accepted
	}
	return voted
}

// span is a range of counters, both ends included. The zero span is none.
type span struct{ lo, hi counter }

func onCommitting(s *statement.Body, x value, r span) support {
	switch {
	case s.Kind == statement.Externalize:
		return supportIf(s.B.N <= r.lo && s.B.Value == x, accepted)
	case s.NC == 0 || r.lo < s.NC || s.B.Value != x:
		return silent
	case s.Kind == statement.Prepare:
		return supportIf(r.hi <= s.NH, voted)
	case r.hi <= s.NH:
		return accepted
	}
	return voted
}

// votesToCommit reports whether a ballot statement votes to commit any ballot, which then has the value of B.
func votesToCommit(s *statement.Body) bool { return s.NC != 0 || s.Kind == statement.Externalize }

func counterOf(s *statement.Body) counter {
	if s.Kind == statement.Externalize {
		return infinity
	}
	return s.B.N
}

// appendCandidates appends the ballots that a statement gives reason to prepare, unless they are there already.
func appendCandidates(candidates []ballot, s *statement.Body) []ballot {
	add := func(n counter, x value) {
		if n != 0 && !slices.Contains(candidates, ballot{N: n, Value: x}) {
			candidates = append(candidates, ballot{N: n, Value: x})
		}
	}
	if s.Kind == statement.Prepare {
		add(s.B.N, s.B.Value)
		add(s.P.N, s.P.Value)
		add(s.PPrime.N, s.PPrime.Value)
		add(s.NH, s.B.Value)
	} else {
		add(infinity, s.B.Value)
		add(s.NP, s.B.Value)
	}
	return candidates
}

// appendBoundaries appends the counters at which a statement's support on committing can change, unless they are there already.
func appendBoundaries(boundaries []counter, s *statement.Body) []counter {
	if s.Kind == statement.Externalize {
		return withCounter(withCounter(withCounter(boundaries, s.B.N), s.NH), infinity)
	}
	return withCounter(withCounter(boundaries, s.NC), s.NH)
}

func withCounter(counters []counter, k counter) []counter {
	if slices.Contains(counters, k) {
		return counters
	}
	return append(counters, k)
}
