// Package nemesis defines the kinds of fault, and lets a protocol add its own.
//
// A fault is data in a plan. Its Kind says what the cluster should look like
// while it lasts, and the harness turns changes of that into a runtime's actions.
// Faults can therefore overlap freely, and work in every runtime.
package nemesis

import (
	"context"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/server"
)

// Kind defines one kind of fault. It needs a Name and a Demand; all else is optional.
// A protocol lists its own kinds in protocol.Protocol.Faults.
type Kind struct {
	// Name is how scenarios, plans and --faults call for it.
	Name plan.FaultKind
	// Needs is what the system must support. One that does not is not offered the fault.
	Needs plan.Capabilities
	// Assumes is what the system must also have for "all" to include the kind. It can be named without.
	Assumes plan.Capabilities
	// Keys lists the keys of a step that it reads, such as "target" and "every",
	// beside the times that every step has. A step that gives another is refused.
	Keys []string
	// Params lists the names that it reads from a step's own table, plan.Fault.Params.
	Params []string
	// Points, if any, are the values that its key "point" takes in place of the protocol's.
	Points []string

	// Demand returns what must hold while the fault is in force. It is called
	// again and again, and must depend on its argument alone.
	Demand func(f *Active) Demands
	// Call carries out the command of an Action against a server. A step function
	// gets a node.Action event instead, and needs no Call.
	//
	// Returning nil is the fault's evidence. After an error Call is tried again
	// for some seconds, so a command must be safe to repeat.
	Call func(ctx context.Context, at server.Endpoint, command string) error
	// Describe says what the fault does to whom. The default gives its name and targets.
	Describe func(f *Active) string
	// Check refuses a step whose keys or parameters make no sense.
	Check func(p *plan.Plan, f *plan.Fault) error

	// Draw fills in a random fault, whose kind and times are set. If the plan has no
	// room for one, it says why. The default draws one target, if Keys has "target".
	// The guided search copies a system's own fault to other nodes only if its kind has no Draw.
	Draw func(d *Dice, f *plan.Fault) error
	// Fill supplies what a scripted step leaves to the seed, or says why it cannot.
	Fill func(d *Dice, f *plan.Fault) error
	// Weight makes a swarm so many times likelier to switch this kind on.
	Weight int
	// Extra says that it never keeps the nodes from committing, so a swarm adds it to a seed's few kinds, not in place of one.
	Extra bool
	// Counts are the numbers, one of which a swarm draws, of such faults in ten
	// seconds. The default is 1, 1 and 2.
	Counts []int
	// Once says that a plan gets one random fault of this kind, however long it is.
	Once bool

	// Byzantine says that the targets count as Byzantine. Draw must take them from Dice.Corrupt.
	Byzantine bool
	// Pinned says that the targets matter before the run, so no role can stand for them.
	Pinned bool
	// Arrival says that the fault is in force from the start of the run until its At.
	Arrival bool
}

// The built-in kinds.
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
	CrashAfterSend plan.FaultKind = "crash-after-send"
	Wipe           plan.FaultKind = "wipe"
	ClockSkew      plan.FaultKind = "clock-skew"
	ClockJump      plan.FaultKind = "clock-jump"

	Join         plan.FaultKind = "join"
	Leave        plan.FaultKind = "leave"
	QuorumChange plan.FaultKind = "quorum-change"
	Sybil        plan.FaultKind = "sybil"
	Twin         plan.FaultKind = "twin"
)

// Builtin returns the built-in kinds, but for the attacks of package byzantine.
func Builtin() []Kind {
	return []Kind{
		partition, bridge, ring, oneWay, flap, roundPartition,
		delay, loss, duplicate, reorder, bandwidth, reset,
		clientPartition, clientLoss, clientDelay, clientDuplicate,
		kill, pause, restart, rollingRestart, crash, crashAfterSend, wipe, clockSkew, clockJump,
		powerLoss, diskCrash, slowSync, failSync, truncateFile, flipBits,
		join, leave, quorumChange, sybil, twin,
	}
}
