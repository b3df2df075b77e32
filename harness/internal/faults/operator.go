package faults

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/internal/membership"
)

const (
	// The wait before asking again doubles from the first to the longest.
	firstWait   = 100 * time.Millisecond
	longestWait = 2 * time.Second
	// triesAfterHeal gives a request that the faults held up some 20 seconds.
	triesAfterHeal = 14
)

// request is the state of a fault that an operator carries out.
type request struct {
	verb operator.Verb
	// sent says that it went out for the fault's present target.
	sent bool
	// tries counts the times that it went out, anew from the heal.
	tries   int
	nextTry time.Duration
	// underWay says that it will go out again unless it is carried out first.
	underWay bool
	// askedInTurn counts the tries that went to a voter other than the leader.
	askedInTurn int
}

// isLocal reports whether the request goes to its targets themselves.
func (r *request) isLocal() bool { return r.verb == operator.Snapshot || r.verb == operator.Compact }

// operatorState is what the operator knows of the cluster.
type operatorState struct {
	requests []*fault
	cluster  *membership.Tracker
	// asked bounds the voters by all requests so far.
	asked membership.Voters
	// leader holds the node that claimed the highest term, unless it has died since.
	leader plan.Set
	term   uint64
}

// Operating reports whether a request is still under way. The run waits for it.
func (x *Executor) Operating() bool {
	return slices.ContainsFunc(x.operator.requests, func(f *fault) bool { return f.phase == inForce && f.underWay })
}

// observeOperator takes the evidence of requests from what the nodes report.
func (x *Executor) observeOperator(e *record.Event) {
	o := &x.operator
	switch {
	case e.Kind == record.Membership && o.cluster.Observe(e):
		x.confirmRequests("configurations committed", func(r operator.Request) bool { return membership.Shows(o.cluster.Current, r) })
	case e.Kind == record.Point && string(e.Data) == operator.Leader && e.Num >= o.term && !o.leader.Has(e.Actor):
		o.term = e.Num
		o.leader = plan.SetOf(e.Actor)
		x.confirmRequests("leaders changed", func(r operator.Request) bool { return r.Verb == operator.Transfer && r.Member == e.Actor })
	case e.Kind == record.Point && string(e.Data) == operator.Leader:
		o.term = max(o.term, e.Num)
	case e.Kind == record.Down:
		o.leader.Remove(e.Actor)
	case e.Kind == record.Tally:
		for _, f := range o.requests {
			if f.id == e.Fault && f.isLocal() && !f.acted {
				f.acted = true
				x.due = 0
			}
		}
	}
}

// confirmRequests also has the others go out again at once, since what held them up may be over.
func (x *Executor) confirmRequests(evidence string, carriedOut func(operator.Request) bool) {
	for _, f := range x.operator.requests {
		if f.phase == waiting || f.acted || f.isLocal() {
			continue
		}
		f.nextTry = 0
		x.due = 0
		if f.sent && carriedOut(f.asRequest()) {
			f.acted = true
			f.count(evidence, 1)
		}
	}
}

// asRequest is for a fault that has begun, and has one target.
func (f *fault) asRequest() operator.Request {
	return operator.Request{Verb: f.verb, Member: f.Plan.Identity(f.Targets.IDs()[0])}
}

// operate sends the requests whose time has come, and ends those that are done.
func (x *Executor) operate(now time.Duration) (actions []runtime.Action) {
	for _, f := range x.operator.requests {
		if f.phase != inForce {
			continue
		}
		done := f.acted && (x.healed || f.For == 0 && f.Every == 0)
		givenUp := x.healed && f.tries >= triesAfterHeal && now >= f.nextTry
		if done || givenUp {
			x.end(f, now)
			continue
		}
		if now >= f.nextTry && (!x.healed || f.tries < triesAfterHeal) {
			actions = append(actions, x.try(f, now)...)
		}
		if !f.acted && f.underWay {
			x.due = min(x.due, f.nextTry)
		}
	}
	return actions
}

// try sends the request once, if it can be. Otherwise the operator's next step looks at it again.
func (x *Executor) try(f *fault, now time.Duration) (actions []runtime.Action) {
	feed := func(to plan.ID, r operator.Request) {
		input := record.Event{Kind: record.Action, Actor: to, Fault: f.id, Num: 1, Data: []byte(r.Command(x.plan))}
		actions = append(actions, runtime.Feed{Input: input})
	}
	if f.isLocal() {
		for id := range x.localTargets(f).All() {
			feed(id, operator.Request{Verb: f.verb, Member: x.plan.Identity(id)})
		}
	} else if !f.acted && x.aim(f) {
		for id := range x.recipient(f).All() {
			feed(id, f.asRequest())
			x.operator.asked = x.operator.asked.After(f.asRequest())
		}
	}
	f.underWay = len(actions) > 0
	if f.underWay {
		f.sent = true
		f.nextTry = now + min(firstWait<<min(f.tries, 8), longestWait)
		f.tries++
	}
	if f.acted {
		f.nextTry = never
	}
	return actions
}

