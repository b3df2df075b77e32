package scpcheck

import (
	"bytes"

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
	// honest nodes answer for what they send in their own name, whether or not its signature holds.
	honest plan.Set
	recent []recentMessages
}

// recentMessages is a ring of one node's last messages. A broadcast is in the
// trace many times, and is often still arriving when the next one leaves.
type recentMessages struct {
	data     [8][]byte
	messages [8]*message
	newest   uint
}

type message struct {
	head    uint64
	route   []plan.ID
	request *statement.Request
	// statements holds those that the index took. Most messages have one, for which room is enough.
	statements []*signed
	room       [1]*signed
	// fromSend says that it was read as it left. Between containers it may seem to arrive first.
	fromSend bool
}

func newReader(rec *record.Record, honest plan.Set) *reader {
	return &reader{statementIndex: newStatementIndex(rec), honest: honest, recent: make([]recentMessages, len(rec.Plan.Nodes))}
}

// read returns the message of an event between nodes.
func (r *reader) read(place int, e *record.Event) *message {
	isSend := e.Kind == record.Send
	recent := &r.recent[e.Peer]
	if isSend {
		recent = &r.recent[e.Actor]
	}
	const size = uint(len(recent.data))
	for age := range size {
		at := (recent.newest - age) % size
		known := recent.messages[at]
		if bytes.Equal(recent.data[at], e.Data) && known != nil && (known.fromSend || !isSend) {
			return known
		}
	}
	m := r.decode(place, e)
	recent.newest++
	recent.data[recent.newest%size] = e.Data
	recent.messages[recent.newest%size] = m
	return m
}

func (r *reader) decode(place int, e *record.Event) *message {
	var decoded statement.Message
	_ = decoded.Decode(e.Data) // A malformed message has no statements.
	m := &message{head: decoded.Head, route: decoded.Route, request: decoded.Request, fromSend: e.Kind == record.Send}
	m.statements = m.room[:0]
	// Only in a routed message does an honest node pass on, unread, what may be forged in its name.
	vouches := m.fromSend && len(m.route) == 0 && r.honest.Has(e.Actor)
	var envelope statement.Envelope
	for decoded.Statements.Next(&envelope) {
		s := r.add(&envelope, place, vouches && envelope.Sender == e.Actor)
		if s != nil {
			m.statements = append(m.statements, s)
		}
	}
	return m
}
