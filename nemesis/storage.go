package nemesis

import "github.com/faultline/faultline/impl/operator"

// StallStorage is a fault for a step function that queues its writes, as for a storage thread. The node lists it
// in its Faults, writes nothing between operator.StallCommand and ResumeCommand, and reports the first with Effects.Evidence.
var StallStorage = Kind{
	Name: "stall-storage",
	Keys: []string{"target"},
	Demand: func(f *Active) Demands {
		return Demands{Actions: Tell(f.Targets, operator.StallCommand), Undo: Tell(f.Targets, operator.ResumeCommand)}
	},
	Describe: func(f *Active) string { return "stall the storage of " + f.Names(f.Targets) },
	Check:    needsTarget,
	Weight:   2,
}

// FailWrites is a fault for a library whose store may return errors, as on a full disk. The protocol lists it in
// its Faults, and it acts on each library.Map that is Fallible. Nothing is stored in part, and a restart ends it.
var FailWrites = Kind{
	Name: "fail-writes",
	Keys: []string{"target"},
	Demand: func(f *Active) Demands {
		return Demands{Actions: Tell(f.Targets, operator.FailWritesCommand), Undo: Tell(f.Targets, operator.AllowWritesCommand)}
	},
	Describe: func(f *Active) string { return "fail the writes of " + f.Names(f.Targets) },
	Check:    needsTarget,
	Weight:   2,
}
