// Package scpattack holds the Byzantine behaviours that understand SCP's statements.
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

// Equivocate tells half of the node's neighbours, drawn anew for each slot, that
// it backs a rival value wherever it tells the others the truth. The rival is
// valid, and fellow targets pick the same half and the same rival. So a lying
// leader splits the nomination, and enough liars fork the log.
//
// A fault with groups is played by byzantine.TwoFaced instead.
func Equivocate(s byzantine.Setup) byzantine.Step {
	if len(s.Fault.Groups) > 0 {
		return byzantine.TwoFaced(s)
	}
	e := &equivocator{Setup: s, victims: s.Plan.Neighbours()[s.Self].Without(s.Plan.SetOf(s.Fault.Target))}
	if e.victims.Len() == 0 {
		e.victims = s.Plan.Neighbours()[s.Self]
	}
	return e.step
}

type equivocator struct {
	byzantine.Setup
	victims plan.Set
	plot    plot
	// opened is the last slot in which the node has spoken or meddled.
	opened uint64
	// truth and lie save signing a broadcast again for each receiver.
	truth, lie []byte
}

// plot is how the liars treat one slot.
type plot struct {
	slot     uint64
	deceived plan.Set
	// hasty liars claim to have accepted the rival from the start. The others go
	// through the phases in step with the truth.
	hasty bool
}

func (e *equivocator) plotFor(slot uint64) plot {
	if e.plot.slot != slot {
		chance := plan.Stream(e.Plan.Seed, "scp equivocation", strconv.FormatUint(slot, 10))
		e.plot = plot{slot: slot, hasty: chance.IntN(2) == 0}
		for _, id := range chance.Perm(e.Plan.Members()) {
			if e.victims.Has(plan.ID(id)) && 2*e.plot.deceived.Len() < e.victims.Len() {
				e.plot.deceived.Add(plan.ID(id))
			}
		}
	}
	return e.plot
}

func (e *equivocator) step(in node.Event, out *node.Effects) {
	e.Intercept(in, out, func(send record.Event) {
		if lie := e.lieFor(send); lie != nil {
			e.Forge(send.Peer, lie, out)
		} else {
			out.List = append(out.List, send)
		}
	})
	if in.Kind == node.Message && !in.From.IsClient() {
		e.meddle(in.Data, out)
	}
}

// lieFor returns what to send in place of a message, or nil to send the truth.
func (e *equivocator) lieFor(send record.Event) []byte {
	if send.Peer.IsClient() {
		return nil
	}
	slot, ok := statement.Slot(send.Data)
	if !ok || !e.plotFor(slot).deceived.Has(send.Peer) {
		return nil
	}
	if !bytes.Equal(send.Data, e.truth) {
		e.truth, e.lie = send.Data, e.twistMessage(send.Data)
	}
	return e.lie
}

// twistMessage returns nil for a message that holds no statement of the node's own.
func (e *equivocator) twistMessage(data []byte) []byte {
	m, _ := statement.Decode(data) // The caller has read its slot.
	var twisted statement.Bundle
	for envelope := range m.Statements.All() {
		if envelope.Sender == e.Self {
			if body, err := statement.DecodeBody(envelope.Body); err == nil {
				e.opened = max(e.opened, envelope.Slot)
				envelope.Body = twist(body, e.plot.hasty).Append(nil)
				envelope.Raw = envelope.Sign(e.Keys)
			}
		}
		twisted = append(twisted, envelope.Raw...)
	}
	if bytes.Equal(twisted, m.Statements) {
		return nil
	}
	m.Statements = twisted
	return m.Encode()
}

// meddle answers the first nomination of a slot, if the honest node inside has not:
// it backs that value to one half and its rival to the other, whoever leads. Thus
// even a node that nobody listens to equivocates.
func (e *equivocator) meddle(data []byte, out *node.Effects) {
	m, _ := statement.Decode(data) // A malformed message has no statements.
	var first statement.Envelope
	if !m.Statements.Next(&first) || first.Slot <= e.opened || first.Kind() != statement.Nominate {
		return
	}
	heard, err := first.Open()
	if err != nil {
		return
	}
	e.opened = heard.Slot
	plot := e.plotFor(heard.Slot)
	say := func(body *statement.Body) []byte {
		echo := statement.Statement{Sender: e.Self, Slot: heard.Slot, Quorum: heard.Quorum, Body: *body}
		return statement.Message{Head: heard.Slot, Statements: echo.Sign(e.Keys)}.Encode()
	}
	out.Multicast(e.victims.Without(plot.deceived), say(&heard.Body))
	lie := say(twist(heard.Body, plot.hasty))
	for id := range plot.deceived.All() {
		e.Forge(id, lie, out)
	}
}

// twist returns a well-formed statement that backs the rivals of a statement's values.
func twist(s statement.Body, hasty bool) *statement.Body {
	if s.Kind == statement.Nominate {
		s.Votes, s.Accepted = rivals(s.Votes), rivals(s.Accepted)
		if hasty {
			s.Accepted = s.Votes
		}
		return &s
	}
	s.B.Value = rival(s.B.Value)
	switch {
	case s.Kind == statement.Prepare && hasty:
		return &statement.Body{Kind: statement.Confirm, B: s.B, NP: s.B.N, NC: 1, NH: s.B.N}
	case !s.P.IsNull():
		s.P.Value, s.PPrime = s.B.Value, statement.Ballot{}
	}
	return &s
}

// rival is a moment later than x, so that it wins a tie of ballots, and drops its commands.
func rival(x statement.Value) statement.Value { return statement.NewValue(x.Millis()+1, nil) }

func rivals(values []statement.Value) []statement.Value {
	var all []statement.Value
	for _, x := range values {
		all = append(all, rival(x))
	}
	return slices.Compact(all)
}
