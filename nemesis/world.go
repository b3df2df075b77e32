package nemesis

import (
	"reflect"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// world is what the faults in force demand of the cluster. Working from the
// difference between two worlds lets faults overlap freely: a node stays down
// until the last fault that wants it down is over.
type world struct {
	rules []runtime.LinkRule
	nodes []nodeState
}

// nodeState lists the faults that make demands of one node.
type nodeState struct {
	downBy, pausedBy, attacks, clocks []*instance
	resets                            []turnOf
	trap, trust                       *instance
	// wipedBy lasts until the next boot, and retrusted for good, since the node may have stored the set.
	wipedBy   *instance
	retrusted bool
}

// turnOf is one turn of a fault that repeats.
type turnOf struct {
	fault *instance
	turn  int
}

// changeTo returns the actions that turn one world into the next.
func (w *world) changeTo(next *world, p *plan.Plan) []runtime.Action {
	var actions []runtime.Action
	if !reflect.DeepEqual(w.rules, next.rules) {
		actions = append(actions, runtime.SetLinks{Rules: next.rules})
	}
	for id := range w.nodes {
		c := change{plan: p, node: plan.ID(id), was: w.nodes[id], next: &next.nodes[id], actions: actions}
		c.work()
		actions = c.actions
	}
	return actions
}

// change takes one node from one state to the next.
type change struct {
	plan    *plan.Plan
	node    plan.ID
	was     nodeState
	next    *nodeState
	actions []runtime.Action
}

func (c *change) work() {
	c.next.retrusted = c.was.retrusted || c.next.trust != nil
	if len(c.next.downBy) > 0 {
		c.keepDown()
		return
	}
	booted := len(c.was.downBy) > 0
	if booted {
		boot := runtime.Boot{Node: c.node, Fault: c.was.downBy[0].id}
		if c.was.wipedBy != nil {
			boot.Fault, boot.Wipe = c.was.wipedBy.id, true
		}
		c.was = nodeState{}
		c.do(boot)
	}
	if len(c.was.pausedBy) > 0 && len(c.next.pausedBy) == 0 {
		c.do(runtime.Resume{Node: c.node})
	}
	c.feedAttacks()
	c.feedClocks()
	c.feedTrapAndTrust(booted)
	for _, reset := range added(c.was.resets, c.next.resets) {
		reset.fault.acted = true
		c.do(runtime.ResetConnections{Node: c.node, Fault: reset.fault.id})
	}
	for i, f := range added(c.was.pausedBy, c.next.pausedBy) {
		if f.acted = true; i == 0 && len(c.was.pausedBy) == 0 {
			c.do(runtime.Pause{Node: c.node, Fault: f.id})
		} else {
			f.witness("nodes kept paused")
		}
	}
}

func (c *change) keepDown() {
	if c.next.wipedBy == nil {
		c.next.wipedBy = c.was.wipedBy
	}
	for i, f := range added(c.was.downBy, c.next.downBy) {
		if f.acted = true; i == 0 && len(c.was.downBy) == 0 {
			c.do(runtime.Kill{Node: c.node, Fault: f.id, KeepPercent: uint64(f.Keep)})
		} else {
			f.witness("nodes kept down")
		}
	}
}

func (c *change) feedAttacks() {
	for _, f := range added(c.next.attacks, c.was.attacks) {
		c.feed(record.Event{Kind: record.Activate, Fault: f.id})
	}
	for _, f := range added(c.was.attacks, c.next.attacks) {
		c.feed(record.Event{Kind: record.Activate, Fault: f.id, Num: 1})
	}
}

func (c *change) feedClocks() {
	rate := uint64(trueRate)
	for _, f := range c.next.clocks {
		if f.Percent != 0 {
			rate = uint64(f.Percent)
		}
	}
	for _, f := range added(c.next.clocks, c.was.clocks) {
		c.feed(record.Event{Kind: record.SetClock, Data: record.Clock{Jump: -f.Jump.Std(), Percent: rate}.Encode()})
	}
	for _, f := range added(c.was.clocks, c.next.clocks) {
		f.acted = f.acted || len(c.next.pausedBy) == 0
		c.feed(record.Event{Kind: record.SetClock, Fault: f.id, Data: record.Clock{Jump: f.Jump.Std(), Percent: rate}.Encode()})
	}
}

func (c *change) feedTrapAndTrust(booted bool) {
	if f := c.next.trap; f != nil && f != c.was.trap {
		c.feed(record.Event{Kind: record.SetTrap, Fault: f.id, Num: uint64(f.Keep), Data: []byte(f.Point)})
	} else if f == nil && c.was.trap != nil {
		c.feed(record.Event{Kind: record.SetTrap})
	}
	if f := c.next.trust; f != nil && f != c.was.trust {
		f.acted = f.acted || len(c.next.pausedBy) == 0
		c.feed(record.Event{Kind: record.Configure, Fault: f.id, Data: []byte(f.Quorum.String())})
	} else if f == nil && (c.was.trust != nil || booted && c.next.retrusted) {
		c.feed(record.Event{Kind: record.Configure, Data: []byte(c.plan.QuorumOf(c.node).String())})
	}
}

func (c *change) feed(in record.Event) {
	in.Actor = c.node
	c.do(runtime.Feed{Input: in})
}

func (c *change) do(action runtime.Action) { c.actions = append(c.actions, action) }

// added returns what next has and was lacks.
func added[T *instance | turnOf](was, next []T) []T {
	return slices.DeleteFunc(slices.Clone(next), func(entry T) bool { return slices.Contains(was, entry) })
}
