// Package process runs one node between two crashes. It holds all that the
// simulator, the container host and a replay must do alike: timers, the node's
// clock, and holding output back until the writes before it are synced. It is
// itself a step function, from input events to the events of a trace.
package process

import (
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/bubble"
	"github.com/faultline/faultline/internal/panics"
)

// Process is one life of one actor. Its first input is a Boot.
type Process struct {
	plan    *plan.Plan
	factory *NodeFactory
	actor   plan.ID
	// identity is the actor's, which its twins share.
	identity plan.ID
	keys     *sig.Keyring
	node     node.Node

	trace   *[]record.Event
	effects node.Effects
	now     time.Duration
	clock   clock
	timers  timers
	disk    disk
	trap    record.Event
	death   *record.Event
	// chance is nil in a program without the overlay.
	chance  *bubble.Chance
	closers []func()
	err     error
}

// New prepares a process. synced reads what the runtime has made durable, and
// each step appends its events to trace, which the runtime may empty between steps.
func New(p *plan.Plan, factory *NodeFactory, actor plan.ID, synced node.Disk, trace *[]record.Event) *Process {
	// Room for a usual step spares the lists from growing in each of a short run's lives.
	const usualEffects = 16
	return &Process{
		plan: p, factory: factory, actor: actor, identity: p.Identity(actor), keys: factory.Keys.Keyring(p.Identity(actor)),
		trace: trace, clock: clock{percent: 100}, disk: disk{synced: synced, unsynced: make([]Write, 0, usualEffects/2)},
		effects: node.Effects{List: make([]record.Event, 0, usualEffects)},
	}
}

// Step appends the input and all that follows from it to the trace. The runtime
// then acts on the Send events, and asks for Unsynced, NextWake and Death.
func (p *Process) Step(in record.Event) {
	p.now = in.At
	p.emit(&in)
	defer p.recoverPanic()
	switch in.Kind {
	case record.Boot:
		p.makeNode(strconv.FormatUint(in.Num, 10))
		p.run(node.Event{Kind: node.Start})
	case record.Receive:
		p.run(node.Event{Kind: node.Message, From: p.plan.Identity(in.Peer), Data: in.Data})
	case record.Wake:
		p.timers.cancel(node.Timer(in.Num))
		p.run(node.Event{Kind: node.Timeout, Timer: node.Timer(in.Num)})
	case record.Configure:
		p.run(node.Event{Kind: node.Configure, Data: in.Data})
	case record.Action:
		p.run(node.Event{Kind: node.Action, Fault: in.Fault, Data: in.Data})
	case record.Activate:
		kind := node.FaultOff
		if in.Num == 1 {
			kind = node.FaultOn
		}
		p.run(node.Event{Kind: kind, Fault: in.Fault})
	case record.Synced:
		p.disk.release(int(in.Num), p.release)
	case record.SetClock:
		setting, err := record.DecodeClock(in.Data)
		if err == nil {
			p.clock.set(in.At, setting)
		}
	case record.SetTrap:
		p.trap = in
	}
}

func (p *Process) makeNode(boot string) {
	name := p.plan.Name(p.actor)
	if bubble.Repeats() {
		p.chance = bubble.NewChance(p.plan.TimingStream("go", name, boot))
		p.chance.Enter()
		defer p.chance.Leave()
	}
	p.node = p.factory.Make(node.Env{
		Self: p.identity, Plan: p.plan, Keys: p.keys, Disk: (*recordedDisk)(p),
		Rand:    p.plan.TimingStream("node", name, boot),
		OnClose: func(f func()) { p.closers = append(p.closers, f) },
	})
}

func (p *Process) run(in node.Event) {
	in.Steady = p.clock.steady(p.now)
	in.Now = in.Steady + p.clock.offset
	if p.chance != nil {
		p.chance.Enter()
		defer p.chance.Leave()
	}
	p.node.Step(in, &p.effects)
	effects := p.effects.List
	p.effects.List = effects[:0]
	start := len(*p.trace)
	for i := range effects {
		p.applyEffect(&effects[i])
	}
	if string(p.trap.Data) == record.EarlySendPoint && len(p.disk.unsynced) > 0 && slices.ContainsFunc((*p.trace)[start:], isSend) {
		p.springTrap()
	}
}

func isSend(e record.Event) bool { return e.Kind == record.Send }

func (p *Process) springTrap() {
	p.death = &record.Event{Kind: record.Down, Actor: p.actor, Fault: p.trap.Fault, Num: p.trap.Num}
}