// localTargets widens an insisting fault to all members if its own targets do nothing, as a spare with no log would.
func (x *Executor) localTargets(f *fault) plan.Set {
	const triesOnOwnTargets = 3
	members := x.operator.cluster.Current.Members()
	targets := f.TargetsOrAll().Intersect(x.awake())
	if f.Insist && !f.acted && len(f.Target) > 0 && (f.tries >= triesOnOwnTargets || targets.Len() == 0) {
		f.Targets = f.Targets.Union(members)
		targets = f.Targets.Intersect(x.awake())
	}
	if len(f.Target) == 0 {
		return targets.Intersect(members)
	}
	return targets
}

// recipient returns the leader. Without one that runs it returns the voters in turn, or none if none runs.
func (x *Executor) recipient(f *fault) plan.Set {
	o := &x.operator
	awake := x.awake()
	// A leader that was deposed says nothing, and its successor may be slow to be heard of.
	const triesOnOneLeader = 4
	if o.leader.Shared(awake) > 0 && (f.tries < triesOnOneLeader || f.tries%2 == 0) {
		return o.leader.Clone()
	}
	voters := o.cluster.Current.Voters.Intersect(awake).IDs()
	if len(voters) == 0 {
		return nil
	}
	f.askedInTurn++
	return plan.SetOf(voters[f.askedInTurn%len(voters)])
}

// aim reports whether the request can be made now. One that insists turns to another
// member if its own will not do, once the changes that the plan has before it are over.
func (x *Executor) aim(f *fault) bool {
	planned := f.asRequest()
	// Drawn changes make sense in their order, which one that waits for a point would upset.
	overtakes := slices.ContainsFunc(x.operator.requests, func(other *fault) bool {
		return other.id < f.id && membership.Changes(other.verb) && other.phase == waiting
	})
	if overtakes && f.Insist && membership.Changes(f.verb) {
		return false
	}
	if x.canAsk(f, planned) {
		return true
	}
	waits := slices.ContainsFunc(x.operator.requests, func(other *fault) bool {
		return other.id < f.id && membership.Changes(other.verb) && other.isOpen()
	})
	if !f.Insist || waits && membership.Changes(f.verb) {
		return false
	}
	members := x.plan.Members()
	for step := 1; step < members; step++ {
		other := operator.Request{Verb: f.verb, Member: (planned.Member + plan.ID(step)) % plan.ID(members)}
		if x.canAsk(f, other) {
			f.retarget(other.Member)
			return true
		}
	}
	return false
}

// retarget records the move as the swap of two nodes, from which shrinking pins the target.
func (f *fault) retarget(member plan.ID) {
	f.Targets = plan.SetOf(member)
	f.sent = false
	named, isNode := f.Plan.Find(f.Target[0])
	if isNode {
		f.moved = f.Everyone().IDs()
		f.moved[named], f.moved[member] = member, named
	}
}

// canAsk holds a request that insists to the fault model. A scripted one need only leave a voter.
func (x *Executor) canAsk(f *fault, r operator.Request) bool {
	o := &x.operator
	current := o.cluster.Current
	if r.Verb == operator.Transfer {
		canLead := !f.Insist || x.running().Has(r.Member) && !o.cluster.Faulty().Has(r.Member)
		// Two transfers at once would keep undoing each other.
		waits := slices.ContainsFunc(o.requests, func(other *fault) bool { return other.id < f.id && other.verb == r.Verb && other.isOpen() })
		return membership.Applies(current, r) && !o.leader.Has(r.Member) && canLead && !waits
	}
	voters := membership.Exactly(current.Voters).After(r)
	for _, other := range o.requests {
		if other == f || !other.isOpen() || !membership.Changes(other.verb) {
			continue
		}
		if other.asRequest().Member == r.Member {
			return false
		}
		voters = voters.After(other.asRequest())
	}
	// Half way through a joint change, the member already has the standing that was asked for.
	halfDone := f.sent && r == f.asRequest() && current.Joint()
	allowed := !f.Insist || o.cluster.Allows(x.plan, o.asked, r)
	return (membership.Applies(current, r) || halfDone) && voters.Certain.Len() > 0 && allowed
}

// isOpen reports whether the request is out, and not yet carried out.
func (f *fault) isOpen() bool { return f.phase == inForce && f.underWay && !f.acted }

// awake returns the nodes that run and are not paused.
func (x *Executor) awake() plan.Set {
	nodes := x.running()
	for id := range x.state.nodes {
		if len(x.state.nodes[id].pausedBy) > 0 {
			nodes.Remove(plan.ID(id))
		}
	}
	return nodes
}
