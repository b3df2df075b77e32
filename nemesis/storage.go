package nemesis

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/operator"
)

// StallStorage is a fault for a step function that queues its writes, as for a storage thread. The node lists it
// in its Faults, writes nothing between operator.StallCommand and ResumeCommand, and reports the first with Effects.Evidence.
var StallStorage = storageFault("stall-storage", "stall the storage of ", operator.StallCommand, operator.ResumeCommand)

// FailWrites is a fault for a library whose store may return errors, as on a full disk. The protocol lists it in
// its Faults, and it acts on each library.Map that is Fallible. Nothing is stored in part, and a restart ends it.
var FailWrites = storageFault("fail-writes", "fail the writes of ", operator.FailWritesCommand, operator.AllowWritesCommand)

// storageFault returns a fault that sends its targets one command as it starts, and another as it ends.
func storageFault(name plan.FaultKind, summary, start, end string) Kind {
	return Kind{
		Name: name,
		Keys: []string{"target"},
		Demand: func(f *Active) Demands {
			return Demands{Actions: Tell(f.Targets, start), Undo: Tell(f.Targets, end)}
		},
		Describe: func(f *Active) string { return summary + f.Names(f.Targets) },
		Check:    needsTarget,
		Weight:   2,
	}
}
