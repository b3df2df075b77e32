package nemesis

import (
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// Nemesis carries out a plan's faults. It is a step function from time and news
// to actions, and the same for every runtime.
type Nemesis struct {
	plan   *plan.Plan
	faults []*instance
	world  world
	roles  map[string]*role
	// due is when Step next has work.
	due time.Duration
}

// instance is one planned fault in one run.
type instance struct {
	*plan.Fault
	id      plan.FaultID
	kind    *kind
	plan    *plan.Plan
	stage   stage
	targets plan.Set
	// trigger is the node whose point set the fault off.
	trigger    plan.Set
	start, end time.Duration
	evidence   []record.Evidence
}

type stage uint8

const (
	waiting stage = iota
	inForce
	over
)

const never = time.Duration(1<<63 - 1)

// New returns the nemesis of a valid plan.
func New(p *plan.Plan, subject Subject) *Nemesis {
	n := &Nemesis{plan: p, world: world{nodes: make([]nodeState, len(p.Nodes))}, roles: map[string]*role{}}
	for i := range p.Faults {
		f := &p.Faults[i]
		n.faults = append(n.faults, &instance{Fault: f, id: plan.FaultID(i + 1), kind: subject.kind(f.Kind), plan: p})
	}
	for _, name := range subject.Roles {
		n.roles[name] = new(role)
	}
	return n
}

// Due is the time by which Step must be called. Hear can bring it forward.
func (n *Nemesis) Due() time.Duration { return n.due }

// Hear takes one piece of news.
func (n *Nemesis) Hear(e *record.Event) {
	if e.Kind != record.Point || e.Actor.IsClient() {
		return
	}
	if r := n.roles[string(e.Data)]; r != nil {
		r.claim(e.Actor, e.Num)
	}
	for _, f := range n.faults {
		if f.stage == waiting && f.trigger == nil && f.When == string(e.Data) && e.At >= f.At.Std() {
			f.trigger, n.due = plan.SetOf(e.Actor), 0
		}
	}
}

// Step starts and ends the faults whose time has come.
func (n *Nemesis) Step(now time.Duration) []runtime.Action {
	n.due = never
	for _, f := range n.faults {
		if f.stage == waiting && now >= f.startsBy() {
			f.stage, f.start, f.targets = inForce, now, n.resolve(f)
		} else if f.stage == inForce && now >= f.endsAt() {
			f.stage, f.end = over, now
		}
		switch f.stage {
		case waiting:
			n.due = min(n.due, f.startsBy())
		case inForce:
			n.due = min(n.due, f.endsAt())
		}
	}
	return n.impose()
}

// Heal ends every fault that is not permanent.
func (n *Nemesis) Heal(now time.Duration) []runtime.Action {
	n.due = never
	for _, f := range n.faults {
		if f.stage == inForce && !f.Permanent {
			f.stage, f.end = over, now
		}
	}
	return n.impose()
}

func (n *Nemesis) impose() []runtime.Action {
	next := world{nodes: make([]nodeState, len(n.plan.Nodes))}
	for _, f := range n.faults {
		if f.stage == inForce {
			f.kind.impose(f, &next)
		}
	}
	actions := n.world.changeTo(&next)
	n.world = next
	return actions
}

func (f *instance) startsBy() time.Duration {
	switch {
	case f.trigger != nil:
		return 0
	case f.When == "":
		return f.At.Std()
	case f.Deadline == 0:
		return (f.At + f.plan.Duration).Std() / 2
	}
	return f.Deadline.Std()
}

func (f *instance) endsAt() time.Duration {
	if f.For == 0 {
		return never
	}
	return f.start + f.For.Std()
}

func (f *instance) everyone() plan.Set { return plan.FirstN(len(f.plan.Nodes)) }

func (f *instance) targetNames() string { return strings.Join(f.plan.Names(f.targets), ", ") }
