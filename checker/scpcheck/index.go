package scpcheck

import (
	"bytes"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/sig"
)

// statementIndex holds each distinct statement once, decoded.
type statementIndex struct {
	rec     *record.Record
	members int
	keys    *sig.Directory
	slots   map[uint64]*slot
	sets    map[string]*quorumSet
	// planned holds each member's quorum set in the plan.
	planned []*quorumSet
	// lastAdded, nearby and lastSet spare most searches.
	lastAdded    []*signed
	nearby       [8]*slot
	lastSet      *quorumSet
	lastEncoding []byte
	// pool and words make one allocation serve many statements.
	pool  []signed
	words plan.Set
}

type slot struct {
	index  uint64
	bodies []*sharedBody
	// bySender holds each member's own statements, in the order in which it first sent them.
	bySender [][]*signed
	// values holds the first values named, which most later bodies repeat.
	values []value
	// intactOpinions holds, for each body of a ballot statement, the first that an intact node sent.
	intactOpinions []*signed
	// hashed is the last value that a decision was compared with, and hash its hash.
	hashed value
	hash   record.Hash
	followedSlot
}

// sharedBody is a body, which many nodes may sign.
type sharedBody struct {
	statement.Body
	encoded []byte
	slot    *slot
	// statements begins in room, which saves an allocation.
	statements []*signed
	room       [usualStatements]*signed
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
	// event is the place of its first Send by its sender, and until then the first that holds it.
	event int
	// forged says that its signature does not hold, and that an honest sender vouched for it.
	forged bool
	// followed says that followedSlot has taken it into account.
	followed bool
	// sent says that the sender has been seen to send it.
	sent bool
	// written says that it has been seen on its way to or from the sender's disk.
	written bool
}

func newStatementIndex(rec *record.Record) *statementIndex {
	l := &statementIndex{
		rec: rec, members: rec.Plan.Members(), keys: sig.NewDirectory(rec.Plan, rec.Crypto),
		slots: map[uint64]*slot{}, sets: map[string]*quorumSet{},
	}
	l.lastAdded = make([]*signed, l.members)
	for id := range plan.ID(l.members) {
		l.planned = append(l.planned, l.namedSet(rec.Plan.QuorumOf(id)))
	}
	return l
}

func (l *statementIndex) slotAt(index uint64) *slot {
	near := &l.nearby[index%uint64(len(l.nearby))]
	if *near == nil || (*near).index != index {
		if l.slots[index] == nil {
			l.slots[index] = &slot{index: index, bodies: make([]*sharedBody, 0, 2*usualStatements)}
		}
		*near = l.slots[index]
	}
	return *near
}

// add returns the index's copy of a statement, or nil if it is malformed, or forged and not vouched for.
func (l *statementIndex) add(e *statement.Envelope, event int, vouched bool) *signed {
	// A node sends most statements right after it has written them.
	last := &l.lastAdded[int(e.Sender)%l.members]
	if *last == nil || !bytes.Equal((*last).raw, e.Raw) {
		*last = l.findOrAdd(e, event, vouched)
	}
	return *last
}

func (l *statementIndex) findOrAdd(e *statement.Envelope, event int, vouched bool) *signed {
	slot := l.slotAt(e.Slot)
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
	forged := !l.keys.Verify(e.Sender, statement.Tag, e.Signed, e.Signature)
	if forged && !vouched {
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
	s.forged = forged
	shared.statements = append(shared.statements, s)
	return s
}

// addBody returns nil for a malformed body.
func (s *slot) addBody(encoded []byte) *sharedBody {
	shared := &sharedBody{encoded: encoded, slot: s}
	if shared.Decode(encoded, s.values) != nil {
		return nil
	}
	shared.statements = shared.room[:0]
	shared.illFormed = !shared.wellFormed()
	s.bodies = append(s.bodies, shared)
	s.noteValue(shared.B.Value)
	for _, x := range shared.Votes {
		s.noteValue(x)
	}
	return shared
}

func (s *slot) noteValue(x value) {
	if x != "" && len(s.values) < fewValues && !slices.Contains(s.values, x) {
		s.values = append(s.values, x)
	}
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
	if bytes.Equal(encoded, l.lastEncoding) {
		return l.lastSet
	}
	set, known := l.sets[string(encoded)]
	if !known {
		claimed, err := statement.DecodeQuorumSet(encoded)
		if err == nil {
			set = saneSet(claimed, l.members)
		}
		l.sets[string(encoded)] = set
	}
	l.lastSet = set
	l.lastEncoding = encoded
	return set
}

func (l *statementIndex) namedSet(named plan.QuorumSet) *quorumSet {
	return l.set(statement.NumberQuorumSet(l.rec.Plan, named).Append(nil))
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
