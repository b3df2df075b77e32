package scpcheck

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// justified demands that whatever an honest node accepts, confirms or decides,
// and each counter and value that its ballot takes, follows from the statements
// that it had received, under the quorum set that it claims. That this set is in force is for obliged to judge.
var justified = justifiedRule.checker("scp-justified")

// unjustifiedStep is a step that nothing justifies.
type unjustifiedStep struct{ cause, action string }

func unjustified(cause, format string, args ...any) *unjustifiedStep {
	return &unjustifiedStep{cause: "unjustified " + cause, action: fmt.Sprintf(format, args...)}
}

type justificationCheck struct {
	*search
	*statementIndex
	// configured holds the quorum set that each member was given last.
	configured []*quorumSet
	// deciding holds the sets that members claim in the log entries that they have written and not yet reported.
	deciding  map[logEntry]*quorumSet
	knowledge knowledge
}

type logEntry struct {
	node plan.ID
	slot uint64
}

func newJustificationCheck(index *statementIndex, s *search) *justificationCheck {
	c := &justificationCheck{search: s, statementIndex: index, deciding: map[logEntry]*quorumSet{}}
	c.configured = slices.Clone(index.planned)
	return c
}

// markHeardBy notes what a node may have learnt from the message.
func (m *message) markHeardBy(node plan.ID) {
	for _, s := range m.statements {
		if s.sender != node && s.trusts != nil && !s.illFormed && !s.forged {
			s.heardBy.Add(node)
		}
	}
}

// judge takes a statement, and those that its sender made before on the slot.
func (c *justificationCheck) judge(s *signed, earlier []*signed) {
	if !c.stopped {
		before := latest(earlier, s.Kind == statement.Nominate)
		c.reportStep(s.event, c.knowledgeOf(s.sender, s.slot, s.trusts).judge(s.sharedBody, before))
	}
}

// observe takes an honest node's event that is no message between nodes.
func (c *justificationCheck) observe(place int, e *record.Event) {
	switch {
	case e.Kind == record.Write && e.Num < statement.LogEnd:
		proof := statement.Bundle(e.Data)
		var own statement.Envelope
		if proof.Next(&own) {
			c.deciding[logEntry{e.Actor, e.Num}] = c.set(own.Quorum)
		}
	case e.Kind == record.Decide && !c.stopped:
		entry, _ := record.DecodeEntry(*e) // Indexing the record has decoded it once.
		claimed := c.deciding[logEntry{e.Actor, e.Num}]
		delete(c.deciding, logEntry{e.Actor, e.Num})
		c.reportStep(place, c.knowledgeOf(e.Actor, c.slotAt(e.Num), claimed).judgeDecision(entry.ID))
	case e.Kind == record.Configure:
		var named plan.QuorumSet
		if named.UnmarshalText(e.Data) == nil {
			c.configured[e.Actor] = cmp.Or(c.namedSet(named), c.configured[e.Actor])
		}
	}
}

func (c *justificationCheck) knowledgeOf(node plan.ID, s *slot, claimed *quorumSet) *knowledge {
	c.judged++
	c.knowledge.node = node
	c.knowledge.slot = s
	c.knowledge.own = cmp.Or(claimed, c.configured[node])
	return &c.knowledge
}

// reportStep reports the step, unless it is nil.
func (c *justificationCheck) reportStep(place int, step *unjustifiedStep) {
	if step == nil {
		return
	}
	h := &c.knowledge
	f := violation(c.rec, step.cause, h.slot.index, []int{place}, "On slot %d %s %s, which the statements it had received do not justify.",
		h.slot.index, c.rec.Plan.Name(h.node), step.action)
	f.Detail = h.describe(c.rec.Plan)
	c.report(f)
}

func (c *justificationCheck) conclude() finding.Finding {
	if c.judged == 0 {
		return checker.NotJudged("No honest node made a statement or a decision.")
	}
	return checker.Passed("%d statements and decisions of honest nodes follow from what those had received.", c.judged)
}

// judge looks at what a statement adds to the one before it.
func (h *knowledge) judge(s, before *sharedBody) *unjustifiedStep {
	switch s.Kind {
	case statement.Nominate:
		return h.judgeNomination(s, before)
	case statement.Prepare:
		return h.judgePrepare(s, before)
	case statement.Confirm:
		return h.judgeConfirm(s, before)
	}
	if !h.quorum(func(peer *sharedBody) bool { return peer.acceptsCommit(s.B, s.NH) }) {
		return unjustified("confirm commit", "confirmed the commit of %v to %v", s.c(), s.h())
	}
	return nil
}

func (h *knowledge) judgeNomination(s, before *sharedBody) *unjustifiedStep {
	for _, x := range s.Accepted {
		votes := func(peer *sharedBody) bool { return slices.Contains(peer.Votes, x) }
		if !slices.Contains(before.Accepted, x) && !h.mayAccept(votes, acceptsNominee(x)) {
			return unjustified("accept nomination", "accepted the nomination of %v", x)
		}
	}
	return nil
}

