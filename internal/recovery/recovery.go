// Package recovery tells whether a cluster has recovered after the heal. The harness
// asks to know when to stop a run, and the liveness checker asks again to judge it.
package recovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/internal/membership"
)

// Tracker follows one run's live events.
type Tracker struct {
	guarantee record.Guarantee
	// membership is nil unless the guarantee follows the configuration.
	membership *membership.Tracker
	plan       *plan.Plan
	// correct holds the nodes whose heights set the Target.
	correct plan.Set
	// requested is when the operator last made a request. operated also counts the changes that followed.
	requested, operated time.Duration
	// Heights holds the last that each node reported.
	Heights []uint64
	// highest is the greatest height that a promised node has reported, in any life.
	highest uint64
	// answeredAt is when each client last got an answer, the heal at the earliest.
	answeredAt []time.Duration
	finished   []bool
	healed     time.Duration
	isHealed   bool
	// awaitsNewEntry says that Target rises by one as soon as any node gets past it.
	awaitsNewEntry bool
	// Target is the height that each promised node must reach after the heal.
	Target uint64
}

// NewTracker starts following a run.
func NewTracker(p *plan.Plan, guarantee record.Guarantee) *Tracker {
	t := &Tracker{
		guarantee: guarantee, plan: p, correct: guarantee.Progress, Heights: make([]uint64, len(p.Nodes)),
		answeredAt: make([]time.Duration, len(p.Clients)), finished: make([]bool, len(p.Clients)),
	}
	if guarantee.Reconfigurable != nil {
		model := membership.Model{Byzantine: guarantee.Byzantine, Lost: guarantee.Reconfigurable.Lost, CrashOnly: guarantee.Reconfigurable.CrashOnly}
		t.membership = membership.NewTracker(p, model)
		t.correct = plan.FirstN(p.Members()).Without(model.Faulty())
		t.followMembership()
	}
	return t
}

// Guarantee returns what is owed under the configuration in force.
func (t *Tracker) Guarantee() record.Guarantee { return t.guarantee }

// Configuration returns the one in force, or false if the guarantee does not follow it.
func (t *Tracker) Configuration() (record.Configuration, bool) {
	if t.membership == nil {
		return record.Configuration{}, false
	}
	return t.membership.Current, true
}

func (t *Tracker) followMembership() {
	t.guarantee.Progress = t.membership.MustProgress()
	t.guarantee.ServesClients = t.guarantee.Progress.Len() > 0
	t.guarantee.Broken = cmp.Or(t.guarantee.Broken, t.membership.Broken)
}

// observeOperator restarts the clock, since a request may cost an election, and a new member has all the log to fetch.
func (t *Tracker) observeOperator(e *record.Event) {
	_, isRequest := operator.Parse(t.plan, string(e.Data))
	if e.Kind == record.Action && isRequest {
		t.requested = e.At
		t.operated = e.At
	}
	if t.membership != nil && t.membership.Observe(e) {
		t.followMembership()
		// A system that keeps committing configurations unasked must not put its deadline off for ever.
		t.operated = max(t.operated, min(e.At, t.requested+t.guarantee.Within))
	}
}

// Observe takes one event.
func (t *Tracker) Observe(e *record.Event) {
	switch {
	case e.Kind == record.Action || e.Kind == record.Membership || e.Kind == record.Point && string(e.Data) == record.RetiredPoint:
		t.observeOperator(e)
	case e.Kind == record.Decide && !e.Actor.IsClient():
		t.Heights[e.Actor] = e.Num
		if t.correct.Has(e.Actor) {
			t.highest = max(t.highest, e.Num)
		}
		if t.awaitsNewEntry && e.Num > t.Target {
			t.awaitsNewEntry = false
			t.Target++
		}
	case e.Kind == record.Down && !e.Actor.IsClient() && t.startsEmpty():
		t.Heights[e.Actor] = 0
	case !e.Actor.IsClient():
	case e.Kind == record.Point && string(e.Data) == record.FinishedPoint:
		t.finished[e.Actor-plan.FirstClient] = true
	case e.Kind == record.Complete && t.isHealed:
		result, _, err := record.DecodeCompletion(e.Data)
		if err == nil && result.Outcome != record.Unknown {
			t.answeredAt[e.Actor-plan.FirstClient] = e.At
		}
	}
}

// startsEmpty reports whether each life reports its log anew, so that a node may come back with less than it had.
func (t *Tracker) startsEmpty() bool {
	return t.guarantee.Polled || t.guarantee.Log == record.LibraryLog
}

// Heal starts the clock.
func (t *Tracker) Heal(at time.Duration) {
	t.healed = at
	t.isHealed = true
	for id := range t.correct.All() {
		t.Target = max(t.Target, t.Heights[id])
	}
	if t.startsEmpty() {
		t.Target = t.highest
	}
	t.awaitsNewEntry = t.guarantee.Log == record.LibraryLog
	if t.guarantee.Log == record.StoreLog {
		t.Target++
	}
	for i := range t.answeredAt {
		t.answeredAt[i] = at
	}
}

// Deadline reports whether any actor still awaits what it was promised, and when
// the first of them will have waited too long.
func (t *Tracker) Deadline() (deadline time.Duration, owed bool) {
	deadline = t.EachOwed(func(plan.ID) { owed = true })
	return deadline, owed
}

// EachOwed visits those actors, nodes first. It makes no list, since Deadline is asked after each event.
func (t *Tracker) EachOwed(visit func(plan.ID)) (deadline time.Duration) {
	since := time.Duration(1 << 62)
	for id := range t.guarantee.Progress.All() {
		if t.Heights[id] < t.Target {
			visit(id)
			since = t.healed
		}
	}
	for i, finished := range t.finished {
		if !finished && t.guarantee.ServesClients {
			visit(plan.FirstClient + plan.ID(i))
			since = min(since, t.answeredAt[i])
		}
	}
	return max(since, t.operated) + t.guarantee.Within
}

// ClientsFinished reports whether all final reads were answered.
func (t *Tracker) ClientsFinished() bool { return !slices.Contains(t.finished, false) }
