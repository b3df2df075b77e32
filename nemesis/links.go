package nemesis

import (
	"errors"
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// The faults of this file act on all that their targets send or receive, or
// without a target on all traffic between nodes.

var delay = kind{
	takes: []string{"target", "delay", "jitter"},
	impose: func(f *instance, w *world) {
		w.addAround(f, runtime.LinkRule{Delay: f.Delay.Std(), Jitter: f.Jitter.Std()})
	},
	describe: func(f *instance) string {
		return fmt.Sprintf("delay %s by %v plus up to %v", f.linkNames(), f.Delay, f.Jitter)
	},
	check: func(_ *plan.Plan, f *plan.Fault) error {
		if f.Delay+f.Jitter == 0 {
			return errors.New(`it needs a delay or a jitter, such as delay = "50ms"`)
		}
		return nil
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.Target = d.someTargetsOrAll()
		f.Delay = d.Between(10*ms, 120*ms)
		f.Jitter = d.Between(ms, f.Delay)
	},
}

var loss = kind{
	takes:    []string{"target", "percent"},
	impose:   func(f *instance, w *world) { w.addAround(f, runtime.LinkRule{LossPercent: f.Percent}) },
	describe: func(f *instance) string { return fmt.Sprintf("lose %d%% on %s", f.Percent, f.linkNames()) },
	check:    needsShare,
	draw:     func(d *Dice, f *plan.Fault) { f.Target, f.Percent = d.someTargetsOrAll(), oneOf(d, 10, 25, 50) },
}

var duplicate = kind{
	takes:    []string{"target", "percent"},
	impose:   func(f *instance, w *world) { w.addAround(f, runtime.LinkRule{DuplicatePercent: f.Percent}) },
	describe: func(f *instance) string { return fmt.Sprintf("duplicate %d%% on %s", f.Percent, f.linkNames()) },
	check:    needsShare,
	draw:     func(d *Dice, f *plan.Fault) { f.Target, f.Percent = d.someTargetsOrAll(), oneOf(d, 20, 50, 100) },
}

var reorder = kind{
	takes: []string{"target", "percent", "delay"},
	impose: func(f *instance, w *world) {
		w.addAround(f, runtime.LinkRule{ReorderPercent: f.Percent, ReorderWindow: f.Delay.Std()})
	},
	describe: func(f *instance) string {
		return fmt.Sprintf("let %d%% on %s be overtaken for up to %v", f.Percent, f.linkNames(), f.Delay)
	},
	check: func(p *plan.Plan, f *plan.Fault) error {
		if f.Delay == 0 {
			return errors.New(`it needs the longest time that a message is held back, such as delay = "50ms"`)
		}
		return needsShare(p, f)
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.Target, f.Percent, f.Delay = d.someTargetsOrAll(), oneOf(d, 20, 50, 80), d.Between(10*ms, 300*ms)
	},
}

var bandwidth = kind{
	takes:    []string{"target", "bandwidth"},
	impose:   func(f *instance, w *world) { w.addAround(f, runtime.LinkRule{Bandwidth: f.Bandwidth}) },
	describe: func(f *instance) string { return fmt.Sprintf("cap %s at %v each", f.linkNames(), f.Bandwidth) },
	check: func(_ *plan.Plan, f *plan.Fault) error {
		if f.Bandwidth < slowestCap {
			return fmt.Errorf(`it needs a bandwidth of at least %v, such as bandwidth = "100kbit"`, slowestCap)
		}
		return nil
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.Target, f.Bandwidth = d.someTargetsOrAll(), oneOf[plan.Bandwidth](d, 50_000, 200_000, 1_000_000)
	},
}

// slowestCap lets a full packet pass within the second for which a capped link queues.
const slowestCap plan.Bandwidth = 16_000

// reset breaks its targets' connections, once or again at every turn.
var reset = kind{
	takes: []string{"target", "every"},
	impose: func(f *instance, w *world) {
		for id := range f.targetsOrAll().All() {
			w.nodes[id].resets = append(w.nodes[id].resets, turnOf{f, f.turn})
		}
	},
	describe: func(f *instance) string {
		if f.Every > 0 {
			return fmt.Sprintf("reset %s every %v", f.linkNames(), f.Every)
		}
		return "reset " + f.linkNames()
	},
	draw: func(d *Dice, f *plan.Fault) { f.Target, f.Every = d.someTargetsOrAll(), d.Between(f.For/20, f.For/2) },
}

// addAround puts the rule once on each link that touches a target.
func (w *world) addAround(f *instance, rule runtime.LinkRule) {
	targets := f.targetsOrAll()
	rule.Fault, rule.From, rule.To = f.id, targets, f.everyone()
	w.rules = append(w.rules, rule)
	rule.From, rule.To = f.everyone().Without(targets), targets
	w.rules = append(w.rules, rule)
}

func (f *instance) linkNames() string {
	if len(f.Target) == 0 {
		return "all links"
	}
	return "the links of " + f.names(f.targets)
}