func acceptsNominee(x value) claim {
	return func(peer *sharedBody) bool { return slices.Contains(peer.Accepted, x) }
}

func (h *knowledge) judgePrepare(s, before *sharedBody) *unjustifiedStep {
	for _, a := range []ballot{s.P, s.PPrime} {
		if a.N != 0 && !before.acceptsPrepare(a) && !h.mayAcceptPrepared(a) {
			return unjustified("accept prepared", "accepted %v as prepared", a)
		}
	}
	if s.NH != 0 && s.h() != before.h() && !h.mayConfirmPrepared(s.h()) {
		return unjustified("confirm prepared", "confirmed %v as prepared", s.h())
	}
	x := s.B.Value
	if x != before.B.Value && !h.mayCombine(x) && !h.mayConfirmPrepared(ballot{N: 1, Value: x}) {
		return unjustified("ballot value", "put %v on its ballot", x)
	}
	return h.judgeCounter(s, before)
}

func (h *knowledge) judgeConfirm(s, before *sharedBody) *unjustifiedStep {
	c := s.c()
	votes := func(peer *sharedBody) bool { return peer.votesCommit(c, s.NH) }
	accepts := func(peer *sharedBody) bool { return peer.acceptsCommit(c, s.NH) }
	if !accepts(before) && !h.mayAccept(votes, accepts) {
		return unjustified("accept commit", "accepted the commit of %v to %v", c, s.h())
	}
	// Whatever is accepted as committed is prepared.
	if s.NP > s.NH && !before.acceptsPrepare(s.p()) && !h.mayAcceptPrepared(s.p()) {
		return unjustified("accept prepared", "accepted %v as prepared", s.p())
	}
	if s.B.N == s.NH {
		return nil
	}
	return h.judgeCounter(s, before)
}

// judgeCounter knows three ways to a counter past the first: the timer, which
// needs a quorum on the counter before; a blocking set that is there already;
// and a ballot confirmed prepared.
func (h *knowledge) judgeCounter(s, before *sharedBody) *unjustifiedStep {
	n := s.B.N
	if n <= max(1, before.B.N) ||
		h.quorum(func(peer *sharedBody) bool { return peer.counter() >= n-1 }) ||
		h.blocked(func(peer *sharedBody) bool { return peer.counter() >= n }) ||
		h.mayConfirmPrepared(s.B) {
		return nil
	}
	return unjustified("counter", "raised its counter from %v to %v", before.B.N, n)
}

// judgeDecision covers the node that nobody trusts, which sends no EXTERNALIZE.
func (h *knowledge) judgeDecision(id record.Hash) *unjustifiedStep {
	var decided value
	at := slices.IndexFunc(h.slot.bodies, func(s *sharedBody) bool { return s.committed() && h.slot.hashOf(s.B.Value) == id })
	if at >= 0 {
		decided = h.slot.bodies[at].B.Value
	}
	if !h.quorum(func(peer *sharedBody) bool { return at >= 0 && peer.committed() && peer.B.Value == decided }) {
		return unjustified("decision", "decided %v", id)
	}
	return nil
}

func (s *slot) hashOf(x value) record.Hash {
	if x != s.hashed || x == "" {
		s.hashed = x
		s.hash = x.Hash()
	}
	return s.hash
}

func (h *knowledge) mayAcceptPrepared(a ballot) bool {
	votes := func(peer *sharedBody) bool { return peer.votesPrepare(a) }
	accepts := func(peer *sharedBody) bool { return peer.acceptsPrepare(a) }
	return h.knowsValue(a.Value) && h.mayAccept(votes, accepts)
}

func (h *knowledge) mayConfirmPrepared(a ballot) bool {
	return h.knowsValue(a.Value) && h.quorum(func(peer *sharedBody) bool { return peer.acceptsPrepare(a) })
}

// knowsValue keeps a p', which backs lower ballots of any value, from excusing a value that the node made up.
func (h *knowledge) knowsValue(x value) bool {
	heard := func(s *signed) bool { return s.heardBy.Has(h.node) }
	for _, s := range h.slot.bodies {
		if (s.B.Value == x || s.P.Value == x || s.PPrime.Value == x) && slices.ContainsFunc(s.statements, heard) {
			return true
		}
	}
	return h.mayCombine(x)
}

// mayCombine reports whether a confirmed candidate has the timestamp that a composite takes from one.
func (h *knowledge) mayCombine(composite value) bool {
	for _, shared := range h.slot.bodies {
		for _, x := range shared.Accepted {
			if x.Millis() == composite.Millis() && h.quorum(acceptsNominee(x)) {
				return true
			}
		}
	}
	// A node that trusts only itself needs to hear no candidate.
	return h.quorum(func(*sharedBody) bool { return false })
}
