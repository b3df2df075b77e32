package nemesis

import (
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/nemesis/messages"
)

// MessageTactics returns the tactics that suit any protocol whose messages can be decoded and signed.
func MessageTactics(codec *messages.Codec) []Tactic {
	s := selective{codec}
	return []Tactic{s.rush, s.spreadUnevenly}
}

// rush slows the links between honest nodes, so that the liars hear each step of the protocol
// first and answer it first. A lie that comes after the truth is mostly ignored.
func (s selective) rush(d *Dice) []plan.Fault {
	if len(d.Corrupt) == 0 {
		return s.spreadUnevenly(d)
	}
	attack := plan.Fault{Kind: OneOf(d, byzantine.Mutate, byzantine.Mutate, byzantine.Equivocate, byzantine.OutOfTurn), Target: d.Corrupt}
	if d.IntN(3) > 0 && d.TakesParams(attack.Kind) {
		attack.Params = s.drawTypes(d)
	}
	var links []string
	honest := d.shuffledHonest()
	slices.Sort(honest)
	for _, to := range honest {
		links = append(links, linksTo(to, honest)...)
	}
	hop := plan.Duration(d.Plan.Machine.Hop())
	return []plan.Fault{attack, {Kind: Delay, Links: links, Delay: d.Between(hop, 3*hop)}}
}

// spreadUnevenly lets one step of the protocol reach only some nodes, and other nodes in each
// part of the run. They then enter the next step with different views of what happened.
func (s selective) spreadUnevenly(d *Dice) (faults []plan.Fault) {
	types := s.drawTypes(d)
	kind := OneOf(d, DropMessages, HoldMessages)
	parts := plan.Duration(2 + d.IntN(7))
	part := d.Plan.Duration / (parts + 1) / ms * ms
	for i := range parts {
		faults = append(faults, plan.Fault{Kind: kind, At: (i + 1) * part, For: part, Links: linksInto(d), Params: maps.Clone(types), Insist: true})
	}
	return faults
}
