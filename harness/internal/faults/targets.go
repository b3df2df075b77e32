package faults

import (
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

// role follows the nodes that reached a point with the greatest value so far.
type role struct {
	name    string
	value   uint64
	holders plan.Set
}

// role returns nil for a name that is no role. Every point asks, and a protocol has only a few.
func (x *Executor) role(name string) *role {
	for i := range x.roles {
		if x.roles[i].name == name {
			return &x.roles[i]
		}
	}
	return nil
}

func (r *role) claim(id plan.ID, value uint64) {
	if value > r.value {
		r.value = value
		clear(r.holders)
	}
	if value == r.value {
		r.holders.Add(id)
	}
}

// begin puts the fault in force. After its first attempt it keeps its shape,
// but the nodes change places, unless the plan's guarantee depends on who they are.
func (x *Executor) begin(f *fault, now time.Duration) {
	step := f.Fault
	place := f.Everyone().IDs()
	if f.attempts > 0 && !pinned(f.kind, step) {
		chance := f.chance("insist", strconv.Itoa(f.attempts))
		chance.Shuffle(len(place), func(i, j int) { place[i], place[j] = place[j], place[i] })
		f.moved = place
	}
	moved := func(nodes plan.Set) (to plan.Set) {
		for id := range nodes.All() {
			to.Add(place[id])
		}
		return to
	}
	movedGroups := func(groups [][]string) (sets []plan.Set) {
		for _, names := range groups {
			sets = append(sets, moved(x.plan.SetOf(names)))
		}
		return sets
	}
	f.phase = inForce
	f.start = now
	f.newTurn = true
	f.Active = nemesis.Active{Fault: step, Plan: x.plan, Targets: moved(x.resolveTargets(f)), Groups: movedGroups(step.Groups)}
	f.Attempt = f.attempts
	// The splits shift too, since a cluster may be stuck in a round whose split cuts nothing.
	for i := range step.Splits {
		split := step.Splits[(i+f.attempts)%len(step.Splits)]
		f.Splits = append(f.Splits, movedGroups(plan.ParseSplit(split)))
	}
	for _, link := range step.Links {
		ends := plan.ParseLink(link)
		from, _ := x.plan.Find(ends[0])
		to, _ := x.plan.Find(ends[1])
		f.Links = append(f.Links, [2]plan.ID{place[from], place[to]})
	}
}

// resolveTargets turns the names and roles among the fault's targets into nodes, as things stand.
func (x *Executor) resolveTargets(f *fault) (targets plan.Set) {
	for _, name := range f.Target {
		id, isNode := x.plan.Find(name)
		switch {
		case isNode:
			targets.Add(id)
		case name == nemesis.RoleAll:
			return f.Everyone()
		case name == nemesis.RoleTrigger && f.trigger.Len() > 0:
			targets = targets.Union(f.trigger)
		case name != nemesis.RoleTrigger && x.role(name).holders.Shared(x.running()) > 0:
			targets = targets.Union(x.role(name).holders.Intersect(x.running()))
		default:
			// Nobody holds the role, and the fault is to take effect all the same.
			targets = targets.Union(x.anyRunning(f, f.Everyone()))
		}
	}
	return targets
}

func (x *Executor) running() (nodes plan.Set) {
	for id := range x.state.nodes {
		if len(x.state.nodes[id].downBy) == 0 {
			nodes.Add(plan.ID(id))
		}
	}
	return nodes
}

// anyRunning picks one of the nodes, a running one if it can.
func (x *Executor) anyRunning(f *fault, nodes plan.Set) plan.Set {
	running := nodes.Intersect(x.running())
	if running.Len() > 0 {
		nodes = running
	}
	return plan.SetOf(nodes.IDs()[f.chance("role", "").IntN(nodes.Len())])
}
