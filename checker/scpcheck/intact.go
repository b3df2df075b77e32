package scpcheck

import (
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// intactness demands of the nodes promised progress that no two accept contradictory
// claims, and that what one confirmed before the heal all confirm in the end.
var intactness = intactRule.checker("scp-intact")

type intactnessCheck struct {
	*search
	rec *record.Record
	// intact is empty if the run cannot be judged.
	intact plan.Set
	// confirmations holds the statements from before the heal that confirm something.
	confirmations []*signed
}

func newIntactnessCheck(rec *record.Record, s *search) *intactnessCheck {
	c := &intactnessCheck{search: s, rec: rec}
	// Outside the fault model the promised nodes may form several intact sets, which owe each other nothing.
	if rec.Guarantee.Broken == "" {
		c.intact = rec.Guarantee.Progress
	}
	return c
}

func (c *intactnessCheck) judge(s *signed) {
	if c.stopped || s.Kind == statement.Nominate || !c.intact.Has(s.sender) {
		return
	}
	c.judged++
	if slices.ContainsFunc(s.slot.intactOpinions, func(other *signed) bool { return other.sharedBody == s.sharedBody }) {
		return
	}
	s.slot.intactOpinions = append(s.slot.intactOpinions, s)
	for _, other := range s.slot.intactOpinions {
		if other.opposes(s.sharedBody) || s.opposes(other.sharedBody) {
			c.report(violation(c.rec, "contradictory accepts", s.slot.index, []int{other.event, s.event},
				"On slot %d intact nodes accepted contradictory claims: %s said %v, and %s said %v.",
				s.slot.index, c.rec.Plan.Name(other.sender), other.Body, c.rec.Plan.Name(s.sender), s.Body))
		}
	}
	if s.Kind != statement.Confirm && s.NH != 0 && c.rec.Trace[s.event].At <= c.rec.Healed {
		c.confirmations = append(c.confirmations, s)
	}
}

func (c *intactnessCheck) conclude() finding.Finding {
	rec := c.rec
	switch {
	case c.intact.Len() == 0:
		return checker.NotJudged("These faults may leave no intact set of nodes, or more than one.")
	case c.judged == 0:
		return checker.NotJudged("No intact node made a statement about a ballot.")
	// The liveness checker knows whether the end has come, or the machine was merely slow.
	case rec.Ended >= rec.Healed+rec.Guarantee.Within && checker.Liveness.Check(rec).Verdict == finding.Violation:
		s, laggard := unshared(rec, c.confirmations)
		if s != nil {
			f := violation(rec, "confirmation never spread", s.slot.index, []int{s.event},
				"On slot %d %s said %v, but %s, which is intact too, never confirmed that.",
				s.slot.index, rec.Plan.Name(s.sender), s.Body, rec.Plan.Name(laggard))
			f.Nodes = append(f.Nodes, laggard)
			c.report(f)
		}
	}
	return checker.Passed("The %d intact nodes accepted no contradictory claims, and none was left behind on a confirmed one.", c.intact.Len())
}

// opposes reports whether the statement accepts the abort of a ballot that the other accepts as committed.
func (s *sharedBody) opposes(other *sharedBody) bool {
	return other.committed() && (s.acceptsAbort(other.c()) || s.committed() && s.B.Value != other.B.Value)
}

// unshared returns the first confirmation that an intact node lacks at the end, and that node.
func unshared(rec *record.Record, confirmations []*signed) (*signed, plan.ID) {
	heights := make([]uint64, len(rec.Plan.Nodes))
	for _, d := range rec.Decisions {
		heights[d.Node] = max(heights[d.Node], d.Height)
	}
	for _, s := range confirmations {
		for id := range rec.Guarantee.Progress.All() {
			if id != s.sender && heights[id] < s.slot.index && !latest(s.slot.bySender[id], false).shares(s.sharedBody) {
				return s, id
			}
		}
	}
	return nil, 0
}

// shares reports whether the last statement of an undecided node shows that it has got as far as a confirmation.
func (s *sharedBody) shares(confirmation *sharedBody) bool {
	h := confirmation.h()
	// h stays unset while b has another value, and then only p can show it.
	hidden := s.B.Value != h.Value && compare(s.P, h) >= 0
	return confirmation.Kind == statement.Prepare && (s.committed() || s.NH >= h.N || hidden)
}
