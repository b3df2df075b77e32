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
var clockSkew = Kind{
	Name:   ClockSkew,
	Needs:  plan.Clock,
	Keys:   []string{"target", "percent"},
	Demand: func(f *Active) Demands { return Demands{Clock: Clock{Nodes: f.Targets, Percent: f.Percent}} },
	Describe: func(f *Active) string {
		return fmt.Sprintf("run the clock of %s at %d%%", f.Names(f.Targets), f.Percent)
	},
	Check: func(p *plan.Plan, f *plan.Fault) error {
		if f.Percent < 1 || f.Percent > fastestRate || f.Percent == trueRate {
			return fmt.Errorf("percent is %d; it must be from 1 to %d, and %d is the normal speed", f.Percent, fastestRate, trueRate)
		}
		return needsTarget(p, f)
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = OneOf(d, d.OneTarget(), d.pick(pickHalf))
		f.Percent = OneOf(d, 10, 50, 90, 110, 200, 500, 1000)
		return nil
	},
}

// clockJump moves its targets' wall clocks, and moves them back when it is over.
var clockJump = Kind{
	Name:   ClockJump,
	Needs:  plan.Clock,
	Keys:   []string{"target", "jump"},
	Demand: func(f *Active) Demands { return Demands{Clock: Clock{Nodes: f.Targets, Jump: f.Jump.Std()}} },
	Describe: func(f *Active) string {
		return fmt.Sprintf("move the clock of %s by %v", f.Names(f.Targets), f.Jump)
	},
	Check: func(p *plan.Plan, f *plan.Fault) error {
		if f.Jump == 0 {
			return errors.New(`it needs a jump, such as jump = "-30s"`)
		}
		return cmp.Or(f.Jump.Check("jump", -plan.MaxDuration), needsTarget(p, f))
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = OneOf(d, d.OneTarget(), d.pick(pickHalf))
		sign := OneOf[plan.Duration](d, -1, 1)
		furthest := OneOf(d, 500*ms, 10_000*ms, 3_600_000*ms)
		f.Jump = sign * d.Between(ms, furthest)
		return nil
	},
}
