package nemesis

import (
	"errors"
	"fmt"

	"github.com/faultline/faultline/harness/plan"
)

// kill ends its targets' processes, and starts them from their disks when it is over.
var kill = kind{
	impose: func(f *instance, w *world) {
		for id := range f.targets.All() {
			w.nodes[id].downBy = append(w.nodes[id].downBy, f)
		}
	},
	describe: func(f *instance) string {
		if f.Permanent {
			return "kill " + f.targetNames() + " for good"
		}
		return "kill and restart " + f.targetNames()
	},
	check: needsTarget,
	draw:  func(d *dice, f *plan.Fault) { f.Target = d.oneTarget() },
}

// attack switches on the Byzantine wrapper of the same name.
var attack = kind{
	impose: func(f *instance, w *world) {
		for id := range f.targets.All() {
			w.nodes[id].attacks = append(w.nodes[id].attacks, f.id)
		}
	},
	describe: func(f *instance) string {
		if len(f.Groups) > 0 {
			return fmt.Sprintf("%s: %s, towards %s", f.targetNames(), f.Kind, describeGroups(f.Groups))
		}
		return fmt.Sprintf("%s: %s", f.targetNames(), f.Kind)
	},
	check: needsTarget,
	draw: func(d *dice, f *plan.Fault) {
		f.Target = d.corrupt
		f.At, f.For = d.between(0, d.plan.Duration.Std()/20), 0
	},
	corrupts: true,
}

func needsTarget(f *plan.Fault) error {
	if len(f.Target) == 0 {
		return errors.New(`it needs a target, such as target = "n1"`)
	}
	return nil
}
