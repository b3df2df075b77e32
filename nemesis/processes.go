package nemesis

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// kill ends its targets' processes, and starts them from their disks when it is over.
var kill = Kind{
	Name:     Kill,
	Needs:    plan.Processes,
	Keys:     []string{"target", "keep"},
	Demand:   demandDown,
	Describe: func(f *Active) string { return describeKill(f, f.Targets) },
	Check:    needsTarget,
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.OneTarget()
		if d.Swarm {
			f.Target = OneOf(d, f.Target, d.pick(pickMinority), d.pick(pickHalf))
			f.Keep = d.keep()
		}
		return nil
	},
	Weight: 2,
}

func demandDown(f *Active) Demands { return Demands{Down: f.TargetsOrAll()} }

// restart is a short kill, without a target of the whole cluster.
var restart = Kind{
	Name:     Restart,
	Needs:    plan.Processes,
	Keys:     []string{"target", "keep"},
	Demand:   demandDown,
	Describe: func(f *Active) string { return describeKill(f, f.TargetsOrAll()) },
	Draw: func(d *Dice, f *plan.Fault) error {
		f.For = d.Between(ms, 200*ms)
		f.Keep = d.keep()
		return nil
	},
	Fill: func(_ *Dice, f *plan.Fault) error {
		f.For = cmp.Or(f.For, 100*ms)
		return nil
	},
}

func describeKill(f *Active, nodes plan.Set) string {
	text := "kill and restart " + f.Names(nodes)
	if f.Permanent {
		text = "kill " + f.Names(nodes)
	}
	if f.Keep > 0 {
		text += fmt.Sprintf(", keeping %d%% of unsynced writes", f.Keep)
	}
	return text
}

// rollingRestart keeps each target down for one turn, and then all up for one.
var rollingRestart = Kind{
	Name:  RollingRestart,
	Needs: plan.Processes,
	Keys:  []string{"target", "every", "keep"},
	Demand: func(f *Active) Demands {
		if f.Turn%2 == 1 {
			return Demands{}
		}
		ids := f.TargetsOrAll().IDs()
		return Demands{Down: plan.SetOf(ids[f.Turn/2%len(ids)])}
	},
	Describe: func(f *Active) string {
		return fmt.Sprintf("restart %s one by one, each down for %v", f.Names(f.TargetsOrAll()), f.Every)
	},
	Check: needsEvery,
	Draw: func(d *Dice, f *plan.Fault) error {
		turns := plan.Duration(2 * len(d.Plan.Nodes))
		f.At = d.Share(5, 40)
		f.Every = d.Between(d.Share(10, 10)/turns, d.Share(55, 55)/turns)
		f.Keep = d.keep()
		f.For = turns * f.Every
		return nil
	},
}

// crash kills the first target that reaches its point, before the writes of that
// step are synced. If none has by the deadline, one dies wherever it is.
var crash = Kind{
	Name:  Crash,
	Needs: plan.Processes | plan.Disk | plan.Points,
	Keys:  []string{"target", "point", "keep", "deadline", "again"},
	Demand: func(f *Active) Demands {
		if f.Victims == nil {
			return Demands{Trapped: f.TargetsOrAll()}
		}
		return Demands{Down: f.Victims}
	},
	Describe: func(f *Active) string {
		if f.Victims == nil {
			return "crash at the point " + f.Point
		}
		if f.TrapMissed {
			return fmt.Sprintf("%s, as none reached the point %s", describeKill(f, f.Victims), f.Point)
		}
		if f.Again {
			return fmt.Sprintf("%s, each time at the point %s", describeKill(f, f.Victims), f.Point)
		}
		return fmt.Sprintf("%s, at the point %s", describeKill(f, f.Victims), f.Point)
	},
	Check: func(_ *plan.Plan, f *plan.Fault) error {
		if f.Point == "" {
			return errors.New(`it needs a point at which to crash; "faultline list" shows them`)
		}
		return nil
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		drawCrash(d, f, OneOf(d, d.Points...))
		return nil
	},
	Weight: 3,
	Counts: []int{1, 2, 3, 4},
}

func drawCrash(d *Dice, f *plan.Fault, point string) {
	f.Point = point
	f.Keep = d.keep()
	f.Deadline = min(f.At+d.Share(20, 20), d.Share(95, 95))
	f.Target = d.someTargetsOrAll()
	f.For = OneOf(d, f.For, d.Between(ms, 20*ms))
}

// crashAfterSend is a crash that needs no point of the protocol's. It strikes when a message has left
// ahead of some of its sender's writes, so that others know what the node itself forgets.
var crashAfterSend = Kind{
	Name:     CrashAfterSend,
	Needs:    plan.Processes | plan.Disk | plan.Messages,
	Keys:     crash.Keys,
	Points:   []string{record.EarlySendPoint},
	Demand:   crash.Demand,
	Describe: crash.Describe,
	Check: func(_ *plan.Plan, f *plan.Fault) error {
		if f.Point == "" {
			return fmt.Errorf("in a plan it needs point = %q", record.EarlySendPoint)
		}
		return nil
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		drawCrash(d, f, record.EarlySendPoint)
		return nil
	},
	Fill: func(_ *Dice, f *plan.Fault) error {
		f.Point = record.EarlySendPoint
		return nil
	},
	Counts: crash.Counts,
}

// wipe is a kill after which the disk is empty. A node that has forgotten its
// votes may contradict them, so it counts as Byzantine.
var wipe = Kind{
	Name:     Wipe,
	Needs:    plan.Processes | plan.DiskFaults,
	Assumes:  plan.Durable,
	Keys:     []string{"target"},
	Demand:   func(f *Active) Demands { return Demands{Wiped: f.Targets} },
	Describe: func(f *Active) string { return "kill " + f.Names(f.Targets) + " and wipe the disk" },
	Check:    needsTarget,
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.Corrupt
		f.For = d.Between(ms, f.For)
		f.Insist = false
		return nil
	},
	Byzantine: true,
}

var pause = Kind{
	Name:     Pause,
	Needs:    plan.Processes,
	Keys:     []string{"target"},
	Demand:   func(f *Active) Demands { return Demands{Paused: f.Targets} },
	Describe: func(f *Active) string { return "pause " + f.Names(f.Targets) },
	Check:    needsTarget,
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = OneOf(d, d.OneTarget(), d.pick(pickMinority))
		return nil
	},
}
