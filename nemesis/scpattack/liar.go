package scpattack

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// deceit is what sets one attack apart.
type deceit struct {
	// version picks what a receiver is told about a slot. Version 0 is the truth.
	version func(to plan.ID, slot uint64) int
	// lies returns what replaces a statement of the node's own in a version: one
	// statement or more, of which all but the first travel alone.
	lies func(version int, truth statement.Statement) []statement.Statement
	// misdirect, if not nil, may change the unsigned parts of a message of lies.
	misdirect func(*statement.Message)
}

// liar tells the lies of one deceit in place of what the node inside it says.
type liar struct {
	byzantine.Setup
	deceit
	// victims are the neighbours that are not in on the attack, if there are any.
	victims plan.Set
	plotted plot

	// latest is the last message with a statement of the node's own, or an invented one.
	latest []byte
	// firstSlot is the slot of its first statement, and ownSlot that of the node's own first.
	firstSlot, ownSlot uint64
	// told holds each version of that message, which saves signing a broadcast again for each receiver.
	told map[int][][]byte
}

// plot is what fellow liars agree on for one slot, without a word between them.
type plot struct {
	slot uint64
	// deceived is half of the victims.
	deceived plan.Set
	// whim chooses among an attack's styles.
	whim int
}

func newLiar(s byzantine.Setup) *liar {
	neighbours := s.Plan.Neighbours()[s.Self]
	l := &liar{Setup: s, victims: neighbours.Without(s.Plan.SetOf(s.Fault.Target)), told: map[int][][]byte{}}
	if l.victims.Len() == 0 {
		l.victims = neighbours
	}
	opening := statement.Statement{
		Sender: s.Self, Slot: 1, Quorum: statement.NumberQuorumSet(s.Plan, s.Plan.QuorumOf(s.Self)),
		Body: statement.Body{Votes: []statement.Value{statement.NewValue(1, nil)}},
	}
	l.note(l.wrap(opening))
	return l
}

func (l *liar) wrap(s statement.Statement) []byte {
	return statement.Message{Head: s.Slot, Statements: s.Sign(l.Keys)}.Encode()
}

func (l *liar) plot(slot uint64) plot {
	if l.plotted.slot != slot {
		chance := plan.Stream(l.Plan.Seed, "scp plot", string(l.Fault.Kind), strconv.FormatUint(slot, 10))
		l.plotted = plot{slot: slot, whim: chance.IntN(1 << 30)}
		for _, id := range chance.Perm(l.Plan.Members()) {
			if l.victims.Has(plan.ID(id)) && 2*l.plotted.deceived.Len() < l.victims.Len() {
				l.plotted.deceived.Add(plan.ID(id))
			}
		}
	}
	return l.plotted
}

func (l *liar) step(in node.Event, out *node.Effects) {
	if _, own := l.Owns(in.Timer); own || in.Fault == l.ID {
		const ticks = 20
		out.SetTimer(l.Timer(0), l.Plan.Duration.Std()/ticks)
		if own {
			for to := range l.victims.All() {
				l.deceive(to, l.firstSlot, out)
			}
		}
		return
	}
	l.Intercept(in, out, func(send record.Event) {
		// Another attack's forgery passes, or that attack would leave no evidence.
		if send.Fault == 0 && !send.Peer.IsClient() {
			if slot, speaks := l.note(send.Data); speaks && l.deceive(send.Peer, slot, out) {
				return
			}
		}
		out.List = append(out.List, send)
	})
}

// note makes a message the latest if it holds a statement of the node's own, and returns that one's slot.
func (l *liar) note(data []byte) (slot uint64, speaks bool) {
	if bytes.Equal(data, l.latest) {
		return l.ownSlot, true
	}
	m, _ := statement.Decode(data) // A malformed message has no statements.
	for e := range m.Statements.All() {
		if e.Sender == l.Self {
			l.latest, l.ownSlot = data, e.Slot
			l.firstSlot, _ = statement.Slot(data)
			clear(l.told)
			return e.Slot, true
		}
	}
	return 0, false
}

// deceive sends a receiver its version of the latest message, unless that is the truth.
func (l *liar) deceive(to plan.ID, slot uint64, out *node.Effects) bool {
	version := l.version(to, slot)
	if version == 0 {
		return false
	}
	if l.told[version] == nil {
		l.told[version] = l.falsify(version)
	}
	for _, message := range l.told[version] {
		if bytes.Equal(message, l.latest) {
			out.Send(to, message)
		} else {
			l.Forge(to, message, out)
		}
	}
	return true
}

func (l *liar) falsify(version int) [][]byte {
	m, _ := statement.Decode(l.latest) // It was decoded when it was noted.
	truth := m.Statements
	m.Statements = nil
	var sequels [][]byte
	for e := range truth.All() {
		if e.Sender == l.Self {
			if s, err := e.Open(); err == nil {
				lies := l.lies(version, s)
				e.Raw = lies[0].Sign(l.Keys)
				for _, lie := range lies[1:] {
					sequels = append(sequels, l.wrap(lie))
				}
			}
		}
		m.Statements = append(m.Statements, e.Raw...)
	}
	if l.misdirect != nil {
		l.misdirect(&m)
	}
	return slices.Insert(sequels, 0, m.Encode())
}
