package faults

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/membership"
	"github.com/faultline/faultline/nemesis"
)

// Executor carries out a plan's faults. It is a step function from time and
// events to actions, and the same for every runtime.
type Executor struct {
	plan   *plan.Plan
	faults []*fault
	state  clusterState
	roles  []role
	// ownPoints are the protocol's.
	ownPoints []string
	// height is the greatest that a node has decided, the corrupt aside.
	height  uint64
	corrupt plan.Set
	// commands holds the faults' own actions, until their nodes can take them.
	commands []command
	operator operatorState
	// due is when Step next has work.
	due    time.Duration
	healed bool
}

// Start returns the executor of a valid plan.
func (n *Nemesis) Start(p *plan.Plan) *Executor {
	x := &Executor{plan: p, state: newClusterState(p), ownPoints: n.Points}
	x.corrupt, _ = n.Faulty(p)
	for _, name := range n.Roles {
		x.roles = append(x.roles, role{name: name})
	}
	for i := range p.Faults {
		f := &fault{
			Active:      nemesis.Active{Fault: &p.Faults[i], Plan: p},
			id:          plan.FaultID(i + 1),
			kind:        n.kinds[p.Faults[i].Kind],
			unnoticed:   slices.Contains(n.Unnoticed, p.Faults[i].Kind),
			keepsWrites: !n.Capabilities.Has(plan.Disk),
		}
		x.faults = append(x.faults, f)
		f.verb = n.verbOf(f.Kind)
		if f.verb != "" {
			x.operator.requests = append(x.operator.requests, f)
		}
		if f.kind.Arrival {
			x.begin(f, 0)
			absent := f.kind.Demand(&f.Active).Down
			x.state.takeDown(f, absent)
			f.count("nodes absent at the start", uint64(absent.Len()))
		}
	}
	if len(x.operator.requests) > 0 {
		x.operator.cluster = membership.NewTracker(p, n.model(p))
		x.operator.asked = membership.Exactly(x.operator.cluster.Current.Voters)
	}
	return x
}

// Absent returns the nodes that are not there when the run starts.
func (x *Executor) Absent() plan.Set { return plan.FirstN(len(x.plan.Nodes)).Without(x.running()) }

// Due is the time by which Step must be called. Observe can bring it forward.
func (x *Executor) Due() time.Duration { return x.due }

// Observe takes one live event.
func (x *Executor) Observe(e *record.Event) {
	if len(x.operator.requests) > 0 && !e.Actor.IsClient() {
		x.observeOperator(e)
	}
	switch {
	case e.Kind == record.Point && !e.Actor.IsClient():
		x.observePoint(e)
	case e.Kind == record.Decide && !e.Actor.IsClient():
		x.observeDecision(e)
	case e.Kind == record.Tally && e.Fault != 0 && int(e.Fault) <= len(x.faults):
		x.faults[e.Fault-1].noteTally()
	case e.Kind == record.Complete:
		x.observeCompletion(e)
	case e.Kind == record.Down && e.Fault != 0:
		x.noteDown(e.Actor)
		x.observeDown(e, x.faults[e.Fault-1])
	case e.Kind == record.Down && !e.Actor.IsClient():
		x.state.nodes[e.Actor].dead = x.plan.WidenIdleFaults
	}
}

func (x *Executor) noteDown(node plan.ID) {
	for _, f := range x.faults {
		if f.phase == inForce && f.UntilBackAt != "" {
			f.wentDown.Add(node)
		}
	}
}

// observeDown learns of a node that ran into a trap. The event may come late, when
// the trap has been lifted; the next Step then starts the node again.
func (x *Executor) observeDown(e *record.Event, f *fault) {
	if f.Point == "" || f.Victims.Has(e.Actor) {
		return
	}
	if f.Victims == nil {
		f.start = e.At
	}
	f.Victims.Add(e.Actor)
	x.noteMissed(e)
	x.postponeMissedKills(e, f)
	x.state.takeDown(f, plan.SetOf(e.Actor))
	x.due = 0
}

// IneffectiveFaults lists the insisting faults that Step will move elsewhere,
// unless they are confirmed to have acted.
func (x *Executor) IneffectiveFaults(now time.Duration) (faults []plan.FaultID) {
	for _, f := range x.faults {
		// Containers count a node's evidence as it comes, and pass on no event for it.
		awaitsEvidence := f.phase == inForce && f.isLocal() && !f.acted
		if now >= f.retriesAt() || awaitsEvidence {
			faults = append(faults, f.id)
		}
	}
	return faults
}

// Confirm says that a fault has acted.
func (x *Executor) Confirm(fault plan.FaultID) { x.faults[fault-1].acted = true }

// Step starts, turns and ends the faults whose time has come.
func (x *Executor) Step(now time.Duration) []runtime.Action {
	x.due = never
	if !x.healed {
		for _, f := range x.faults {
			x.advance(f, now)
			x.due = min(x.due, f.nextChange())
		}
	}
	return append(x.reconcile(), x.operate(now)...)
}

func (x *Executor) advance(f *fault, now time.Duration) {
	switch {
	case f.phase == waiting && now >= f.startsBy():
		x.begin(f, now)
	case f.phase != inForce:
	case now >= f.retriesAt():
		x.retry(f, now)
	case f.awaitsTrap() && now >= f.deadline() && f.earlierVictims != nil:
		x.end(f, now)
	case f.awaitsTrap() && now >= f.deadline():
		f.Victims = x.anyRunning(f, f.TargetsOrAll())
		f.TrapMissed = true
		f.start = now
	case now >= f.endsAt() && f.Again && now < f.deadline():
		f.setTrapAgain()
	case now >= f.endsAt():
		x.end(f, now)
	case now >= f.nextTurn():
		// One turn at a time: on a slow machine none is skipped.
		f.Turn++
		f.newTurn = true
		f.nextTry = 0
	}
}

func (x *Executor) retry(f *fault, now time.Duration) {
	f.attempts++
	f.widened = now >= x.plan.Duration.Std()*3/4 && f.isIdle() && f.disturbsLinks()
	f.wentDown = nil
	f.isBack = false
	f.untilReached = false
	x.begin(f, now)
}

func (x *Executor) end(f *fault, now time.Duration) {
	f.phase = over
	f.end = now
	x.queueUndo(f)
}

// Heal ends every fault that is not permanent. The operator goes on with requests that the faults held up.
func (x *Executor) Heal(now time.Duration) []runtime.Action {
	x.due = never
	x.healed = true
	for _, f := range x.faults {
		x.lift(f, now)
		f.tries = 0
		f.nextTry = 0
	}
	return append(x.reconcile(), x.operate(now)...)
}

func (x *Executor) lift(f *fault, now time.Duration) {
	if f.phase == inForce && !f.Permanent && f.verb == "" {
		x.end(f, now)
	}
}

// reconcile adds up the demands of the faults in force, and returns the actions that meet them.
func (x *Executor) reconcile() []runtime.Action {
	next := newClusterState(x.plan)
	for _, f := range x.faults {
		if f.phase != inForce {
			continue
		}
		demands := f.kind.Demand(&f.Active)
		if f.widened {
			demands.Links = f.widen(demands.Links)
		}
		next.add(f, &demands)
		if f.newTurn {
			f.newTurn = false
			x.queueActions(f, &demands)
		}
	}
	actions := x.state.changeTo(&next, x.plan)
	x.state = next
	return append(actions, x.sendCommands()...)
}
