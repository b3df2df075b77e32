package faults

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Validate checks each fault of a plan that is otherwise valid.
func (n *Nemesis) Validate(p *plan.Plan) error {
	nodes := p.Names(plan.FirstN(len(p.Nodes)))
	for i := range p.Faults {
		if err := n.validate(p, &p.Faults[i], nodes); err != nil {
			return StepError(i, &p.Faults[i], err)
		}
	}
	return nil
}

// StepError says in which step an error lies.
func StepError(index int, f *plan.Fault, err error) error {
	// The kind may be any text, control characters included.
	kind := strings.Trim(fmt.Sprintf("%.80q", cmp.Or(f.Kind, "no fault")), `"`)
	return fmt.Errorf("step %d (%s): %w", index+1, kind, err)
}

func (n *Nemesis) validate(p *plan.Plan, f *plan.Fault, nodes []string) error {
	if err := n.ValidateKind(f.Kind); err != nil {
		return err
	}
	k := n.kinds[f.Kind]
	if err := cmp.Or(validateKeys(f, k), n.ValidatePoints(f), validateTimes(p, f, k), n.validateNames(f, k, nodes)); err != nil {
		return err
	}
	expectations := []plan.Expectation{plan.ExpectProgress, plan.ExpectHalt}
	switch {
	case f.Permanent && len(f.Target) == 0:
		return errors.New("a permanent fault needs a target: the nodes that need not recover")
	case f.Keep != 0 && !n.Capabilities.Has(plan.Disk) && !k.Needs.Has(plan.DiskFaults):
		return fmt.Errorf("%w; the fault %s takes it", n.Capabilities.Require(n.Name, "keep", plan.Disk), nemesis.PowerLoss)
	case f.Keep < 0 || f.Keep > 100:
		return fmt.Errorf("keep is %d; it must be from 0 to 100", f.Keep)
	case f.Expect != "" && !slices.Contains(expectations, f.Expect):
		return suggest.Unknown("expectation", f.Expect, expectations)
	case k.Check != nil:
		return k.Check(p, f)
	}
	return nil
}

// stepKey is a key that only some kinds read, and whether a step gives it.
type stepKey struct {
	name  string
	given bool
}

func stepKeys(f *plan.Fault) []stepKey {
	return []stepKey{
		{"target", len(f.Target) > 0},
		{"groups", len(f.Groups) > 0},
		{"links", len(f.Links) > 0},
		{"splits", len(f.Splits) > 0},
		{"every", f.Every != 0},
		{"delay", f.Delay != 0},
		{"jitter", f.Jitter != 0},
		{"percent", f.Percent != 0},
		{"bandwidth", f.Bandwidth != 0},
		{"jump", f.Jump != 0},
		{"point", f.Point != ""},
		{"again", f.Again},
		{"keep", f.Keep != 0},
		{"quorum", f.Quorum != nil},
		{"deadline", f.Deadline != 0 && f.When == ""},
	}
}

// validateKeys refuses a key or a parameter that the kind would ignore, since its author meant something by it.
func validateKeys(f *plan.Fault, k *nemesis.Kind) error {
	for _, key := range stepKeys(f) {
		if key.given && !slices.Contains(k.Keys, key.name) {
			return fmt.Errorf("it takes no %s; its own keys are %s", key.name, cmp.Or(strings.Join(k.Keys, ", "), "none"))
		}
	}
	if len(f.Params) == 0 {
		return nil
	}
	if len(k.Params) == 0 {
		return errors.New("it takes no params")
	}
	for _, name := range slices.Sorted(maps.Keys(f.Params)) {
		if !slices.Contains(k.Params, name) {
			return suggest.Unknown("parameter", name, k.Params)
		}
	}
	return nil
}

