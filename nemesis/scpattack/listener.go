package scpattack

import (
	"maps"
	"math"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// listener is the base of the attacks that make their statements from what their victims
// say. It keeps back every statement that the node inside it would send.
type listener struct {
	byzantine.Setup
	victims plan.Set
	// newest is the highest slot that a victim is known to be on.
	newest uint64
	slots  map[uint64]*heardSlot
	// respond makes the statements that are due after something was heard on the slot.
	respond func(s *heardSlot, out *node.Effects)
	// trusting returns the quorum set to claim.
	trusting func(s *heardSlot, to plan.ID) statement.QuorumSet
}

// heardSlot is what passed between the attacker and its victims on one slot.
type heardSlot struct {
	index uint64
	// millis is a valid timestamp, or 0 until one is known.
	millis uint64
	// previous is the value of the slot before, if that was heard.
	previous    statement.Value
	heard, told []statements
	// steering is nil until steer draws it.
	steering *steering
}

// statements holds one node's newest statements. A zero body stands for none.
type statements struct{ nomination, ballot statement.Body }

func (s *statements) ofKind(kind statement.Kind) *statement.Body {
	if kind == statement.Nominate {
		return &s.nomination
	}
	return &s.ballot
}

// slotsRemembered is how far behind the newest slot a victim is still answered.
const slotsRemembered = 4

func newListener(s byzantine.Setup) *listener {
	l := &listener{Setup: s, victims: victimsOf(s), slots: map[uint64]*heardSlot{}}
	l.trusting = func(*heardSlot, plan.ID) statement.QuorumSet { return only(s.Self) }
	l.slot(1).millis = 1
	return l
}

// slot returns nil for a slot that is long past.
func (l *listener) slot(index uint64) *heardSlot {
	if index > l.newest {
		l.newest = index
		maps.DeleteFunc(l.slots, func(old uint64, _ *heardSlot) bool { return index-old > slotsRemembered })
	}
	if l.slots[index] == nil && l.newest-index <= slotsRemembered {
		members := l.Plan.Members()
		l.slots[index] = &heardSlot{index: index, heard: make([]statements, members), told: make([]statements, members)}
	}
	return l.slots[index]
}

func (l *listener) step(in node.Event, out *node.Effects) {
	_, own := l.Owns(in.Timer)
	if own || in.Fault == l.ID {
		l.tick(out)
		return
	}
	l.Intercept(in, out, func(send record.Event) {
		if send.Fault == 0 && !send.Peer.IsClient() {
			m, _ := statement.Decode(send.Data) // A malformed message has no request.
			if m.Request == nil {
				return
			}
			m.Statements = nil
			send.Data = m.Encode()
		}
		out.List = append(out.List, send)
	})
	if in.Kind == node.Message && l.victims.Has(in.From) {
		l.hear(in, out)
	}
}

// tick asks to hear every victim, also those that the node does not trust, and repeats the newest lies.
func (l *listener) tick(out *node.Effects) {
	out.SetTimer(l.Timer(0), l.Plan.Duration.Std()/ticks)
	request := &statement.Request{Slot: math.MaxUint64, Wanted: l.victims}
	out.Multicast(l.victims, statement.Message{Request: request}.Encode())
	s := l.slots[l.newest]
	for to := range l.victims.All() {
		l.repeat(s, to, out)
	}
	l.respondIfAble(s, out)
}

func (l *listener) hear(in node.Event, out *node.Effects) {
	m, _ := statement.Decode(in.Data) // A malformed message has no statements.
	for e := range m.Statements.All() {
		if e.Sender != in.From {
			continue
		}
		body, err := statement.DecodeBody(e.Body)
		s := l.slot(e.Slot)
		if err != nil || s == nil {
			continue
		}
		*s.heard[in.From].ofKind(body.Kind) = body
		if s.millis == 0 {
			s.millis = ballotOf(&body).Value.Millis()
		}
		l.respondIfAble(s, out)
		if body.Kind == statement.Externalize {
			next := l.slot(e.Slot + 1)
			if next != nil && next.millis == 0 {
				next.previous = body.B.Value
				next.millis = body.B.Value.Millis() + 1
				l.respondIfAble(next, out)
			}
		}
	}
	// Whoever asks may have restarted, and forgotten what it was told.
	if m.Request != nil && l.slots[m.Request.Slot] != nil {
		l.repeat(l.slots[m.Request.Slot], in.From, out)
	}
}

func (l *listener) respondIfAble(s *heardSlot, out *node.Effects) {
	if s.millis != 0 {
		l.respond(s, out)
	}
}

func (l *listener) repeat(s *heardSlot, to plan.ID, out *node.Effects) {
	told := s.told[to]
	if len(told.nomination.Votes) > 0 {
		l.tell(s, to, told.nomination, out)
	}
	if !told.ballot.B.IsNull() {
		l.tell(s, to, told.ballot, out)
	}
}

func (l *listener) tell(s *heardSlot, to plan.ID, body statement.Body, out *node.Effects) {
	*s.told[to].ofKind(body.Kind) = body
	signed := statement.Statement{Sender: l.Self, Slot: s.index, Quorum: l.trusting(s, to), Body: body}.Sign(l.Keys)
	l.Forge(to, statement.Message{Head: s.index, Statements: signed}.Encode(), out)
}
