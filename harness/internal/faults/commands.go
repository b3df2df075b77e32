package faults

import (
	"context"
	"slices"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/nemesis"
)

// command is one of a fault's own actions, on its way to a node.
type command struct {
	nemesis.Action
	fault *fault
	undo  bool
}

// queueActions begins a turn of the fault. What it sent in any turn is undone when it ends.
func (x *Executor) queueActions(f *fault, demands *nemesis.Demands) {
	x.dropCommands(f)
	for _, action := range demands.Actions {
		x.commands = append(x.commands, command{Action: action, fault: f})
	}
	for _, action := range demands.Undo {
		if !slices.Contains(f.undo, action) {
			f.undo = append(f.undo, action)
		}
	}
}

func (x *Executor) queueUndo(f *fault) {
	x.dropCommands(f)
	for _, action := range f.undo {
		x.commands = append(x.commands, command{Action: action, fault: f, undo: true})
	}
}

func (x *Executor) dropCommands(f *fault) {
	x.commands = slices.DeleteFunc(x.commands, func(c command) bool { return c.fault == f })
}

// sendCommands keeps those whose nodes are down or paused for later.
func (x *Executor) sendCommands() (actions []runtime.Action) {
	var later []command
	for _, c := range x.commands {
		node := &x.state.nodes[c.Node]
		if len(node.downBy) > 0 || len(node.pausedBy) > 0 || node.dead {
			later = append(later, c)
			continue
		}
		c.fault.acted = true
		c.fault.commanded = true
		actions = append(actions, c.runtimeAction())
	}
	x.commands = later
	return actions
}

func (c command) runtimeAction() runtime.Action {
	input := record.Event{Kind: record.Action, Actor: c.Node, Fault: c.fault.id, Data: []byte(c.Command)}
	if !c.undo {
		input.Num = 1
	}
	call := c.fault.kind.Call
	if call == nil {
		return runtime.Feed{Input: input}
	}
	run := func(ctx context.Context, at server.Endpoint) error { return call(ctx, at, c.Command) }
	return runtime.Call{Input: input, Run: run}
}
