package nemesis

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/faultline/faultline/harness/plan"
)

// kill ends its targets' processes, and starts them from their disks when it is over.
var kill = kind{
	takes:    []string{"target", "keep"},
	impose:   func(f *instance, w *world) { w.takeDown(f, f.targets) },
	describe: func(f *instance) string { return describeKill(f, f.targets) },
	check:    needsTarget,
	draw: func(d *Dice, f *plan.Fault) {
		if f.Target = d.oneTarget(); d.swarm {
			f.Target, f.Keep = oneOf(d, f.Target, d.pick(pickMinority), d.pick(pickHalf)), d.keep()
		}
	},
}

// restart is a short kill, without a target of the whole cluster.
var restart = kind{
	takes:    []string{"target", "keep"},
	impose:   func(f *instance, w *world) { w.takeDown(f, f.targetsOrAll()) },
	describe: func(f *instance) string { return describeKill(f, f.targetsOrAll()) },
	draw:     func(d *Dice, f *plan.Fault) { f.For, f.Keep = d.Between(ms, 200*ms), d.keep() },
	fill:     func(_ *Dice, f *plan.Fault) { f.For = cmp.Or(f.For, 100*ms) },
}

func describeKill(f *instance, nodes plan.Set) string {
	text := "kill and restart " + f.names(nodes)
	if f.Permanent {
		text = "kill " + f.names(nodes)
	}
	if f.Keep > 0 {
		text += fmt.Sprintf(", keeping %d%% of unsynced writes", f.Keep)
	}
	return text
}

// rollingRestart keeps each target down for one turn, and then all up for one.
var rollingRestart = kind{
	takes: []string{"target", "every", "keep"},
	impose: func(f *instance, w *world) {
		if ids := f.targetsOrAll().IDs(); f.turn%2 == 0 {
			w.takeDown(f, plan.SetOf(ids[f.turn/2%len(ids)]))
		}
	},
	describe: func(f *instance) string {
		return fmt.Sprintf("restart %s one by one, each down for %v", f.names(f.targetsOrAll()), f.Every)
	},
	check: func(_ *plan.Plan, f *plan.Fault) error { return needsEvery(f) },
	draw: func(d *Dice, f *plan.Fault) {
		turns := plan.Duration(2 * len(d.Plan.Nodes))
		f.At, f.Every, f.Keep = d.Share(5, 40), d.Between(d.Share(10, 10)/turns, d.Share(55, 55)/turns), d.keep()
		f.For = turns * f.Every
	},
}

// crash kills the first target that reaches its point, before the writes of that
// step are synced. If none has by the deadline, one dies wherever it is.
var crash = kind{
	takes: []string{"target", "point", "keep", "deadline"},
	impose: func(f *instance, w *world) {
		if f.victims != nil {
			w.takeDown(f, f.victims)
			return
		}
		for id := range f.targetsOrAll().All() {
			w.nodes[id].trap = f
		}
	},
	describe: func(f *instance) string {
		if f.victims == nil {
			return "crash at the point " + f.Point
		}
		if f.trapMissed {
			return fmt.Sprintf("%s, as none reached the point %s", describeKill(f, f.victims), f.Point)
		}
		return fmt.Sprintf("%s, at the point %s", describeKill(f, f.victims), f.Point)
	},
	check: func(_ *plan.Plan, f *plan.Fault) error {
		if f.Point == "" {
			return errors.New(`it needs a point at which to crash; "faultline list" shows them`)
		}
		return nil
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.Point, f.Keep, f.Deadline = oneOf(d, d.Points...), d.keep(), min(f.At+d.Share(20, 20), d.Share(95, 95))
		f.Target, f.For = d.someTargetsOrAll(), oneOf(d, f.For, d.Between(ms, 20*ms))
	},
}

// wipe is a kill after which the disk is empty. A node that has forgotten its
// votes may contradict them, so it counts as Byzantine.
var wipe = kind{
	takes: []string{"target"},
	impose: func(f *instance, w *world) {
		w.takeDown(f, f.targets)
		for id := range f.targets.All() {
			w.nodes[id].wipedBy = f
		}
	},
	describe: func(f *instance) string { return "kill " + f.names(f.targets) + " and wipe the disk" },
	check:    needsTarget,
	draw:     func(d *Dice, f *plan.Fault) { f.Target, f.For = d.Corrupt, d.Between(ms, f.For) },
	corrupts: true,
}

var pause = kind{
	takes: []string{"target"},
	impose: func(f *instance, w *world) {
		for id := range f.targets.All() {
			w.nodes[id].pausedBy = append(w.nodes[id].pausedBy, f)
		}
	},
	describe: func(f *instance) string { return "pause " + f.names(f.targets) },
	check:    needsTarget,
	draw:     func(d *Dice, f *plan.Fault) { f.Target = oneOf(d, d.oneTarget(), d.pick(pickMinority)) },
}

func (w *world) takeDown(f *instance, nodes plan.Set) {
	for id := range nodes.All() {
		w.nodes[id].downBy = append(w.nodes[id].downBy, f)
	}
}
