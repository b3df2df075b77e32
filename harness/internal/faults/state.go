package faults

import (
	"reflect"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/nemesis"
)

// clusterState is what the faults in force demand of the cluster. Working from the
// difference between two states lets faults overlap freely: a node stays down
// until the last fault that wants it down is over.
type clusterState struct {
	rules []runtime.LinkRule
	nodes []nodeState
	disks diskState
}

// nodeState lists the faults that make demands of one node.
type nodeState struct {
	downBy, pausedBy, attacks []*fault
	clocks                    []clockChange
	resets                    []turn
	trappedBy, reconfiguredBy *fault
	// wipedBy lasts until the next boot.
	wipedBy *fault
	// quorumFrom is the fault whose quorum set the node was given last, or nil for its own.
	// It outlasts a crash, since to keep the set is the node's job.
	quorumFrom *fault
	// dead says that the node died of no fault, as in a panic, and has not been started again.
	dead bool
}

// turn is one turn of a fault that repeats.
type turn struct {
	fault  *fault
	number int
}

type clockChange struct {
	fault   *fault
	percent int
	jump    time.Duration
}

func newClusterState(p *plan.Plan) clusterState {
	return clusterState{nodes: make([]nodeState, len(p.Nodes))}
}

// add takes in the demands of one fault.
func (s *clusterState) add(f *fault, d *nemesis.Demands) {
	s.rules = slices.Grow(s.rules, len(d.Links))
	for _, rule := range d.Links {
		rule.Fault = f.id
		s.rules = append(s.rules, rule)
	}
	s.takeDown(f, d.Down)
	s.addDisks(f, d)
	s.takeDown(f, d.Wiped.Without(d.Down))
	for id := range d.Wiped.All() {
		s.nodes[id].wipedBy = f
	}
	for id := range d.Paused.All() {
		s.nodes[id].pausedBy = append(s.nodes[id].pausedBy, f)
	}
	for id := range d.Reset.All() {
		s.nodes[id].resets = append(s.nodes[id].resets, turn{f, f.Turn})
	}
	for id := range d.Clock.Nodes.All() {
		s.nodes[id].clocks = append(s.nodes[id].clocks, clockChange{f, d.Clock.Percent, d.Clock.Jump})
	}
	for id := range d.Trapped.All() {
		s.nodes[id].trappedBy = f
	}
	for id := range d.Reconfigured.All() {
		s.nodes[id].reconfiguredBy = f
	}
	for id := range d.Attacking.All() {
		s.nodes[id].attacks = append(s.nodes[id].attacks, f)
	}
}

func (s *clusterState) takeDown(f *fault, nodes plan.Set) {
	for id := range nodes.All() {
		s.nodes[id].downBy = append(s.nodes[id].downBy, f)
	}
}

// changeTo returns the actions that turn one state into the next.
func (s *clusterState) changeTo(next *clusterState, p *plan.Plan) []runtime.Action {
	var actions []runtime.Action
	if !reflect.DeepEqual(s.rules, next.rules) {
		actions = append(actions, runtime.SetLinks{Rules: next.rules})
	}
	actions = append(actions, s.changeDisks(next)...)
	for id := range s.nodes {
		c := nodeChange{plan: p, node: plan.ID(id), was: s.nodes[id], next: &next.nodes[id], actions: actions}
		c.addActions()
		actions = c.actions
	}
	return append(actions, s.corrupt(next)...)
}

// nodeChange takes one node from one state to the next.
type nodeChange struct {
	plan    *plan.Plan
	node    plan.ID
	was     nodeState
	next    *nodeState
	actions []runtime.Action
}

func (c *nodeChange) addActions() {
	c.next.quorumFrom = c.was.quorumFrom
	if len(c.next.downBy) > 0 {
		c.keepDown()
		return
	}
	if len(c.was.downBy) > 0 {
		c.boot()
	}
	c.next.dead = c.was.dead
	if len(c.was.pausedBy) > 0 && len(c.next.pausedBy) == 0 {
		c.add(runtime.Resume{Node: c.node})
	}
	c.feedAttacks()
	c.feedClocks()
	c.sendTrap()
	c.feedQuorum()
	for _, reset := range added(c.was.resets, c.next.resets) {
		reset.fault.acted = true
		c.add(runtime.ResetConnections{Node: c.node, Fault: reset.fault.id})
	}
	for i, f := range added(c.was.pausedBy, c.next.pausedBy) {
		f.acted = f.acted || !c.next.dead
		if i == 0 && len(c.was.pausedBy) == 0 {
			c.add(runtime.Pause{Node: c.node, Fault: f.id})
		} else {
			f.count("nodes kept paused", 1)
		}
	}
}

