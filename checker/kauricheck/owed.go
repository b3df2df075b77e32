package kauricheck

import (
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
)

// owedMessage is a message that a replica owes. It is overdue once its deadline has passed
// and the writes up to then are synced, since a message waits for those.
type owedMessage struct {
	kind message.Kind
	// The message goes to the peer or, where that is the replica itself, to each of to.
	peer plan.ID
	to   plan.Set
	// rank must match, unless it is zero.
	rank message.Rank
	// The message must hold at least these.
	qc      message.Rank
	view    uint64
	signers int

	deadline time.Duration
	// passed says that the deadline has, after so many writes.
	passed bool
	writes int
	// event is the place in the trace of the step in which it arose.
	event int
}

// owe adds a message for one peer.
func (r *replica) owe(peer plan.ID, d owedMessage) {
	d.peer = peer
	d.event = r.life.step.event
	r.life.owed = append(r.life.owed, d)
}

func (r *replica) oweAll(to plan.Set, d owedMessage) {
	if len(to) > 0 {
		d.to = to.Clone()
		r.owe(r.id, d)
	}
}

// settledBy reports whether the message is all that was still owed.
func (d *owedMessage) settledBy(m *messageSummary) bool {
	switch {
	case m.kind != d.kind:
		return false
	case m.kind == message.FetchKind:
		return true
	case d.rank != message.Rank{} && d.rank != m.rank, d.qc.Above(m.qc.Rank), d.view > m.provenView(), d.signers > m.signers:
		return false
	case d.to == nil:
		return d.peer == m.peer
	}
	d.to.Remove(m.peer)
	return d.to.Len() == 0
}

func (r *replica) checkOwed() *brokenRule {
	l := &r.life
	for i := len(l.owed) - 1; i >= 0; i-- {
		d := &l.owed[i]
		settled := r.isObsolete(d)
		for j := 0; j < len(l.step.sent) && !settled; j++ {
			settled = d.settledBy(&l.step.sent[j])
		}
		if settled {
			l.owed = slices.Delete(l.owed, i, i+1)
			continue
		}
		if !d.passed && l.passed(d.deadline) {
			d.passed = true
			d.writes = l.written
		}
		if d.passed && l.synced >= d.writes {
			return r.notSent(d).against(d.event)
		}
	}
	return nil
}

// isObsolete reports whether the message would no longer be of use.
func (r *replica) isObsolete(d *owedMessage) bool {
	switch d.kind {
	case message.VotesKind:
		return r.mayBeOvertaken(d.rank)
	case message.FetchKind:
		return r.life.lacked == nil
	}
	return false
}

func (r *replica) notSent(d *owedMessage) *brokenRule {
	to := r.plan.Name(d.peer)
	if d.to != nil {
		to = r.plan.Name(d.to.IDs()[0])
	}
	carrying := ""
	if d.qc.View > 0 {
		carrying = fmt.Sprintf(" with its QC for %v", d.qc)
	}
	switch d.kind {
	case message.ProposalKind:
		return neglected("block not passed down", "did not send the block %v%s to its child %s", d.rank, carrying, to)
	case message.VotesKind:
		return neglected("votes not passed up", "did not pass its votes for %v, %d of them, up to %s by the deadline", d.rank, d.signers, to)
	case message.TimeoutKind:
		return neglected("timeout not sent", "did not send %s its timeout of view %d%s when that was due", to, d.rank.View, carrying)
	case message.NewViewKind:
		return neglected("new view not sent", "did not tell the leader %s%s that it is in view %d", to, carrying, d.rank.View)
	case message.UpdateKind:
		return neglected("laggard not answered", "did not answer the stale timeout of %s%s and proof of view %d", to, carrying, d.view)
	case message.FetchKind:
		return neglected("no fetch", "did not ask in time for a block that it lacks")
	}
	return neglected("fetch not answered", "did not send %s the blocks that it asked for", to)
}

func (l *life) owes(kind message.Kind) bool {
	return slices.ContainsFunc(l.owed, func(d owedMessage) bool { return d.kind == kind })
}
