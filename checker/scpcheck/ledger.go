package scpcheck

import (
	"bytes"
	"iter"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/sig"
)

// ledger holds each distinct, validly signed statement once, decoded.
type ledger struct {
	rec     *record.Record
	members int
	keys    *sig.Directory
	slots   map[uint64]*slot
	sets    map[string]*quorumSet
	// recent holds the last message read of each node, since a broadcast is in the trace many times.
	recent []message
	// ownOnly is for reading honest nodes' sends, and passes over what they relay for others.
	ownOnly bool
	// pool and words make one allocation serve many statements.
	pool  []signed
	words plan.Set
}

type message struct {
	data       []byte
	statements []*signed
}

type slot struct {
	index   uint64
	sayings []*saying
	// said holds each member's own statements, in the order in which it first sent them.
	said [][]*signed
}

// saying is a body, which many nodes may sign.
type saying struct {
	statement.Body
	encoded    []byte
	slot       *slot
	statements []*signed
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
		rec: rec, members: rec.Plan.Members(), keys: sig.NewDirectory(rec.Plan, rec.Crypto),
		slots: map[uint64]*slot{}, sets: map[string]*quorumSet{}, recent: make([]message, len(rec.Plan.Nodes)),
	}
}

func (l *ledger) slot(index uint64) *slot {
	s := l.slots[index]
	if s == nil {
		s = &slot{index: index}
		l.slots[index] = s
	}
	return s
}

// betweenNodes reports whether the event is a Send or a Receive that no client has a part in.
func betweenNodes(e *record.Event) bool {
	return (e.Kind == record.Send || e.Kind == record.Receive) && !e.Actor.IsClient() && !e.Peer.IsClient()
}

// read returns the genuine statements of a message between nodes, valid until the next call.
func (l *ledger) read(event int) []*signed {
	e := &l.rec.Trace[event]
	author := e.Actor
	if e.Kind == record.Receive {
		author = e.Peer
	}
	last := &l.recent[author]
	if bytes.Equal(last.data, e.Data) {
		return last.statements
	}
	last.data, last.statements = e.Data, last.statements[:0]
	m, _ := statement.Decode(e.Data) // A malformed message has no statements.
	var envelope statement.Envelope
	for m.Statements.Next(&envelope) {
		if l.ownOnly && envelope.Sender != author {
			continue
		}
		// Only in a routed message does an honest node pass on, unread, what may be forged in its name.
		vouched := l.ownOnly && len(m.Route) == 0
		if s := l.enter(&envelope, event, vouched); s != nil {
			last.statements = append(last.statements, s)
		}
	}
	return last.statements
}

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
		body, err := statement.DecodeBody(e.Body)
		if err != nil {
			return nil
		}
		said = &saying{Body: body, encoded: e.Body, slot: slot, statements: make([]*signed, 0, min(l.members, usualStatements))}
		slot.sayings = append(slot.sayings, said)
	}
	s := l.newSigned()
	s.saying, s.sender, s.raw, s.trusts, s.event = said, e.Sender, e.Raw, l.set(e.Quorum), event
	said.statements = append(said.statements, s)
	return s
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

// news yields the statements that the actor of a Send makes there for the first
// time, each with those that it made before on the slot.
func (l *ledger) news(event int) iter.Seq2[*signed, []*signed] {
	return func(yield func(*signed, []*signed) bool) {
		node := l.rec.Trace[event].Actor
		for _, s := range l.read(event) {
			if s.sender != node || s.sent {
				continue
			}
			s.sent, s.event = true, event
			if s.slot.said == nil {
				s.slot.said = make([][]*signed, l.members)
			}
			earlier := s.slot.said[node]
			if earlier == nil {
				earlier = make([]*signed, 0, usualStatements)
			}
			s.slot.said[node] = append(earlier, s)
			if !yield(s, earlier) {
				return
			}
		}
	}
}

// allNews is news for the whole trace and a set of nodes.
func allNews(rec *record.Record, nodes plan.Set) iter.Seq2[*signed, []*signed] {
	return func(yield func(*signed, []*signed) bool) {
		l := newLedger(rec)
		l.ownOnly = true
		for i := range l.rec.Trace {
			if e := &l.rec.Trace[i]; e.Kind != record.Send || !nodes.Has(e.Actor) || !betweenNodes(e) {
				continue
			}
			for s, earlier := range l.news(i) {
				if !yield(s, earlier) {
					return
				}
			}
		}
	}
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