// boot starts the node, which then has none of the old demands on it.
func (c *nodeChange) boot() {
	if c.was.wipedBy != nil {
		c.add(runtime.Boot{Node: c.node, Fault: c.was.wipedBy.id, Wipe: true})
	} else {
		c.add(runtime.Boot{Node: c.node, Fault: c.was.downBy[0].id})
	}
	c.was = nodeState{}
}

func (c *nodeChange) keepDown() {
	if c.next.wipedBy == nil {
		c.next.wipedBy = c.was.wipedBy
	}
	for i, f := range added(c.was.downBy, c.next.downBy) {
		f.acted = true
		if i == 0 && len(c.was.downBy) == 0 {
			f.killed = true
			c.add(runtime.Kill{Node: c.node, Fault: f.id, KeepPercent: f.keepPercent()})
		} else {
			f.count("nodes kept down", 1)
		}
	}
}

func (c *nodeChange) feedAttacks() {
	for _, f := range added(c.next.attacks, c.was.attacks) {
		c.feed(record.Event{Kind: record.Activate, Fault: f.id})
	}
	for _, f := range added(c.was.attacks, c.next.attacks) {
		c.feed(record.Event{Kind: record.Activate, Fault: f.id, Num: 1})
	}
}

func (c *nodeChange) feedClocks() {
	rate := uint64(100)
	for _, change := range c.next.clocks {
		if change.percent != 0 {
			rate = uint64(change.percent)
		}
	}
	for _, lifted := range added(c.next.clocks, c.was.clocks) {
		clock := record.Clock{Jump: -lifted.jump, Percent: rate}
		c.feed(record.Event{Kind: record.SetClock, Data: clock.Encode()})
	}
	for _, change := range added(c.was.clocks, c.next.clocks) {
		c.actsIfRunning(change.fault)
		clock := record.Clock{Jump: change.jump, Percent: rate}
		c.feed(record.Event{Kind: record.SetClock, Fault: change.fault.id, Data: clock.Encode()})
	}
}

func (c *nodeChange) sendTrap() {
	f := c.next.trappedBy
	switch f {
	case c.was.trappedBy:
	case nil:
		c.feed(record.Event{Kind: record.SetTrap})
	default:
		c.feed(record.Event{Kind: record.SetTrap, Fault: f.id, Num: f.keepPercent(), Data: []byte(f.Point)})
	}
}

// feedQuorum gives a node each change once, when it runs. A crash may lose the change, as it may any unsynced write.
func (c *nodeChange) feedQuorum() {
	f := c.next.reconfiguredBy
	switch f {
	case c.next.quorumFrom:
	case nil:
		c.feed(record.Event{Kind: record.Configure, Data: []byte(c.plan.QuorumOf(c.node).String())})
	default:
		c.actsIfRunning(f)
		c.feed(record.Event{Kind: record.Configure, Fault: f.id, Data: []byte(f.Quorum.String())})
	}
	c.next.quorumFrom = f
}

// actsIfRunning is for an input, which a paused node may never get, and a dead one never does.
func (c *nodeChange) actsIfRunning(f *fault) {
	if len(c.next.pausedBy) == 0 && !c.next.dead {
		f.acted = true
	}
}

func (c *nodeChange) feed(in record.Event) {
	in.Actor = c.node
	c.add(runtime.Feed{Input: in})
}

func (c *nodeChange) add(action runtime.Action) { c.actions = append(c.actions, action) }

// added returns what next has and was lacks.
func added[T comparable](was, next []T) []T {
	return slices.DeleteFunc(slices.Clone(next), func(entry T) bool { return slices.Contains(was, entry) })
}
