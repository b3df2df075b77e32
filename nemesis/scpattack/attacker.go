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

// strategy is what sets one attack apart.
type strategy struct {
	// version picks what a receiver is told about a slot. Version 0 is the truth.
	version func(to plan.ID, slot uint64) int
	// lies returns what replaces a statement of the node's own in a version: one
	// statement or more, of which all but the first travel alone.
	lies func(version int, truth statement.Statement) []statement.Statement
	// alterMessage, if not nil, may change the unsigned parts of a message of lies.
	alterMessage func(*statement.Message)
}

// attacker tells the lies of one strategy in place of what the node inside it says.
type attacker struct {
	byzantine.Setup
	strategy
	victims  plan.Set
	lastPlan slotPlan

	// latest is the last message with a statement of the node's own, or an invented one.
	latest []byte
	// firstSlot is the slot of its first statement, and ownSlot that of the node's own first.
	firstSlot, ownSlot uint64
	// versions holds each version of that message, which saves signing a broadcast again for each receiver.
	versions map[int][][]byte
}

// slotPlan is what all attackers agree on for one slot, with no message between them.
type slotPlan struct {
	slot uint64
	// deceived is half of the victims.
	deceived plan.Set
	// variant chooses among an attack's styles.
	variant int
}

// ticks is how many times in a run an attack repeats itself.
const ticks = 20

// victimsOf returns the neighbours that are not in on the attack, or all of them if all are.
func victimsOf(s byzantine.Setup) plan.Set {
	neighbours := s.Plan.Neighbours()[s.Self]
	victims := neighbours.Without(s.Plan.SetOf(s.Fault.Target))
	if victims.Len() == 0 {
		return neighbours
	}
	return victims
}

func newAttacker(s byzantine.Setup) *attacker {
	a := &attacker{Setup: s, victims: victimsOf(s), versions: map[int][][]byte{}}
	opening := statement.Statement{
		Sender: s.Self, Slot: 1, Quorum: statement.NumberQuorumSet(s.Plan, s.Plan.QuorumOf(s.Self)),
		Body: statement.Body{Votes: []statement.Value{statement.NewValue(1, nil)}},
	}
	a.note(a.wrap(opening))
	return a
}

func (a *attacker) wrap(s statement.Statement) []byte {
	return statement.Message{Head: s.Slot, Statements: s.Sign(a.Keys)}.Encode()
}

func (a *attacker) slotPlan(slot uint64) slotPlan {
	if a.lastPlan.slot != slot {
		chance := plan.Stream(a.Plan.Seed, "scp plot", string(a.Fault.Kind), strconv.FormatUint(slot, 10))
		a.lastPlan = slotPlan{slot: slot, variant: chance.IntN(1 << 30)}
		for _, id := range chance.Perm(a.Plan.Members()) {
			if a.victims.Has(plan.ID(id)) && 2*a.lastPlan.deceived.Len() < a.victims.Len() {
				a.lastPlan.deceived.Add(plan.ID(id))
			}
		}
	}
	return a.lastPlan
}

func (a *attacker) step(in node.Event, out *node.Effects) {
	_, own := a.Owns(in.Timer)
	if own || in.Fault == a.ID {
		out.SetTimer(a.Timer(0), a.Plan.Duration.Std()/ticks)
		if own {
			for to := range a.victims.All() {
				a.sendVersion(to, a.firstSlot, out)
			}
		}
		return
	}
	a.Intercept(in, out, func(send record.Event) {
		// Another attack's forgery passes, or that attack would leave no evidence.
		if send.Fault == 0 && !send.Peer.IsClient() {
			slot, speaks := a.note(send.Data)
			if speaks && a.sendVersion(send.Peer, slot, out) {
				return
			}
		}
		out.List = append(out.List, send)
	})
}

// note makes a message the latest if it holds a statement of the node's own, and returns that one's slot.
func (a *attacker) note(data []byte) (slot uint64, speaks bool) {
	if bytes.Equal(data, a.latest) {
		return a.ownSlot, true
	}
	m, _ := statement.Decode(data) // A malformed message has no statements.
	for e := range m.Statements.All() {
		if e.Sender == a.Self {
			a.latest = data
			a.ownSlot = e.Slot
			a.firstSlot, _ = statement.Slot(data)
			clear(a.versions)
			return e.Slot, true
		}
	}
	return 0, false
}

// sendVersion sends a receiver its version of the latest message, unless that is the truth.
func (a *attacker) sendVersion(to plan.ID, slot uint64, out *node.Effects) bool {
	version := a.version(to, slot)
	if version == 0 {
		return false
	}
	if a.versions[version] == nil {
		a.versions[version] = a.forgeVersion(version)
	}
	for _, message := range a.versions[version] {
		if bytes.Equal(message, a.latest) {
			out.Send(to, message)
		} else {
			a.Forge(to, message, out)
		}
	}
	return true
}

func (a *attacker) forgeVersion(version int) [][]byte {
	m, _ := statement.Decode(a.latest) // It was decoded when it was noted.
	truth := m.Statements
	m.Statements = make([]byte, 0, len(truth))
	var followUps [][]byte
	for e := range truth.All() {
		if e.Sender == a.Self {
			s, err := e.Open()
			if err == nil {
				lies := a.lies(version, s)
				e.Raw = lies[0].Sign(a.Keys)
				for _, lie := range lies[1:] {
					followUps = append(followUps, a.wrap(lie))
				}
			}
		}
		m.Statements = append(m.Statements, e.Raw...)
	}
	if a.alterMessage != nil {
		a.alterMessage(&m)
	}
	return slices.Insert(followUps, 0, m.Encode())
}