// release lets go of an effect that waited for a sync.
func (p *Process) release(effect *record.Event) {
	if effect.Kind == record.SetTimer {
		p.timers.apply(effect, p.clock.steady(p.now))
	}
	p.emit(effect)
}

func (p *Process) applyEffect(effect *record.Event) {
	switch effect.Kind {
	case record.Send, record.Decide, record.Membership:
		if effect.Kind == record.Send && !p.addressable(effect.Peer) {
			panic(fmt.Sprintf("message to %s, which is neither another member nor a client", p.plan.Name(effect.Peer)))
		}
		if p.disk.hold(effect, p.disk.barrier) {
			return
		}
	case record.Write:
		p.disk.unsynced = append(p.disk.unsynced, Write{Key: node.Key(effect.Num), Value: effect.Data})
		if effect.Peer != node.Async {
			p.disk.barrier = p.disk.written()
		}
		effect.Peer = 0
	case record.SetTimer:
		afterSync := effect.Peer == node.Async
		effect.Peer = 0
		if afterSync && p.disk.hold(effect, p.disk.written()) {
			return
		}
		p.timers.apply(effect, p.clock.steady(p.now))
	case record.Point:
		if len(p.trap.Data) > 0 && string(effect.Data) == string(p.trap.Data) {
			p.springTrap()
		}
	}
	p.emit(effect)
}

func (p *Process) addressable(to plan.ID) bool {
	return p.plan.Has(to) && p.plan.Identity(to) == to && to != p.identity
}

func (p *Process) emit(e *record.Event) {
	// Field by field is quicker: a wide read of small fields that were just written stalls the processor.
	*p.trace = append(*p.trace, record.Event{})
	added := &(*p.trace)[len(*p.trace)-1]
	added.At = p.now
	added.Actor = p.actor
	added.Kind = e.Kind
	added.Peer = e.Peer
	added.Fault = e.Fault
	added.Num = e.Num
	added.Data = e.Data
}

var heapAddress = regexp.MustCompile(`\b0x[0-9a-f]{10,12}\b`)

// recoverPanic keeps the stack and pointers out of the Panic event, because
// addresses would change the trace hash.
func (p *Process) recoverPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	p.death = &record.Event{Kind: record.Down, Actor: p.actor}
	if cause == bubble.ErrStalled { //nolint:errorlint // It is the value of a panic.
		p.err = fmt.Errorf("%s: %w", p.plan.Name(p.actor), bubble.ErrStalled)
		return
	}
	stack := debug.Stack()
	if elsewhere, ok := cause.(*bubble.Panic); ok {
		stack = elsewhere.Stack
	}
	// Of the step's effects only its log lines are kept, since they may say what went wrong.
	for i := range p.effects.List {
		if p.effects.List[i].Kind == record.Log {
			p.emit(&p.effects.List[i])
		}
	}
	p.effects.List = nil
	p.emit(&record.Event{Kind: record.Panic, Data: heapAddress.ReplaceAll(fmt.Append(nil, cause), []byte("(pointer)"))})
	p.emit(&record.Event{Kind: record.Log, Data: stack})
}

// Err says why this program cannot simulate the node. That is no fault of the node's, and ends the run.
func (p *Process) Err() error { return p.err }

// Close ends the life, and calls what the node gave to OnClose, last first. A panic in
// one of those is ignored: a crash would not have run that code.
func (p *Process) Close() {
	p.trace = new([]record.Event) // What a dead node reads is no part of the run.
	for _, f := range slices.Backward(p.closers) {
		_ = panics.Catch(f)
	}
	p.closers = nil
}

// Death returns the Down event of a process that panicked or ran into its trap.
// The runtime sends what the last step emitted, and then kills it so.
func (p *Process) Death() (record.Event, bool) {
	if p.death == nil {
		return record.Event{}, false
	}
	return *p.death, true
}

// NextWake returns the Wake event of the earliest timer, timed on the harness's clock.
func (p *Process) NextWake() (record.Event, bool) {
	next, ok := p.timers.earliest()
	return record.Event{Kind: record.Wake, At: p.clock.when(next.due), Num: uint64(next.id)}, ok
}

// Spent returns the modelled CPU time of the steps since the last call.
func (p *Process) Spent() time.Duration { return p.keys.TakeSpent() }

// String dumps the node's state.
func (p *Process) String() string {
	if p.node == nil {
		return "not started"
	}
	// What a dump reads is no part of the run.
	trace := p.trace
	p.trace = new([]record.Event)
	defer func() { p.trace = trace }()
	// Unlike a direct call, this survives a dump that panics.
	return fmt.Sprint(p.node)
}
