// Package nemesis defines the faults. A fault is data in a plan; its Kind says
// what the cluster should look like while it lasts, and the Nemesis turns the
// changes of that picture into a runtime's actions.
package nemesis

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Subject is what the nemesis needs to know of a protocol; protocol.Protocol explains the fields.
type Subject struct {
	Points, Roles []string
	Attacks       map[plan.FaultKind]byzantine.Attack
	Suspects      func(*plan.Plan, *rand.Rand) []plan.ID
	Tactics       []Tactic
	Federated     bool
	NeedsSilence  bool
}

// kind is all that the nemesis knows of one kind of fault.
type kind struct {
	// takes lists the keys that it reads, beside those that every fault has.
	takes []string
	// impose adds the fault's demands to the picture.
	impose func(f *instance, w *world)
	// describe words what it does to whom.
	describe func(f *instance) string
	// check refuses a fault whose fields make no sense. It may be nil.
	check func(p *plan.Plan, f *plan.Fault) error
	// draw fills in a random fault, whose kind and times are set. It clears the
	// kind if the plan has no room for such a fault.
	draw func(d *Dice, f *plan.Fault)
	// fill supplies what a scripted step may leave to the seed. It may be nil.
	fill func(d *Dice, f *plan.Fault)
	// corrupts says that the targets count as Byzantine.
	corrupts bool
	// pinned says that the targets matter before the run, so no role can stand for them.
	pinned bool
	// arrival says that the fault keeps its targets away from the start until At.
	arrival bool
	// federated says that it needs nodes which choose whom they trust.
	federated bool
}

// The faults that the nemesis carries out itself.
const (
	Partition      plan.FaultKind = "partition"
	Bridge         plan.FaultKind = "bridge"
	Ring           plan.FaultKind = "ring"
	OneWay         plan.FaultKind = "one-way"
	Flap           plan.FaultKind = "flap"
	RoundPartition plan.FaultKind = "round-partition"

	Delay     plan.FaultKind = "delay"
	Loss      plan.FaultKind = "loss"
	Duplicate plan.FaultKind = "duplicate"
	Reorder   plan.FaultKind = "reorder"
	Bandwidth plan.FaultKind = "bandwidth"
	Reset     plan.FaultKind = "reset"

	Kill           plan.FaultKind = "kill"
	Pause          plan.FaultKind = "pause"
	Restart        plan.FaultKind = "restart"
	RollingRestart plan.FaultKind = "rolling-restart"
	Crash          plan.FaultKind = "crash"
	Wipe           plan.FaultKind = "wipe"
	ClockSkew      plan.FaultKind = "clock-skew"
	ClockJump      plan.FaultKind = "clock-jump"

	Join         plan.FaultKind = "join"
	Leave        plan.FaultKind = "leave"
	QuorumChange plan.FaultKind = "quorum-change"
	Sybil        plan.FaultKind = "sybil"
	Twin         plan.FaultKind = "twin"
)

var generalKinds = map[plan.FaultKind]*kind{
	Partition: &partition, Bridge: &bridge, Ring: &ring, OneWay: &oneWay, Flap: &flap, RoundPartition: &roundPartition,
	Delay: &delay, Loss: &loss, Duplicate: &duplicate, Reorder: &reorder, Bandwidth: &bandwidth, Reset: &reset,
	Kill: &kill, Pause: &pause, Restart: &restart, RollingRestart: &rollingRestart, Crash: &crash, Wipe: &wipe,
	ClockSkew: &clockSkew, ClockJump: &clockJump,
	Join: &join, Leave: &leave, QuorumChange: &quorumChange, Sybil: &sybil, Twin: &twin,
}

// Kinds lists the faults that can act on the protocol, in alphabetical order.
func (s Subject) Kinds() []plan.FaultKind {
	names := slices.Collect(maps.Keys(generalKinds))
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(byzantine.General)), maps.Keys(s.Attacks))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name plan.FaultKind) bool { return s.kind(name) == nil })
}

// kind returns nil for a fault that cannot act on the protocol.
func (s Subject) kind(name plan.FaultKind) *kind {
	if k := generalKinds[name]; k != nil && (s.Federated || !k.federated) {
		return k
	} else if byzantine.Find(name, s.Attacks) != nil {
		return &attack
	}
	return nil
}

// Faulty returns the nodes that count as Byzantine under the plan, and the
// honest ones that a permanent fault leaves out of reach.
func (s Subject) Faulty(p *plan.Plan) (corrupt, lost plan.Set) {
	for i := range p.Faults {
		if f := &p.Faults[i]; s.kind(f.Kind).corrupts {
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
