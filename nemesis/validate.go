package nemesis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

// Validate checks each fault of a plan that is otherwise valid.
func (s Subject) Validate(p *plan.Plan) error {
	nodes := p.Names(plan.FirstN(len(p.Nodes)))
	for i := range p.Faults {
		if err := s.validate(p, &p.Faults[i], nodes); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, cmp.Or(p.Faults[i].Kind, "no fault"), err)
		}
	}
	return nil
}

// ValidateKind refuses a fault that cannot act on the protocol.
func (s Subject) ValidateKind(name plan.FaultKind) error {
	if s.kind(name) == nil {
		return suggest.Unknown("fault", name, s.Kinds())
	}
	return nil
}

func (s Subject) validate(p *plan.Plan, f *plan.Fault, nodes []string) error {
	if err := cmp.Or(s.ValidateKind(f.Kind), s.validateTimes(p, f)); err != nil {
		return err
	}
	k := s.kind(f.Kind)
	roles := append([]string{RoleAll, RoleTrigger}, s.Roles...)
	for _, name := range f.Target {
		switch {
		case slices.Contains(nodes, name):
		case !slices.Contains(roles, name):
			return suggest.Unknown("target", name, slices.Concat(roles, nodes))
		case k.corrupts || f.Permanent:
			return fmt.Errorf("name nodes, not the role %q: who is faulty for good must be known before the run", name)
		case name == RoleTrigger && f.When == "":
			return fmt.Errorf("the target %q needs a point to wait for, given by when", name)
		}
	}
	for _, name := range slices.Concat(f.Groups...) {
		if !slices.Contains(nodes, name) {
			return suggest.Unknown("node", name, nodes)
		}
	}
	if f.Permanent && len(f.Target) == 0 {
		return errors.New("a permanent fault needs a target: the nodes that are promised nothing")
	}
	if expectations := []plan.Expectation{plan.ExpectProgress, plan.ExpectHalt}; f.Expect != "" && !slices.Contains(expectations, f.Expect) {
		return suggest.Unknown("expectation", f.Expect, expectations)
	}
	if k.check == nil {
		return nil
	}
	return k.check(f)
}

func (s Subject) validateTimes(p *plan.Plan, f *plan.Fault) error {
	switch {
	case f.At >= p.Duration || f.Deadline >= p.Duration:
		return fmt.Errorf("it starts at %v, but the run's duration is %v", max(f.At, f.Deadline), p.Duration)
	case f.When != "" && !slices.Contains(s.Points, f.When):
		return suggest.Unknown("point", f.When, s.Points)
	case f.Deadline != 0 && (f.When == "" || f.Deadline < f.At):
		return errors.New("a deadline belongs with when, and must not come before at")
	case f.Permanent && f.For != 0:
		return errors.New("a permanent fault takes no for")
	}
	return cmp.Or(f.At.Check("at", 0), f.For.Check("for", 0), f.Deadline.Check("deadline", 0), f.Delay.Check("delay", 0), f.Jitter.Check("jitter", 0))
}
