package scenario

import (
	"errors"
	"slices"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// equivocatesByTwins reports whether twins are the only way to make the system's nodes contradict themselves.
func equivocatesByTwins(n *faults.Nemesis) bool {
	return n.Capabilities.Has(plan.Twins) && !n.Capabilities.Has(plan.Messages)
}

// resolveKind returns the kind of fault that a scenario's name for one stands for in a plan.
func resolveKind(n *faults.Nemesis, name plan.FaultKind) plan.FaultKind {
	if name == byzantine.Equivocate && equivocatesByTwins(n) {
		return nemesis.Twin
	}
	return name
}

// stepsFor returns the scripted steps, with twins in place of each equivocation that needs them.
func (s *Scenario) stepsFor(p *plan.Plan, n *faults.Nemesis) ([]plan.Fault, error) {
	steps := slices.Clone(s.Steps)
	for i := range steps {
		step := &steps[i]
		if resolveKind(n, step.Kind) == step.Kind {
			continue
		}
		if len(step.Groups) > 0 {
			if len(step.Groups) != 2 || p.SetOf(step.Target).Len() != len(step.Target) {
				return nil, faults.StepError(i, step, errors.New("this system equivocates through twins, so give exactly two groups or none, and name nodes as the target"))
			}
			// Each group hears one copy. The honest nodes still hear each other.
			twins := nemesis.AddTwins(p, step.Target)
			honest := p.Names(plan.FirstN(p.Members()).Without(p.SetOf(step.Target)))
			step.Groups = [][]string{slices.Concat(step.Target, step.Groups[0]), slices.Concat(twins, step.Groups[1]), honest}
		}
		step.Kind = nemesis.Twin
	}
	return steps, nil
}
