// Package chain hosts a consensus library that has no goroutines, decides one block at a time
// and calls back into its user. The host is the rest of a blockchain node: it serves clients,
// keeps the blocks, runs timers, and fetches the blocks that the node has missed.
package chain

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/store"
)

// Start begins one life of a node, once the host has read its blocks back from the disk.
type Start func(h *Host) Handlers

// Handlers take what reaches a node. None is called from within another, or from within the library. Any may be nil.
type Handlers struct {
	// Message takes what a member gave to Send or Broadcast.
	Message func(from plan.ID, data []byte)
	// Command says that a new command waits, which Pending returns.
	Command func()
	// Committed says that Last has changed, by Commit or by a fetched block.
	Committed func()
	// String dumps the library's state for a person, in a few lines.
	String func() string
}

// Node returns the step function that runs the library.
func (start Start) Node(env node.Env) node.Node { return &life{start: start, host: &Host{Env: env}} }

// Host is the machine under one life of a node.
type Host struct {
	node.Env
	// Out takes the effects of the step that is running, such as writes and points.
	Out *node.Effects

	handlers Handlers
	store    *store.Store
	last     Block
	steady   time.Duration
	timers   []*Timer
	// later holds the calls that wait for the library to return.
	later []func()
	// catchUp is nil until CatchUp is called.
	catchUp func(peer plan.ID)
}

// Send sends data to a member. A message to this node arrives once the library has returned.
func (h *Host) Send(to plan.ID, data []byte) {
	if to != h.Self {
		h.Out.Send(to, data)
		return
	}
	h.later = append(h.later, func() { h.deliver(to, data) })
}

// Broadcast sends data to all other members.
func (h *Host) Broadcast(data []byte) {
	h.Out.Multicast(plan.FirstN(h.Plan.Members()).Without(plan.SetOf(h.Self)), data)
}

// Pending returns the commands that wait for a block, by client.
func (h *Host) Pending() command.Batch { return h.store.Pending(nil) }

// Valid is as store.Store's Valid.
func (h *Host) Valid(batch command.Batch) bool { return h.store.Valid(batch) }

func (h *Host) deliver(from plan.ID, data []byte) {
	if h.handlers.Message != nil {
		h.handlers.Message(from, data)
	}
}

func call(handler func()) {
	if handler != nil {
		handler()
	}
}

type life struct {
	start Start
	host  *Host
}

func (l *life) Step(in node.Event, out *node.Effects) {
	h := l.host
	h.Out = out
	// A wrapper that makes up an event may leave its time out.
	h.steady = max(h.steady, in.Steady)
	switch {
	case in.Kind == node.Start:
		h.open()
		h.handlers = l.start(h)
	case in.Kind == node.Timeout:
		h.timers[in.Timer].fire()
	case in.Kind != node.Message:
	case in.From.IsClient():
		if h.store.Request(in, out) {
			call(h.handlers.Command)
		}
	case CatchUpType(in.Data) != "":
		h.receiveCatchUp(in.From, in.Data)
	default:
		h.deliver(in.From, in.Data)
	}
	for ; len(h.later) > 0; h.later = h.later[1:] {
		h.later[0]()
	}
}

func (l *life) String() string {
	h := l.host
	if h.handlers.String == nil {
		return "running"
	}
	return h.handlers.String() + "\n" + h.store.String()
}
