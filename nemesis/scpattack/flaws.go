package scpattack

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// flaw is one reason for which a receiver must drop a statement, or leave it out of a quorum.
type flaw uint8

const (
	flawless flaw = iota
	needsEverybody
	needsNobody
	namedTwice
	nestedTooDeep
	hAboveP
	hAboveB
	cAboveH
	cUnset
	pPrimeAboveP
	flaws
)

func drawFlaw(chance *rand.Rand) flaw {
	if chance.IntN(5) > 0 {
		return flawless
	}
	return flaw(chance.IntN(int(flaws)))
}

func (f flaw) quorumSet(s byzantine.Setup) statement.QuorumSet {
	q := only(s.Self)
	switch f {
	case needsEverybody:
		q = statement.QuorumSet{Threshold: s.Plan.Members(), Nodes: plan.FirstN(s.Plan.Members()).IDs()}
	case needsNobody:
		q.Threshold = 0
	case namedTwice:
		q.Inner = []statement.QuorumSet{q}
	case nestedTooDeep:
		for range plan.MaxQuorumDepth + 1 {
			q = statement.QuorumSet{Threshold: 1, Inner: []statement.QuorumSet{q}}
		}
	}
	return q
}

// spoil keeps as much as it can of what the ballot statement backs.
func (f flaw) spoil(s *statement.Body) {
	switch f {
	case hAboveP:
		s.NH = max(s.NH, 1)
		s.P.N = min(s.P.N, s.NH-1)
	case hAboveB:
		s.NH = plus(s.B.N, 1)
		s.NP = s.NH
		s.P = statement.Ballot{N: s.NH, Value: cmp.Or(s.P.Value, s.B.Value)}
	case cAboveH:
		s.NC = plus(s.NH, 1)
		if s.Kind == statement.Externalize {
			s.NH = s.B.N - 1
		}
	case cUnset:
		s.NC = 0
	case pPrimeAboveP:
		s.PPrime = s.P
	}
}

// invalidValue returns a value that just fails one test of validity.
func invalidValue(slot *heardSlot, chance *rand.Rand) statement.Value {
	last := slot.previous.Millis()
	unsigned := slot.previous.Batch()
	if len(unsigned) > 0 {
		unsigned[len(unsigned)-1]++
	} else {
		unsigned = command.Batch{1}
	}
	const tooMany = 24
	return oneOf(chance,
		cmp.Or(slot.previous, statement.NewValue(0, nil)),
		statement.NewValue(last+uint64(time.Minute.Milliseconds())+1, nil),
		statement.NewValue(slot.millis, unsigned),
		statement.NewValue(slot.millis+2, slices.Repeat(slot.previous.Batch(), tooMany)),
	)
}
