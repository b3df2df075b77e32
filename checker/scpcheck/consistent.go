package scpcheck

import (
	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// consistent demands that each statement of an honest node keeps the ballot
// invariants and can follow all that the node said before, in any of its lives.
var consistent = consistentRule.checker("scp-consistent")

type consistencyCheck struct {
	*search
	rec *record.Record
}

// judge takes a statement, and those that its sender made before on the slot.
func (c *consistencyCheck) judge(s *signed, earlier []*signed) {
	if c.stopped {
		return
	}
	c.judged++
	flaw := s.flaw()
	if flaw != "" {
		c.report(violation(c.rec, flaw, s.slot.index, []int{s.event}, "On slot %d %s broke an invariant (%s) with %v.",
			s.slot.index, c.rec.Plan.Name(s.sender), flaw, s.Body))
		return
	}
	lastNomination := latest(earlier, true)
	for _, before := range earlier {
		// Nominees only grow, so the last nomination stands for those before it.
		if before.Kind == statement.Nominate && before.sharedBody != lastNomination {
			continue
		}
		cause := s.contradicts(before.sharedBody)
		if cause != "" {
			c.report(violation(c.rec, cause, s.slot.index, []int{before.event, s.event}, "On slot %d %s contradicted itself (%s): it said %v, and later %v.",
				s.slot.index, c.rec.Plan.Name(s.sender), cause, before.Body, s.Body))
			return
		}
	}
}

func (c *consistencyCheck) conclude() finding.Finding {
	if c.judged == 0 {
		return checker.NotJudged("No honest node made a statement.")
	}
	return checker.Passed("%d statements of honest nodes keep the invariants and contradict no earlier one.", c.judged)
}

// flaw names the invariant that a statement breaks by itself, if any.
func (s *signed) flaw() string {
	switch {
	case s.illFormed || s.trusts == nil:
		return "ill-formed statement"
	case !subset(s.Accepted, s.Votes):
		return "accepted nominee is not among the votes"
	case s.Kind == statement.Confirm && s.NP < s.NH:
		return "h is not accepted as prepared"
	case s.Kind != statement.Prepare || s.NH == 0:
		return ""
	case s.NH > s.B.N:
		return "h is above b"
	case !s.acceptsPrepare(s.h()):
		return "h is not accepted as prepared"
	case s.NC != 0 && s.acceptsAbort(s.h()):
		return "c outlives the abort of h"
	}
	return ""
}

// contradicts names the reason for which no honest node makes the statement
// after another on the same slot, if there is one. To accept against one's own
// vote is no such reason, and neither is a lower b on entering CONFIRM.
func (s *sharedBody) contradicts(before *sharedBody) string {
	switch {
	case s == before || (s.Kind == statement.Nominate) != (before.Kind == statement.Nominate):
		return ""
	case s.Kind == statement.Nominate:
		if !subset(before.Votes, s.Votes) || !subset(before.Accepted, s.Accepted) {
			return "nominee withdrawn"
		}
		return ""
	case s.committed() && before.committed() && s.B.Value != before.B.Value:
		return "commit accepted for two values"
	case !s.follows(before):
		return "ballot state went back"
	case s.committed():
		if before.acceptsAbort(s.c()) {
			return "commit accepted after its abort"
		}
		return ""
	case s.NC != 0 && aborts(before.B, s.c()):
		return "vote to commit after a vote to abort"
	case before.NC != 0 && !s.votesCommit(before.c(), before.NH) && !s.acceptsAbort(before.c()):
		return "vote to commit withdrawn"
	}
	return ""
}

// follows reports whether a ballot statement is newer than another, and forgets no ballot accepted there.
func (s *sharedBody) follows(before *sharedBody) bool {
	if s.Kind != before.Kind || s.Kind == statement.Externalize {
		return s.Kind > before.Kind
	}
	if compare(s.p(), before.p()) < 0 || compare(s.PPrime, before.PPrime) < 0 || s.Kind == statement.Confirm && (s.NH < before.NH || s.NC < before.NC) {
		return false
	}
	return s.outranks(before)
}