// A kind's name stands in lists with commas, and in commands.
var plainName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// validateDefinition checks a kind of the system's own.
func (s *System) validateDefinition(k nemesis.Kind) error {
	switch {
	case !plainName.MatchString(string(k.Name)):
		return errors.New("its Name must be a lower-case letter followed by lower-case letters, digits, - and _")
	case k.Name == byzantine.Equivocate:
		return errors.New("that name is reserved for an attack")
	case k.Demand == nil:
		return errors.New("it needs a Demand")
	case k.Call != nil && s.Capabilities.Has(plan.Simulation):
		return errors.New("a Call cannot be replayed; leave it out, and handle the node.Action event in the node")
	}
	var known []string
	for _, key := range stepKeys(new(plan.Fault)) {
		known = append(known, key.name)
	}
	for _, key := range k.Keys {
		if !slices.Contains(known, key) {
			return fmt.Errorf("%w; a name of its own belongs in Params", suggest.Unknown("key", key, known))
		}
	}
	return nil
}

func (n *Nemesis) validateNames(f *plan.Fault, k *nemesis.Kind, nodes []string) error {
	roles := append([]string{nemesis.RoleAll, nemesis.RoleTrigger}, n.Roles...)
	for _, name := range f.Target {
		switch {
		case slices.Contains(nodes, name):
		case !slices.Contains(roles, name):
			return suggest.Unknown("target", name, slices.Concat(roles, nemesis.Picks, nodes))
		case pinned(k, f):
			return fmt.Errorf("name nodes, not the role %q: this fault's targets must be known before the run", name)
		case name == nemesis.RoleTrigger && f.When == "":
			return fmt.Errorf("the target %q needs a point to wait for, given by when", name)
		}
	}
	named := slices.Concat(f.Groups...)
	for _, split := range f.Splits {
		named = append(named, slices.Concat(plan.ParseSplit(split)...)...)
	}
	for _, link := range f.Links {
		ends := plan.ParseLink(link)
		if len(ends) != 2 || ends[0] == ends[1] {
			return fmt.Errorf(`%q is not a link; write two nodes, such as "n1 -> n2"`, link)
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

// ValidatePoints refuses a step that names a point which the system lacks.
func (n *Nemesis) ValidatePoints(f *plan.Fault) error {
	awaitable := slices.Concat(n.Points, GeneralPoints)
	for _, point := range []string{f.When, f.Until} {
		if point != "" && !slices.Contains(awaitable, point) {
			return suggest.Unknown("point", point, awaitable)
		}
	}
	if f.UntilBackAt != "" && !slices.Contains(n.Points, f.UntilBackAt) {
		return suggest.Unknown("point", f.UntilBackAt, n.Points)
	}
	points := n.Points
	if k := n.kinds[f.Kind]; k != nil && len(k.Points) > 0 {
		points = k.Points
	}
	if f.Point != "" && !slices.Contains(points, f.Point) {
		return suggest.Unknown("point", f.Point, points)
	}
	return nil
}

func validateTimes(p *plan.Plan, f *plan.Fault, k *nemesis.Kind) error {
	switch {
	case f.At >= p.Duration || f.Deadline >= p.Duration:
		return fmt.Errorf("it starts at %v, but the run's duration is %v", max(f.At, f.Deadline), p.Duration)
	case f.Deadline != 0 && f.Deadline < f.At:
		return errors.New("its deadline comes before at")
	case f.When != "" && f.Point != "":
		return errors.New("a crash takes the key point, not the key when")
	case f.UntilBackAt != "" && (f.Point != "" || f.Permanent || k.Arrival):
		return errors.New("a fault that is permanent, crashes a node at a point or makes nodes arrive takes no until_back_at")
	case f.Until != "" && (f.Permanent || k.Arrival):
		return errors.New("a fault that is permanent or makes nodes arrive takes no until")
	case f.Again && f.For == 0:
		return errors.New("the key again needs the key for, which is the time after which the node restarts")
	case f.Permanent && (f.For != 0 || f.Every != 0):
		return errors.New("a permanent fault takes neither of the keys for and every")
	case k.Arrival && (f.For != 0 || f.When != "" || f.Permanent):
		return errors.New("the key at says when its nodes arrive, and it takes no other time")
	case f.Every != 0 && f.Every < ms:
		return fmt.Errorf("every is %v; it must be at least %v", f.Every, ms)
	}
	return cmp.Or(f.At.Check("at", 0), f.For.Check("for", 0), f.Deadline.Check("deadline", 0), f.Every.Check("every", 0),
		f.Delay.Check("delay", 0), f.Jitter.Check("jitter", 0))
}
