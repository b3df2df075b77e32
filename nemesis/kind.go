// Package nemesis defines the faults. A fault is data in a plan; its Kind says
// what the cluster should look like while it lasts, and the Nemesis turns the
// changes of that picture into a runtime's actions.
package nemesis

import (
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Subject is what the nemesis needs to know of a protocol.
type Subject struct {
	// Points are the names on which a fault may trigger, and Roles those it may target.
	Points, Roles []string
	Attacks       map[plan.FaultKind]byzantine.Attack
}

// kind is all that the nemesis knows of one kind of fault.
type kind struct {
	// impose adds the fault's demands to the picture.
	impose func(f *instance, w *world)
	// describe words what it does to whom.
	describe func(f *instance) string
	// check refuses a fault whose fields make no sense. It may be nil.
	check func(f *plan.Fault) error
	// draw fills in a random fault, whose kind and times are set.
	draw func(d *dice, f *plan.Fault)
	// corrupts says that the targets count as Byzantine.
	corrupts bool
}

// The faults that need no knowledge of a protocol.
const (
	Partition plan.FaultKind = "partition"
	Delay     plan.FaultKind = "delay"
	Kill      plan.FaultKind = "kill"
)

var generalKinds = map[plan.FaultKind]*kind{
	Partition: &partition, Delay: &delay, Kill: &kill,
}

// Kinds lists the faults that can act on the protocol.
func (s Subject) Kinds() []plan.FaultKind {
	return slices.Concat(slices.Sorted(maps.Keys(generalKinds)), slices.Sorted(maps.Keys(s.Attacks)))
}

// kind returns nil for a fault that cannot act on the protocol.
func (s Subject) kind(name plan.FaultKind) *kind {
	if s.Attacks[name] != nil {
		return &attack
	}
	return generalKinds[name]
}

// Faulty returns the nodes that count as Byzantine under the plan, and the
// honest ones that a permanent fault leaves out of reach.
func (s Subject) Faulty(p *plan.Plan) (corrupt, lost plan.Set) {
	for _, f := range p.Faults {
		if s.kind(f.Kind).corrupts {
			corrupt = corrupt.Union(p.SetOf(f.Target))
		} else if f.Permanent {
			lost = lost.Union(p.SetOf(f.Target))
		}
	}
	for twin := plan.ID(p.Members()); int(twin) < len(p.Nodes); twin++ {
		corrupt = corrupt.Union(plan.SetOf(twin, p.Identity(twin)))
	}
	return corrupt, lost.Without(corrupt)
}
