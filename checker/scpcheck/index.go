package scpcheck

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/sig"
)

// statementIndex holds each distinct, validly signed statement once, decoded.
type statementIndex struct {
	members int
	keys    *sig.Directory
	slots   map[uint64]*slot
	sets    map[string]*quorumSet
	// pool and words make one allocation serve many statements.
	pool  []signed
	words plan.Set
}

type slot struct {
	index  uint64
	bodies []*sharedBody
	// bySender holds each member's own statements, in the order in which it first sent them.
	bySender [][]*signed
	// nominees holds the first values nominated, which most later bodies repeat.
	nominees []value
	// contested says that its ballot statements name more than one value, of which firstValue is the first.
	contested  bool
	firstValue value
	// large says that its statements together may be more than an answer holds.
	large bool
	draws *draws
	// signedBatches says of each value that was judged whether its commands are in order.
	signedBatches map[value]bool
}

// sharedBody is a body, which many nodes may sign.
type sharedBody struct {
	statement.Body
	encoded    []byte
	slot       *slot
	statements []*signed
	// illFormed is whether a node must refuse the body.
	illFormed bool
	// validAfter is one more than a previous timestamp under which its ballots were found valid, or 0.
	validAfter uint64
}

type signed struct {
	*sharedBody
	sender plan.ID
	raw    []byte
	// trusts is nil if the quorum set that the statement claims is not sane.
	trusts  *quorumSet
	heardBy plan.Set
	// event is the first place in the trace that holds the statement.
	event int
	// sent says that the sender has been seen to send it.
	sent bool
	// written says that it has been seen on its way to or from the sender's disk.
	written bool
}

func newStatementIndex(rec *record.Record) *statementIndex {
	return &statementIndex{
		members: rec.Plan.Members(), keys: sig.NewDirectory(rec.Plan, rec.Crypto),
		slots: map[uint64]*slot{}, sets: map[string]*quorumSet{},
	}
}

func (l *statementIndex) slot(index uint64) *slot {
	s := l.slots[index]
	if s == nil {
		s = &slot{index: index, bodies: make([]*sharedBody, 0, usualStatements)}
		l.slots[index] = s
	}
	return s
}

// add returns the index's copy of a statement, or nil if it is forged or
// malformed. The signature of one that is vouched for is not checked.
func (l *statementIndex) add(e *statement.Envelope, event int, trusted bool) *signed {
	slot := l.slot(e.Slot)
	var shared *sharedBody
	for _, known := range slices.Backward(slot.bodies) {
		if bytes.Equal(known.encoded, e.Body) {
			shared = known
			break
		}
	}
	if shared != nil {
		for _, s := range slices.Backward(shared.statements) {
			if s.sender == e.Sender && bytes.Equal(s.raw, e.Raw) {
				return s
			}
		}
	}
	if !trusted && !l.keys.Verify(e.Sender, statement.Tag, e.Signed, e.Signature) {
		return nil
	}
	if shared == nil {
		shared = slot.addBody(e.Body)
		if shared == nil {
			return nil
		}
	}
	s := l.newSigned()
	s.sharedBody = shared
	s.sender = e.Sender
	s.raw = e.Raw
	s.trusts = l.set(e.Quorum)
	s.event = event
	slot.large = slot.large || len(e.Raw) > largestStatement/(2*l.members)
	shared.statements = append(shared.statements, s)
	return s
}

// addBody returns nil for a malformed body.
func (s *slot) addBody(encoded []byte) *sharedBody {
	body, err := statement.DecodeBody(encoded, s.nominees...)
	if err != nil {
		return nil
	}
	shared := &sharedBody{Body: body, encoded: encoded, slot: s, statements: make([]*signed, 0, usualStatements)}
	shared.illFormed = !shared.wellFormed()
	s.bodies = append(s.bodies, shared)
	for _, a := range [...]ballot{body.B, body.P, body.PPrime} {
		if a.N != 0 {
			s.firstValue = cmp.Or(s.firstValue, a.Value)
			s.contested = s.contested || a.Value != s.firstValue
		}
	}
	for _, x := range body.Votes {
		if len(s.nominees) < usualStatements && !slices.Contains(s.nominees, x) {
			s.nominees = append(s.nominees, x)
		}
	}
	return shared
}

// noteSent records that a statement left its sender, and returns those that the sender made before on the slot.
func (l *statementIndex) noteSent(s *signed, event int) (earlier []*signed) {
	s.sent = true
	s.event = event
	if s.slot.bySender == nil {
		s.slot.bySender = make([][]*signed, 0, l.members)
		for room := range slices.Chunk(make([]*signed, l.members*usualStatements), usualStatements) {
			s.slot.bySender = append(s.slot.bySender, room[:0])
		}
	}
	earlier = s.slot.bySender[s.sender]
	s.slot.bySender[s.sender] = append(earlier, s)
	return earlier
}

func (l *statementIndex) newSigned() *signed {
	const batch = 64
	size := (l.members + 63) / 64
	if len(l.pool) == 0 {
		l.pool = make([]signed, batch)
		l.words = make(plan.Set, batch*size)
	}
	s := &l.pool[0]
	s.heardBy = l.words[:size:size]
	l.words = l.words[size:]
	l.pool = l.pool[1:]
	return s
}

// usualStatements is room for a node's statements on an untroubled slot, or for a small cluster's on one body.
const usualStatements = 8

func (l *statementIndex) set(encoded []byte) *quorumSet {
	set, known := l.sets[string(encoded)]
	if !known {
		claimed, err := statement.DecodeQuorumSet(encoded)
		if err == nil {
			set = saneSet(claimed, l.members)
		}
		l.sets[string(encoded)] = set
	}
	return set
}

func (l *statementIndex) namedSet(p *plan.Plan, named plan.QuorumSet) *quorumSet {
	return l.set(statement.NumberQuorumSet(p, named).Append(nil))
}

// latest returns the last nomination, or the last ballot statement, or else an empty one.
func latest(statements []*signed, nomination bool) *sharedBody {
	for _, s := range slices.Backward(statements) {
		if (s.Kind == statement.Nominate) == nomination {
			return s.sharedBody
		}
	}
	return &emptyBody
}

var emptyBody sharedBody
