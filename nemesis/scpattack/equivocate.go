package scpattack

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// equivocate tells half of the node's neighbours, drawn anew for each slot, that
// it backs a rival value wherever it tells the others the truth. The rival is
// valid, and all its targets pick the same half and the same rival. So a lying
// leader splits the nomination, and enough attackers fork the log.
//
// A fault with groups is played by byzantine.TwoFaced instead.
func equivocate(s byzantine.Setup) byzantine.Step {
	if len(s.Fault.Groups) > 0 {
		return byzantine.TwoFaced(s)
	}
	a := newAttacker(s)
	a.version = func(to plan.ID, slot uint64) int {
		slotPlan := a.slotPlan(slot)
		if slotPlan.deceived.Has(to) {
			return followPhases + slotPlan.variant%2
		}
		return 0
	}
	a.lies = func(version int, truth statement.Statement) []statement.Statement {
		return withBodies(truth, withRivalValues(truth.Body, version))
	}
	return func(in node.Event, out *node.Effects) {
		a.step(in, out)
		if in.Kind == node.Message && !in.From.IsClient() {
			a.splitNomination(in.Data, out)
		}
	}
}

// The versions of an equivocation.
const (
	followPhases = iota + 1 // it goes through the phases along with the truth
	acceptEarly             // it claims to have accepted the rival from the start
)

// splitNomination answers the first nomination of a slot, if the honest node inside has not:
// it backs that value to one half and its rival to the other, whoever leads.
func (a *attacker) splitNomination(data []byte, out *node.Effects) {
	var m statement.Message
	_ = m.Decode(data) // A malformed message has no statements.
	var first statement.Envelope
	if !m.Statements.Next(&first) || first.Kind() != statement.Nominate || first.Slot != a.firstSlot+1 {
		return
	}
	echo, err := first.Open()
	if err != nil {
		return
	}
	echo.Sender = a.Self
	a.note(a.wrap(echo))
	for to := range a.victims.All() {
		if !a.sendVersion(to, echo.Slot, out) {
			out.Send(to, a.latest)
		}
	}
}

// withRivalValues returns a well-formed statement that backs the rivals of a statement's values.
func withRivalValues(s statement.Body, version int) statement.Body {
	if s.Kind == statement.Nominate {
		s.Votes = rivals(s.Votes)
		s.Accepted = rivals(s.Accepted)
		if version == acceptEarly {
			s.Accepted = s.Votes
		}
		return s
	}
	s.B.Value = rival(s.B.Value)
	switch {
	case s.Kind == statement.Prepare && version == acceptEarly:
		return acceptingCommit(s.B)
	case !s.P.IsNull():
		s.P.Value = s.B.Value
		s.PPrime = statement.Ballot{}
	}
	return s
}

func rivals(values []statement.Value) []statement.Value {
	var all []statement.Value
	for _, x := range values {
		all = append(all, rival(x))
	}
	return slices.Compact(all)
}
