// Package nemesis defines the faults. A fault is data in a plan; its kind says
// what the cluster should look like while it lasts, and the Nemesis turns the
// changes of that picture into a runtime's actions.
//
// A protocol's author needs only Tactic, the Dice that it draws with, and the
// names of the faults. Nemesis, Subject and Mix are for the harness.
package nemesis

import (
	"github.com/faultline/faultline/harness/plan"
)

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

// fromOutside lists the faults that act on packets and processes alone.
var fromOutside = []plan.FaultKind{Partition, Bridge, Ring, OneWay, Flap, Delay, Loss, Bandwidth, Kill, Pause, Restart, RollingRestart, Join, Leave}

// pins reports whether the fault's targets must be known before the run.
func (k *kind) pins(f *plan.Fault) bool { return k.pinned || k.corrupts || f.Permanent }
