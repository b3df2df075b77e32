package statement

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

// Message is all that passes between nodes. Only its statements are signed; the
// rest steers their delivery and has no say in any decision.
type Message struct {
	// Head is the slot that the message's author is working on.
	Head uint64
	// Route, if not empty, lists the nodes still to visit, the receiver first.
	// The message is for the last of them.
	Route      []plan.ID
	Request    *Request
	Statements Bundle
}

// Request asks for statements on Count slots, from Slot on.
type Request struct {
	Slot, Count uint64
	// Wanted nodes are to send their own statements. Helpers add what they hold of
	// others: all on closed slots, and on the open one those of the Lacking.
	Wanted, Helpers, Lacking plan.Set
	// Unheard are neighbours whose messages do not reach the asker. Helpers
	// pass on what those say for a while.
	Unheard plan.Set
	// Trail, if not empty, asks to flood the request through the peer graph. It
	// lists the nodes that have sent it so far, the asker first.
	Trail []plan.ID
}

const (
	hasRoute = 1 << iota
	hasRequest
)

// Encode returns the message's bytes.
func (m Message) Encode() []byte {
	const usualHeader = 8
	b := wire.AppendUint(make([]byte, 1, usualHeader+len(m.Statements)), m.Head)
	if len(m.Route) > 0 {
		b[0] |= hasRoute
		b = appendIDs(b, m.Route)
	}
	q := m.Request
	if q != nil {
		b[0] |= hasRequest
		b = wire.AppendUint(wire.AppendUint(b, q.Slot), q.Count)
		for _, set := range []plan.Set{q.Wanted, q.Helpers, q.Lacking, q.Unheard} {
			b = appendSet(b, set)
		}
		b = appendIDs(b, q.Trail)
	}
	return append(b, m.Statements...)
}

// Decode reads a message, whose statements go on sharing b and are not yet looked at.
func Decode(b []byte) (m Message, err error) {
	err = m.Decode(b)
	return m, err
}

// Decode is the function Decode into an empty message, which spares the hottest callers a copy.
func (m *Message) Decode(b []byte) error {
	r := wire.NewReader(b)
	parts := r.UintUpTo(hasRoute | hasRequest)
	m.Head = r.Uint()
	if parts&hasRoute != 0 {
		m.Route = readIDs(&r)
		if len(m.Route) == 0 {
			r.Fail()
		}
	}
	if parts&hasRequest != 0 {
		m.Request = &Request{
			Slot: r.Uint(), Count: r.Uint(),
			Wanted: readSet(&r), Helpers: readSet(&r), Lacking: readSet(&r), Unheard: readSet(&r), Trail: readIDs(&r),
		}
	}
	if r.Failed() {
		*m = Message{}
		return wire.ErrMalformed
	}
	m.Statements = r.Rest()
	return nil
}

// Slot returns the slot of a message's first statement, or else of its request.
func Slot(message []byte) (uint64, bool) {
	m, err := Decode(message)
	var first Envelope
	switch {
	case err == nil && m.Statements.Next(&first):
		return first.Slot, true
	case m.Request != nil:
		return m.Request.Slot, true
	}
	return 0, false
}

func appendSet(b []byte, set plan.Set) []byte {
	for len(set) > 0 && set[len(set)-1] == 0 {
		set = set[:len(set)-1]
	}
	b = wire.AppendUint(b, uint64(len(set)))
	for _, word := range set {
		b = wire.AppendUint(b, word)
	}
	return b
}

func readSet(r *wire.Reader) plan.Set {
	set := makeList[uint64](r, plan.MaxNodes/64+1)
	for i := range set {
		set[i] = r.Uint()
	}
	if len(set) > 0 && set[len(set)-1] == 0 {
		r.Fail()
	}
	return set
}
