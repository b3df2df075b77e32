package scpcheck

import (
	"bytes"
	"iter"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// betweenNodes reports whether the event is a Send or a Receive that no client has a part in.
func betweenNodes(e *record.Event) bool {
	return (e.Kind == record.Send || e.Kind == record.Receive) && !e.Actor.IsClient() && !e.Peer.IsClient()
}

// reader enters the messages of a trace in an index.
type reader struct {
	*statementIndex
	rec    *record.Record
	recent []recentMessages
}

// recentMessages is a ring of one node's last messages. A broadcast is in the
// trace many times, and is often still arriving when the next one leaves.
type recentMessages struct {
	ring   [4]message
	newest uint
}

type message struct {
	statement.Message
	data []byte
	// statements holds the genuine ones.
	statements []*signed
}

func newReader(rec *record.Record) *reader {
	return &reader{statementIndex: newStatementIndex(rec), rec: rec, recent: make([]recentMessages, len(rec.Plan.Nodes))}
}

// read returns the genuine statements of a message between nodes, valid until the next call.
func (r *reader) read(event int) []*signed { return r.readMessage(event).statements }

func (r *reader) readMessage(event int) *message {
	e := &r.rec.Trace[event]
	recent := &r.recent[e.Actor]
	if e.Kind == record.Receive {
		recent = &r.recent[e.Peer]
	}
	const size = uint(len(recent.ring))
	for age := range size {
		known := &recent.ring[(recent.newest-age)%size]
		if bytes.Equal(known.data, e.Data) {
			return known
		}
	}
	recent.newest++
	oldest := &recent.ring[recent.newest%size]
	genuine := oldest.statements[:0]
	m, _ := statement.Decode(e.Data) // A malformed message has no statements.
	var envelope statement.Envelope
	for m.Statements.Next(&envelope) {
		s := r.add(&envelope, event, false)
		if s != nil {
			genuine = append(genuine, s)
		}
	}
	*oldest = message{Message: m, data: e.Data, statements: genuine}
	return oldest
}

// ownStatements yields each statement of some honest nodes when its maker first
// sends it, with those that it made before on the slot. It passes over the kinds below the least.
func ownStatements(rec *record.Record, nodes plan.Set, least statement.Kind) iter.Seq2[*signed, []*signed] {
	return func(yield func(*signed, []*signed) bool) {
		l := newStatementIndex(rec)
		last := new(record.Event)
		var envelope statement.Envelope
		for i, trace := 0, rec.Trace; i < len(trace); i++ {
			e := &trace[i]
			if e.Kind != record.Send || e.Peer.IsClient() || !nodes.Has(e.Actor) {
				continue
			}
			// The rest of a broadcast holds nothing new.
			if e.Actor == last.Actor && bytes.Equal(e.Data, last.Data) {
				continue
			}
			last = e
			m, _ := statement.Decode(e.Data) // A malformed message has no statements.
			for m.Statements.Next(&envelope) {
				if envelope.Sender != e.Actor || envelope.Kind() < least {
					continue
				}
				// Only in a routed message does an honest node pass on, unread, what may be forged in its name.
				s := l.add(&envelope, i, len(m.Route) == 0)
				if s != nil && !s.sent && !yield(s, l.noteSent(s, i)) {
					return
				}
			}
		}
	}
}
