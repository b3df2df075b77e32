package nemesis

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// The checks that several kinds share. Each error follows the name of its step.

func needsTarget(_ *plan.Plan, f *plan.Fault) error {
	if len(f.Target) == 0 {
		return errors.New(`it needs a target, such as target = "n1"`)
	}
	return nil
}

func needsPercent(_ *plan.Plan, f *plan.Fault) error {
	if f.Percent < 1 || f.Percent > 100 {
		return fmt.Errorf("percent is %d; it must be from 1 to 100", f.Percent)
	}
	return nil
}

func needsDelay(_ *plan.Plan, f *plan.Fault) error {
	if f.Delay+f.Jitter == 0 {
		return errors.New(`it needs a delay or a jitter, such as delay = "50ms"`)
	}
	return nil
}

func needsEvery(_ *plan.Plan, f *plan.Fault) error {
	if f.Every == 0 {
		return errors.New(`it needs the time between its repeats, such as every = "500ms"`)
	}
	return nil
}

// exactlyOne takes the lengths of the lists of which a fault must have one alone.
func exactlyOne(what string, lengths ...int) error {
	given := len(slices.DeleteFunc(lengths, func(n int) bool { return n == 0 }))
	switch {
	case given == 0:
		return fmt.Errorf("it needs %s", what)
	case given > 1:
		return fmt.Errorf("it takes only one of %s", what)
	}
	return nil
}
