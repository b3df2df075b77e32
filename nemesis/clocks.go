package nemesis

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/faultline/faultline/harness/plan"
)

// The rates of a clock, in percent of true time.
const (
	trueRate    = 100
	fastestRate = 1000
)

// clockSkew makes its targets' clocks and timers run at Percent of true time.
var clockSkew = kind{
	takes:  []string{"target", "percent"},
	impose: imposeClock,
	describe: func(f *instance) string {
		return fmt.Sprintf("run the clock of %s at %d%%", f.names(f.targets), f.Percent)
	},
	check: func(p *plan.Plan, f *plan.Fault) error {
		if f.Percent < 1 || f.Percent > fastestRate || f.Percent == trueRate {
			return fmt.Errorf("percent is %d; it must be from 1 to %d, and %d is a true clock", f.Percent, fastestRate, trueRate)
		}
		return needsTarget(p, f)
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.Target, f.Percent = oneOf(d, d.oneTarget(), d.pick(pickHalf)), oneOf(d, 10, 50, 90, 110, 200, 500, 1000)
	},
}

// clockJump moves its targets' wall clocks, and moves them back when it is over.
var clockJump = kind{
	takes:  []string{"target", "jump"},
	impose: imposeClock,
	describe: func(f *instance) string {
		return fmt.Sprintf("move the clock of %s by %v", f.names(f.targets), f.Jump)
	},
	check: func(p *plan.Plan, f *plan.Fault) error {
		if f.Jump == 0 {
			return errors.New(`it needs a jump, such as jump = "-30s"`)
		}
		return cmp.Or(f.Jump.Check("jump", -plan.MaxDuration), needsTarget(p, f))
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.Target = oneOf(d, d.oneTarget(), d.pick(pickHalf))
		f.Jump = oneOf[plan.Duration](d, -1, 1) * d.Between(ms, oneOf(d, 500*ms, 10_000*ms, 3_600_000*ms))
	},
}

func imposeClock(f *instance, w *world) {
	for id := range f.targets.All() {
		w.nodes[id].clocks = append(w.nodes[id].clocks, f)
	}
}
