package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/process"
	"github.com/faultline/faultline/internal/spill"
)

type cluster struct {
	runtime *Runtime
	plan    *plan.Plan
	factory *process.NodeFactory
	now     time.Duration
	tasks   queue[task]
	// machines holds the nodes, then the clients.
	machines  []machine
	rules     []runtime.LinkRule
	diskRules []runtime.DiskRule
	// ruleChanges tells a link that its share of the rules is out of date.
	ruleChanges int
	// linkRules holds those shares one after another.
	linkRules []*runtime.LinkRule
	lastRound lastMessage[messageRound]
	lastLabel lastMessage[runtime.Label]
	held      runtime.HeldMessages[task]
	// evidence counts what each fault did.
	evidence map[effect]uint64
	// acted says, by fault, whether a link rule of it has disturbed a message.
	acted []bool
	// trace holds the events that came after those in spilled.
	trace   []record.Event
	spilled spill.Files
	// searched is how much of the trace Next has searched for live events, and filtered how much Forget has seen.
	searched, filtered int
	size               traceSize
	running            runningStep
	limits             limits
	// overloaded ends the run.
	overloaded bool
	// dumps holds the nodes' last states, from Release until Stop.
	dumps []record.Event
	// err is why a node cannot be simulated.
	err error
}

// task is something that happens later.
type task struct {
	data     []byte
	from, to *machine
	// stamp tells whether the task is still wanted: for a message it is the number
	// of the send, and otherwise that of the machine's life or of the uplink's schedule.
	stamp uint64
	kind  taskKind
}

type taskKind uint8

const (
	arrival taskKind = iota
	alarm
	syncDone
	cpuFree
	departure
	transferDone
	firstBoot
)

// effect is one way in which a fault acted.
type effect struct {
	fault plan.FaultID
	what  string
}

func (c *cluster) Now() time.Duration { return c.now }

func (c *cluster) Next(ctx context.Context, deadline time.Duration) (record.Event, bool, error) {
	forget := c.runtime.Forget
	for c.err == nil {
		for c.searched < len(c.trace) {
			e := &c.trace[c.searched]
			c.searched++
			if forget == nil || !forget(*e) {
				c.size.add(e)
			}
			if e.Kind.IsLive() {
				return *e, true, nil
			}
		}
		if forget != nil {
			c.filtered += len(slices.DeleteFunc(c.trace[c.filtered:], forget))
			c.trace = c.trace[:c.filtered]
			c.searched = c.filtered
		}
		if c.tasks.len() == 0 || c.tasks.earliest() > deadline {
			c.now = max(c.now, deadline)
			return record.Event{}, false, ctx.Err()
		}
		if c.overloaded {
			return record.Event{}, false, runtime.ErrOverloaded
		}
		if c.size.isDue() || c.tasks.len() > mostTasks {
			if err := c.makeRoom(); err != nil {
				return record.Event{}, false, err
			}
		}
		var next task
		at := c.tasks.pop(&next)
		if at > c.now {
			c.now = at
			c.running.stepsAtThisInstant = 0
		}
		c.perform(&next)
	}
	return record.Event{}, false, c.err
}

func (c *cluster) schedule(at time.Duration, t task) { c.tasks.push(at, &t) }

func (c *cluster) perform(t *task) {
	m := t.to
	switch {
	case t.kind == arrival:
		c.arrive(t)
	case t.kind == departure:
		c.depart(t.from, m, t.data)
	case t.kind == transferDone:
		c.finishTransfer(t)
	case t.kind == firstBoot:
		c.boot(m, 0)
	case m.process == nil || t.stamp != m.boots:
	case t.kind == alarm:
		c.fireAlarm(m)
	case t.kind == syncDone && m.busy:
		m.syncedWhileBusy = true
	case t.kind == syncDone:
		c.finishSync(m)
	case t.kind == cpuFree:
		c.freeCPU(m)
	}
}

func (c *cluster) machine(id plan.ID) *machine { return &c.machines[c.index(id)] }

func (c *cluster) index(id plan.ID) int {
	if id.IsClient() {
		return len(c.plan.Nodes) + int(id-plan.FirstClient)
	}
	return int(id)
}

func (c *cluster) observe(e record.Event) {
	e.At = c.now
	c.trace = append(c.trace, e)
}

func (c *cluster) Apply(_ context.Context, action runtime.Action) error {
	// The first boots are tasks, so that a hang in one is seen. An action at time zero must follow them.
	for c.now == 0 && c.tasks.len() > 0 && c.tasks.earliest() == 0 {
		var first task
		c.tasks.pop(&first)
		c.perform(&first)
	}
	switch action := action.(type) {
	case runtime.SetLinks:
		c.rules = action.Rules
		c.ruleChanges++
		c.linkRules = c.linkRules[:0]
		c.releaseHeld()
	case runtime.SetDisks:
		c.diskRules = action.Rules
	case runtime.Kill:
		c.kill(c.machine(action.Node), action.Fault, action.KeepPercent)
	case runtime.Boot:
		m := c.machine(action.Node)
		if m.process == nil {
			if action.Wipe {
				clear(m.disk)
			}
			c.boot(m, action.Fault)
		}
	case runtime.Pause:
		m := c.machine(action.Node)
		if m.process != nil && !m.paused {
			m.paused = true
			c.evidence[effect{action.Fault, runtime.ProcessesPaused}]++
		}
	case runtime.Resume:
		m := c.machine(action.Node)
		m.paused = false
		c.catchUp(m)
	case runtime.ResetConnections:
		c.resetConnections(c.machine(action.Node), action.Fault)
	case runtime.Feed:
		c.feed(c.machine(action.Input.Actor), &action.Input)
	default:
		return fmt.Errorf("the simulator cannot carry out the action %T", action)
	}
	return nil
}

func (c *cluster) Acted(_ context.Context, fault plan.FaultID) (bool, error) {
	return c.acted[fault], nil
}

func (c *cluster) Stop(context.Context) ([]record.Event, error) {
	for _, t := range slices.SortedFunc(maps.Keys(c.evidence), func(a, b effect) int {
		return cmp.Or(cmp.Compare(a.fault, b.fault), cmp.Compare(a.what, b.what))
	}) {
		c.observe(record.Event{Kind: record.Tally, Fault: t.fault, Num: c.evidence[t], Data: []byte(t.what)})
	}
	c.Release()
	for _, dump := range c.dumps {
		c.observe(dump)
	}
	trace, err := c.spilled.Join(c.trace)
	c.runtime.spare = spare{trace: c.trace, tasks: c.tasks.emptied(), files: c.spilled}
	return trace, err
}

// Release implements runtime.Hangable.
func (c *cluster) Release() {
	for i := range c.plan.Nodes {
		m := &c.machines[i]
		if m.process == nil {
			continue
		}
		c.running.enter(c.trace, m.id, &record.Event{Kind: record.Dump, At: c.now})
		c.dumps = append(c.dumps, record.Event{Kind: record.Dump, Actor: m.id, Data: []byte(m.process.String())})
		c.running.leave()
		c.close(m)
	}
}
