package scpcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// justified demands that whatever an honest node accepts, confirms or decides,
// and each counter and value that its ballot takes, follows from the statements
// that it had received, under the quorum set that it claims. That this set is in force is for obliged to judge.
var justified = checker.Searching("scp-justified", 0, checkJustified)

// unjustifiedStep is a step that nothing justifies.
type unjustifiedStep struct{ cause, action string }

func unjustified(cause, format string, args ...any) *unjustifiedStep {
	return &unjustifiedStep{cause: "unjustified " + cause, action: fmt.Sprintf(format, args...)}
}

type justificationCheck struct {
	*reader
	// configured holds the quorum set that each member was given last.
	configured []*quorumSet
	// deciding holds, for each member, the sets that it claims in the log entries that it has written and not yet reported.
	deciding  []map[uint64]*quorumSet
	knowledge knowledge
	judged    int
}

func checkJustified(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
	a := &justificationCheck{reader: newReader(rec)}
	a.configured = make([]*quorumSet, a.members)
	a.deciding = make([]map[uint64]*quorumSet, a.members)
	honest := honestMembers(rec)
	for id := range honest.All() {
		a.configure(id, rec.Plan.QuorumOf(id))
		a.deciding[id] = map[uint64]*quorumSet{}
	}
	for i := range rec.Trace {
		if !honest.Has(rec.Trace[i].Actor) {
			continue
		}
		l := a.follow(i)
		if l != nil {
			h := &a.knowledge
			f := violation(rec, l.cause, h.slot.index, []int{i}, "On slot %d %s %s, which the statements it had received do not justify.",
				h.slot.index, rec.Plan.Name(h.node), l.action)
			f.Detail = h.describe(rec.Plan)
			if stopsAt(f) {
				return f
			}
		}
	}
	if a.judged == 0 {
		return checker.NotJudged("No honest node made a statement or a decision.")
	}
	return checker.Passed("%d statements and decisions of honest nodes follow from what those had received.", a.judged)
}

func (a *justificationCheck) configure(id plan.ID, named plan.QuorumSet) {
	a.configured[id] = cmp.Or(a.namedSet(a.rec.Plan, named), a.configured[id])
}

func (a *justificationCheck) follow(event int) *unjustifiedStep {
	e := &a.rec.Trace[event]
	switch {
	case e.Kind == record.Receive && betweenNodes(e):
		for _, s := range a.read(event) {
			if s.sender != e.Actor && s.trusts != nil && !s.illFormed {
				s.heardBy.Add(e.Actor)
			}
		}
	case e.Kind == record.Send && betweenNodes(e):
		for _, s := range a.read(event) {
			if s.sender != e.Actor || s.sent {
				continue
			}
			before := latest(a.noteSent(s, event), s.Kind == statement.Nominate)
			l := a.knowledgeOf(e.Actor, s.slot, s.trusts).judge(s.sharedBody, before)
			if l != nil {
				return l
			}
		}
	case e.Kind == record.Write && e.Num < statement.LogEnd:
		proof := statement.Bundle(e.Data)
		var own statement.Envelope
		if proof.Next(&own) {
			a.deciding[e.Actor][e.Num] = a.set(own.Quorum)
		}
	case e.Kind == record.Decide:
		entry, _ := record.DecodeEntry(*e) // Indexing the record has decoded it once.
		claimed := a.deciding[e.Actor][e.Num]
		delete(a.deciding[e.Actor], e.Num)
		return a.knowledgeOf(e.Actor, a.slot(e.Num), claimed).judgeDecision(entry.ID)
	case e.Kind == record.Configure:
		var named plan.QuorumSet
		if named.UnmarshalText(e.Data) == nil {
			a.configure(e.Actor, named)
		}
	}
	return nil
}

func (a *justificationCheck) knowledgeOf(node plan.ID, s *slot, claimed *quorumSet) *knowledge {
	a.judged++
	a.knowledge.node = node
	a.knowledge.slot = s
	a.knowledge.own = cmp.Or(claimed, a.configured[node])
	return &a.knowledge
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
	at := slices.IndexFunc(h.slot.bodies, func(s *sharedBody) bool { return s.committed() && s.B.Value.Hash() == id })
	if at >= 0 {
		decided = h.slot.bodies[at].B.Value
	}
	if !h.quorum(func(peer *sharedBody) bool { return at >= 0 && peer.committed() && peer.B.Value == decided }) {
		return unjustified("decision", "decided %v", id)
	}
	return nil
}

func (h *knowledge) mayAcceptPrepared(a ballot) bool {
	votes := func(peer *sharedBody) bool { return peer.votesPrepare(a) }
	accepts := func(peer *sharedBody) bool { return peer.acceptsPrepare(a) }
	return h.mayAccept(votes, accepts)
}

func (h *knowledge) mayConfirmPrepared(a ballot) bool {
	return h.quorum(func(peer *sharedBody) bool { return peer.acceptsPrepare(a) })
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

func (h *knowledge) describe(p *plan.Plan) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s trusts %v. On slot %d it had received:\n", p.Name(h.node), h.own.describe(p), h.slot.index)
	for _, shared := range h.slot.bodies {
		h.gather(func(s *sharedBody) bool { return s == shared })
		if len(h.backing) > 0 {
			fmt.Fprintf(&text, "  from %s: %v\n", strings.Join(p.Names(h.nodes), ", "), shared.Body)
		}
	}
	return text.String()
}
