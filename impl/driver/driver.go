// Package driver runs a replicated-log library that has no goroutines, such as etcd's raft, as a step function.
// Such a library leaves the same work to every application: to tick it, to retry what it drops, to keep its
// records on disk, to apply its entries and to decide when to take a snapshot. The driver does that work.
package driver

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/impl/store"
)

// Start begins one life of a node, from what Host.Saved returns.
type Start func(h *Host) Handlers

// Handlers are how the driver calls the library. All of them must be set.
type Handlers struct {
	// Tick is called once in each TickInterval while the node is in its own configuration, and TickOutside while it is not.
	Tick, TickOutside func()
	TickInterval      time.Duration
	// Message takes what a member sent.
	Message func(from plan.ID, data []byte)
	// Submit takes a client's command while the node is in its own configuration, and reports whether the library took it.
	// Until it is answered, a command comes again with a chance of one in RetryTicks at each tick.
	Submit     func(c command.Command) bool
	RetryTicks uint64
	// Operate takes an operator's request to change the members or the leader.
	Operate func(operator.Request)
	// Snapshot must save the state at an index, and drop the log up to compactTo. It is called when the operator asks, after
	// SnapshotEntries entries, and after a change of configuration, since a new member may refuse a snapshot that lacks it.
	// Unless the operator asked to compact, compactTo leaves TrailingEntries in the log.
	Snapshot                         func(state []byte, index, compactTo uint64)
	SnapshotEntries, TrailingEntries uint64
	// Ready carries out one batch of what the library asks for, or returns false. After each event it is called until it does.
	Ready func() bool
	// Status returns the library's state for a person, in a few lines.
	Status func() string
}

// tickTimer is followed by one timer for each worker.
const tickTimer node.Timer = 0

// Node returns the step function that runs the library.
func (start Start) Node(env node.Env) node.Node {
	h := Host{Env: env, Machine: store.NewMachine(env), Members: operator.Initial(env.Plan).Members(), appended: map[plan.ID]uint64{}}
	return &life{Host: h, start: start}
}

type life struct {
	Host
	start Start
}

func (l *life) Step(in node.Event, out *node.Effects) {
	l.Out = out
	switch {
	case in.Kind == node.Start:
		l.handlers = l.start(&l.Host)
		if l.handlers.TickInterval <= 0 || l.handlers.RetryTicks == 0 {
			panic("driver: Start must return Handlers with a TickInterval and RetryTicks above zero")
		}
		out.SetTimer(tickTimer, l.partOfATick())
	case in.Kind == node.Timeout && in.Timer == tickTimer:
		l.tick()
	case in.Kind == node.Timeout:
		l.workers[in.Timer-tickTimer-1].Flush()
	case in.Kind == node.Action:
		l.act(in)
	case in.Kind == node.Message && in.From.IsClient():
		c, open := l.Machine.Request(in, out)
		if open && !l.submit(c) {
			out.TurnAway(in.Data)
		}
	case in.Kind == node.Message:
		l.handlers.Message(in.From, in.Data)
	}
	for more := true; more; {
		more = l.handlers.Ready()
	}
}

func (l *life) tick() {
	if l.Members.Has(l.Self) {
		l.handlers.Tick()
	} else {
		l.handlers.TickOutside()
	}
	for c, err := range l.Machine.Pending().All() {
		node.Check(err)
		if l.Rand.Uint64N(l.handlers.RetryTicks) == 0 {
			l.submit(c)
		}
	}
	l.Out.SetTimer(tickTimer, l.handlers.TickInterval)
}

func (l *life) act(in node.Event) {
	request, isRequest := operator.Parse(l.Plan, string(in.Data))
	switch {
	case string(in.Data) == operator.StallCommand:
		l.Stalled = true
		l.Out.Evidence(in.Fault, "storage stalled")
	case string(in.Data) == operator.ResumeCommand:
		l.Stalled = false
		for _, w := range l.workers {
			w.resume()
		}
	case !isRequest || l.Machine.Height() == 0:
	case request.Verb == operator.Snapshot:
		l.snapshot(l.handlers.TrailingEntries)
		l.Out.Evidence(in.Fault, "snapshots taken")
	case request.Verb == operator.Compact:
		l.snapshot(0)
		l.Out.Evidence(in.Fault, "logs compacted")
	default:
		l.handlers.Operate(request)
	}
}

func (l *life) String() string {
	if l.handlers.Status == nil {
		return "still starting"
	}
	return l.handlers.Status() + "\n" + l.Machine.String()
}
