package scpcheck

import (
	"bytes"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/sig"
)

// ledger holds each distinct, validly signed statement once, decoded.
type ledger struct {
	members int
	keys    *sig.Directory
	slots   map[uint64]*slot
	sets    map[string]*quorumSet
	// pool and words make one allocation serve many statements.
	pool  []signed
	words plan.Set
}

type slot struct {
	index   uint64
	sayings []*saying
	// said holds each member's own statements, in the order in which it first sent them.
	said [][]*signed
	// nominees holds the first values nominated, which most later sayings repeat.
	nominees []value
}

// saying is a body, which many nodes may sign.
type saying struct {
	statement.Body
	encoded    []byte
	slot       *slot
	statements []*signed
	// illFormed is whether a node must refuse the body.
	illFormed bool
}

type signed struct {
	*saying
	sender plan.ID
	raw    []byte
	// trusts is nil if the quorum set that the statement claims is not sane.
	trusts  *quorumSet
	heardBy plan.Set
	// event is the first place in the trace that holds the statement.
	event int
	// sent says that the sender has been seen to send it.
	sent bool
}

func newLedger(rec *record.Record) *ledger {
	return &ledger{
		members: rec.Plan.Members(), keys: sig.NewDirectory(rec.Plan, rec.Crypto),
		slots: map[uint64]*slot{}, sets: map[string]*quorumSet{},
	}
}

func (l *ledger) slot(index uint64) *slot {
	s := l.slots[index]
	if s == nil {
		s = &slot{index: index, sayings: make([]*saying, 0, usualStatements)}
		l.slots[index] = s
	}
	return s
}

// enter returns the ledger's copy of a statement, or nil if it is forged or
// malformed. The signature of one that is vouched for is not checked.
func (l *ledger) enter(e *statement.Envelope, event int, vouched bool) *signed {
	slot := l.slot(e.Slot)
	var said *saying
	for _, known := range slices.Backward(slot.sayings) {
		if bytes.Equal(known.encoded, e.Body) {
			said = known
			break
		}
	}
	if said != nil {
		for _, s := range slices.Backward(said.statements) {
			if s.sender == e.Sender && bytes.Equal(s.raw, e.Raw) {
				return s
			}
		}
	}
	if !vouched && !l.keys.Verify(e.Sender, statement.Tag, e.Signed, e.Signature) {
		return nil
	}
	if said == nil {
		if said = slot.addSaying(e.Body); said == nil {
			return nil
		}
	}
	s := l.newSigned()
	s.saying, s.sender, s.raw, s.trusts, s.event = said, e.Sender, e.Raw, l.set(e.Quorum), event
	said.statements = append(said.statements, s)
	return s
}

// addSaying returns nil for a malformed body.
func (s *slot) addSaying(encoded []byte) *saying {
	body, err := statement.DecodeBody(encoded, s.nominees...)
	if err != nil {
		return nil
	}
	said := &saying{Body: body, encoded: encoded, slot: s, statements: make([]*signed, 0, usualStatements)}
	said.illFormed = !said.wellFormed()
	s.sayings = append(s.sayings, said)
	for _, x := range body.Votes {
		if len(s.nominees) < usualStatements && !slices.Contains(s.nominees, x) {
			s.nominees = append(s.nominees, x)
		}
	}
	return said
}

// noteSent records that a statement left its sender, and returns those that the sender made before on the slot.
func (l *ledger) noteSent(s *signed, event int) (earlier []*signed) {
	s.sent, s.event = true, event
	if s.slot.said == nil {
		s.slot.said = make([][]*signed, 0, l.members)
		for room := range slices.Chunk(make([]*signed, l.members*usualStatements), usualStatements) {
			s.slot.said = append(s.slot.said, room[:0])
		}
	}
	earlier = s.slot.said[s.sender]
	s.slot.said[s.sender] = append(earlier, s)
	return earlier
}

func (l *ledger) newSigned() *signed {
	const batch = 64
	size := (l.members + 63) / 64
	if len(l.pool) == 0 {
		l.pool, l.words = make([]signed, batch), make(plan.Set, batch*size)
	}
	s := &l.pool[0]
	s.heardBy, l.words, l.pool = l.words[:size:size], l.words[size:], l.pool[1:]
	return s
}

// usualStatements is room for a node's statements on an untroubled slot, or for a small cluster's on one saying.
const usualStatements = 8

func (l *ledger) set(encoded []byte) *quorumSet {
	set, known := l.sets[string(encoded)]
	if !known {
		if claimed, err := statement.DecodeQuorumSet(encoded); err == nil {
			set = saneSet(claimed, l.members)
		}
		l.sets[string(encoded)] = set
	}
	return set
}

// latest returns the last nomination, or the last ballot statement, or else an empty one.
func latest(statements []*signed, nomination bool) *saying {
	for _, s := range slices.Backward(statements) {
		if (s.Kind == statement.Nominate) == nomination {
			return s.saying
		}
	}
	return &silence
}

var silence saying
