package nemesis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

// Validate checks each fault of a plan that is otherwise valid.
func (s Subject) Validate(p *plan.Plan) error {
	nodes := p.Names(plan.FirstN(len(p.Nodes)))
	for i := range p.Faults {
		if err := s.validate(p, &p.Faults[i], nodes); err != nil {
			return stepError(i, &p.Faults[i], err)
		}
	}
	return nil
}

func stepError(index int, f *plan.Fault, err error) error {
	return fmt.Errorf("step %d (%s): %w", index+1, cmp.Or(f.Kind, "no fault"), err)
}

// ValidateKind refuses a fault that cannot act on the protocol.
func (s Subject) ValidateKind(name plan.FaultKind) error {
	switch {
	case s.kind(name) != nil:
		return nil
	case s.obstacle(name) != "":
		return fmt.Errorf("the fault %q %s", name, s.obstacle(name))
	}
	return suggest.Unknown("fault", name, s.Kinds())
}

func (s Subject) validate(p *plan.Plan, f *plan.Fault, nodes []string) error {
	if err := s.ValidateKind(f.Kind); err != nil {
		return err
	}
	k := s.kind(f.Kind)
	if err := cmp.Or(k.validateKeys(f), s.validateTimes(p, f, k), s.validateNames(f, k, nodes)); err != nil {
		return err
	}
	switch expectations := []plan.Expectation{plan.ExpectProgress, plan.ExpectHalt}; {
	case f.Permanent && len(f.Target) == 0:
		return errors.New("a permanent fault needs a target: the nodes that are promised nothing")
	case f.Keep != 0 && s.Unmodified:
		return errors.New("keep cannot act on an unmodified server, whose unsynced writes all survive a kill")
	case f.Keep < 0 || f.Keep > 100:
		return fmt.Errorf("keep is %d; it must be from 0 to 100", f.Keep)
	case f.Expect != "" && !slices.Contains(expectations, f.Expect):
		return suggest.Unknown("expectation", f.Expect, expectations)
	case k.check != nil:
		return k.check(p, f)
	}
	return nil
}

// validateKeys refuses a key that the kind would ignore, since its author meant something by it.
func (k *kind) validateKeys(f *plan.Fault) error {
	for _, field := range []struct {
		key   string
		given bool
	}{
		{"target", len(f.Target) > 0}, {"groups", len(f.Groups) > 0}, {"links", len(f.Links) > 0}, {"splits", len(f.Splits) > 0},
		{"every", f.Every != 0}, {"delay", f.Delay != 0}, {"jitter", f.Jitter != 0}, {"percent", f.Percent != 0},
		{"bandwidth", f.Bandwidth != 0}, {"jump", f.Jump != 0}, {"point", f.Point != ""}, {"keep", f.Keep != 0},
		{"quorum", f.Quorum != nil}, {"deadline", f.Deadline != 0 && f.When == ""},
	} {
		if field.given && !slices.Contains(k.takes, field.key) {
			return fmt.Errorf("it takes no %s; its own keys are %s", field.key, strings.Join(k.takes, ", "))
		}
	}
	return nil
}

func (s Subject) validateNames(f *plan.Fault, k *kind, nodes []string) error {
	roles := append([]string{RoleAll, RoleTrigger}, s.Roles...)
	for _, name := range f.Target {
		switch {
		case slices.Contains(nodes, name):
		case !slices.Contains(roles, name):
			return suggest.Unknown("target", name, slices.Concat(roles, picks, nodes))
		case k.pins(f):
			return fmt.Errorf("name nodes, not the role %q: this fault's targets must be known before the run", name)
		case name == RoleTrigger && f.When == "":
			return fmt.Errorf("the target %q needs a point to wait for, given by when", name)
		}
	}
	named := slices.Concat(f.Groups...)
	for _, split := range f.Splits {
		named = append(named, slices.Concat(parseSplit(split)...)...)
	}
	for _, link := range f.Links {
		ends := parseLink(link)
		if len(ends) != 2 || ends[0] == ends[1] {
			return fmt.Errorf(`%q is no link; write two nodes, such as "n1 -> n2"`, link)
		}
		named = append(named, ends...)
	}
	for _, name := range named {
		if !slices.Contains(nodes, name) {
			return suggest.Unknown("node", name, nodes)
		}
	}
	return nil
}

func (s Subject) validateTimes(p *plan.Plan, f *plan.Fault, k *kind) error {
	for _, point := range []string{f.When, f.Point} {
		if point != "" && !slices.Contains(s.Points, point) {
			return suggest.Unknown("point", point, s.Points)
		}
	}
	switch {
	case f.At >= p.Duration || f.Deadline >= p.Duration:
		return fmt.Errorf("it starts at %v, but the run's duration is %v", max(f.At, f.Deadline), p.Duration)
	case f.Deadline != 0 && f.Deadline < f.At:
		return errors.New("its deadline comes before at")
	case f.When != "" && f.Point != "":
		return errors.New("a crash waits for its point, and takes no when")
	case f.Permanent && (f.For != 0 || f.Every != 0):
		return errors.New("a permanent fault takes neither for nor every")
	case k.arrival && (f.For != 0 || f.When != "" || f.Permanent):
		return errors.New("its nodes arrive at at, and it takes no other time")
	case f.Every != 0 && f.Every < ms:
		return fmt.Errorf("every is %v; it must be at least %v", f.Every, ms)
	}
	return cmp.Or(f.At.Check("at", 0), f.For.Check("for", 0), f.Deadline.Check("deadline", 0), f.Every.Check("every", 0),
		f.Delay.Check("delay", 0), f.Jitter.Check("jitter", 0))
}
