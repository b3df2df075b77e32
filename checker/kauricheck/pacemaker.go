package kauricheck

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// pacemaker says when a replica may give its view up, and when it must.
type pacemaker struct {
	// length is the view timer's. In the step it has been from shortest to longest.
	length, shortest, longest time.Duration
	// newest is the highest QC that the replica can have held before the step's message.
	newest message.Rank
	// mayRestart and mustRestart say whether the step restarts the timer.
	mayRestart, mustRestart bool
	// The timer is due from earliest to latest. After the timeout, latest is when that must be sent again.
	entered, earliest, latest time.Duration
	timedOut, censored        bool
	// enteredAwake is entered on the life's awake clock.
	enteredAwake time.Duration
	// timeouts holds the senders of the view's timeouts.
	timeouts plan.Set
}

func (p *pacemaker) setLength(length time.Duration) {
	p.length = length
	p.shortest = min(p.shortest, length)
	p.longest = max(p.longest, length)
}

func (r *replica) enter(view uint64) {
	l := &r.life
	length := min(2*l.length, r.timers.limit)
	if l.view == 0 {
		length = r.timers.base
	}
	clear(l.timeouts)
	l.pacemaker = pacemaker{
		length: length, shortest: length, longest: length, newest: l.newest, mustRestart: true, entered: l.now, timeouts: l.timeouts,
		enteredAwake: l.awake.now,
	}
	l.view = view
	l.position = r.position(view, r.id)
	l.step.entered = true
	l.offers = l.offers[:0]
	l.proposer = proposer{paceEnds: l.now + r.timers.blockInterval, resumed: l.step.kind == record.Boot && r.ever.vote.View >= view}
}

func (r *replica) countTimeout() {
	got := &r.life.step.got
	if got.kind == message.TimeoutKind && got.rank.View == r.life.view {
		r.life.timeouts.Add(got.peer)
	}
}

// timeOut demands a reason for giving the view up.
func (r *replica) timeOut() *brokenRule {
	l := &r.life
	r.countTimeout()
	l.timedOut = true
	l.step.timedOut = true
	r.oweTimeout(l.high)
	switch {
	case l.step.kind == record.Wake && !l.step.entered && l.firedDue >= l.earliest:
	case l.timeouts.Len() > r.faults || l.censored:
	case r.limitsBlocks(l.view) && slices.Contains(r.ever.certified, l.view):
	default:
		return neglected("needless timeout", "gave view %d up before its timer was due, with the timeouts of only %d others", l.view, l.timeouts.Len())
	}
	return nil
}

func (r *replica) oweTimeout(qc message.Rank) {
	l := &r.life
	others := plan.FirstN(r.members)
	others.Remove(r.id)
	r.oweAll(others, owedMessage{kind: message.TimeoutKind, rank: message.Rank{View: l.view}, qc: qc, deadline: atOnce})
	l.latest = l.now + r.timers.base
}

// paceViews holds the duties about timeouts and new views.
func (r *replica) paceViews() *brokenRule {
	l := &r.life
	r.countTimeout()
	for i := range l.step.sent {
		sent := &l.step.sent[i]
		if sent.kind == message.TimeoutKind && sent.rank.View == l.view {
			l.timedOut = true
			l.latest = l.now + r.timers.base
		}
	}
	r.announceView()
	got := &l.step.got
	if got.kind == message.TimeoutKind && got.honest && (got.rank.View < l.step.view || l.step.high.Above(got.qc.Rank)) {
		r.owe(got.peer, owedMessage{kind: message.UpdateKind, qc: l.step.high, view: l.step.view, deadline: atOnce})
	}
	heard := l.timeouts.Shared(r.honest)
	switch {
	case l.timedOut && heard+1 >= r.quorum:
		return neglected("view not entered", "stayed in view %d, though it had the timeouts of a quorum", l.view)
	case l.timedOut:
		if l.passed(l.latest) {
			r.oweTimeout(message.Rank{})
		}
		return nil
	case heard > r.faults:
		return neglected("timeouts not joined", "did not give view %d up, though %d others had", l.view, heard)
	}
	l.restartTimer()
	if l.passed(l.latest) {
		return neglected("no timeout", "had not given view %d up, and had no timer left to do so within %v of its last new QC", l.view, l.length)
	}
	return r.deposeCensor()
}

func (l *life) restartTimer() {
	switch {
	case l.mustRestart:
		l.earliest = l.now + l.shortest
		l.latest = l.now + l.longest
	case l.mayRestart:
		l.earliest = min(l.earliest, l.now+l.shortest)
		l.latest = max(l.latest, l.now+l.longest)
	}
	l.mustRestart = false
}

// announceView has a replica tell the leader of each view that it enters. After a start it must say again what it last said.
func (r *replica) announceView() {
	l := &r.life
	started := l.step.kind == record.Boot
	switch {
	case !l.step.entered:
	case started && r.timedOut.value == l.view:
		r.oweTimeout(message.Rank{})
	case started && (l.view == 1 || l.timedOut || r.ever.vote.View >= l.view):
	case l.position.leader != r.id:
		r.owe(l.position.leader, owedMessage{kind: message.NewViewKind, rank: message.Rank{View: l.view}, qc: l.high, deadline: atOnce})
	}
}
