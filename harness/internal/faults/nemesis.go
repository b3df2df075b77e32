// Package faults schedules a plan's faults, checks them and carries them out.
// Package nemesis defines their kinds.
package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/nemesis/messages"
)

// These may stand alone in a list of kinds.
const (
	None = "none"
	All  = "all"
)

// System is what the nemesis needs to know of a protocol. Its fields are as in protocol.Protocol.
type System struct {
	Name          string
	Capabilities  plan.Capabilities
	Points, Roles []string
	Faults        []nemesis.Kind
	Operator      []operator.Verb
	Attacks       map[plan.FaultKind]byzantine.Attack
	Tactics       []nemesis.Tactic
	Rank          func(*plan.Plan, *rand.Rand) []plan.ID
	CrashOnly     bool
	KillAtHeal    bool
	// FavoursTactics gives a tactic to half of the swarm seeds, and not to a third.
	FavoursTactics bool
	// Unnoticed are the faults that this build cannot make the nodes notice. "all" leaves them out, and one in a plan has no effect.
	Unnoticed []plan.FaultKind
	// Codec is nil for a system that does not describe its messages.
	Codec *messages.Codec
}

// Nemesis holds the kinds of fault that one system has.
type Nemesis struct {
	System
	// kinds also holds those that the system lacks the capabilities for, so that a refusal can say which.
	kinds map[plan.FaultKind]*nemesis.Kind
	// available is in alphabetical order.
	available []plan.FaultKind
}

// New refuses a fault or an attack of the system's own that could never run.
func New(s System) (*Nemesis, error) {
	n := &Nemesis{System: s, kinds: map[plan.FaultKind]*nemesis.Kind{}}
	kinds := nemesis.Builtin()
	attacks := maps.Clone(byzantine.General)
	maps.Copy(attacks, s.Attacks)
	for _, name := range slices.Sorted(maps.Keys(attacks)) {
		if attacks[name] == nil {
			return nil, fmt.Errorf("its attack %q is nil", name)
		}
		kinds = append(kinds, nemesis.AttackKind(name))
	}
	for _, verb := range s.Operator {
		if !slices.Contains(operator.Verbs(), verb) {
			return nil, fmt.Errorf("its Operator: %w", suggest.Unknown("request", verb, operator.Verbs()))
		}
		kinds = append(kinds, nemesis.OperatorKind(verb))
	}
	for _, k := range s.Faults {
		if err := s.validateDefinition(k); err != nil {
			return nil, fmt.Errorf("its fault %q: %w", k.Name, err)
		}
		kinds = append(kinds, k)
	}
	// A fault or an attack of the system's own takes the place of one that its messages give.
	for _, k := range nemesis.MessageKinds(s.Codec) {
		if !slices.ContainsFunc(kinds, func(own nemesis.Kind) bool { return own.Name == k.Name }) {
			kinds = append(kinds, k)
		}
	}
	for _, k := range kinds {
		if n.kinds[k.Name] != nil || k.Name == All || k.Name == None {
			return nil, fmt.Errorf("one of its Faults or Attacks is named %q, and that name is taken; choose another", k.Name)
		}
		n.kinds[k.Name] = withDefaults(k)
		if s.Capabilities.Has(k.Needs) {
			n.available = append(n.available, k.Name)
		}
	}
	slices.Sort(n.available)
	return n, nil
}

func withDefaults(k nemesis.Kind) *nemesis.Kind {
	if k.Describe == nil {
		k.Describe = describe
	}
	if k.Draw == nil {
		k.Draw = func(d *nemesis.Dice, f *plan.Fault) error {
			drawTarget(&k, d, f)
			return nil
		}
	}
	if len(k.Counts) == 0 {
		k.Counts = []int{1, 1, 2}
	}
	k.Weight = max(1, k.Weight)
	k.Once = k.Once || k.Byzantine || k.Arrival
	k.Pinned = k.Pinned || k.Byzantine
	return &k
}

func describe(f *nemesis.Active) string {
	text := string(f.Kind)
	if f.Targets.Len() > 0 {
		text += " on " + f.Names(f.Targets)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Params)) {
		text += fmt.Sprintf(", %s %s", name, f.Params[name])
	}
	return text
}

func drawTarget(k *nemesis.Kind, d *nemesis.Dice, f *plan.Fault) {
	switch {
	case !slices.Contains(k.Keys, "target"):
	case k.Byzantine:
		f.Target = d.Corrupt
	case k.Pinned:
		f.Target = d.ShuffledNodes()[:1]
	default:
		f.Target = d.OneTarget()
	}
}

// Kinds lists the faults that can act on the system, in alphabetical order.
func (n *Nemesis) Kinds() []plan.FaultKind { return slices.Clone(n.available) }

// Tolerated lists the Kinds that lie inside the system's fault model.
func (n *Nemesis) Tolerated() []plan.FaultKind {
	return slices.DeleteFunc(n.Kinds(), func(name plan.FaultKind) bool { return n.CrashOnly && n.kinds[name].Byzantine })
}

// ValidateKind refuses a fault that cannot act on the system. For one that
// does not exist, the error is a *suggest.UnknownError.
func (n *Nemesis) ValidateKind(name plan.FaultKind) error {
	k := n.kinds[name]
	switch {
	case k != nil && n.Capabilities.Has(k.Needs):
		return nil
	case name == byzantine.Equivocate && n.Capabilities.Has(plan.Messages):
		return fmt.Errorf(`the fault %q needs a protocol that has it among its Attacks, or a Sign among its Messages; "twin" has a similar effect on any protocol`, name)
	case k != nil:
		return n.Capabilities.Require(n.Name, fmt.Sprintf("the fault %q", name), k.Needs)
	case slices.Contains(operator.Verbs(), operator.Verb(name)):
		return fmt.Errorf("the fault %q needs a system that lists it under Operator, and %s does not", name, n.Name)
	}
	return suggest.Unknown("fault", name, n.available)
}

// Guarantee works out what the system owes under the plan's faults, all but the time that it may take.
func (n *Nemesis) Guarantee(p *plan.Plan) (record.Guarantee, error) {
	guarantee, err := n.guaranteeAtStart(p)
	n.followMembership(p, &guarantee)
	return guarantee, err
}

func (n *Nemesis) guaranteeAtStart(p *plan.Plan) (record.Guarantee, error) {
	corrupt, lost := n.Faulty(p)
	if n.CrashOnly && corrupt.Len() == 0 {
		return quorums.CrashGuarantee(p, lost)
	}
	guarantee, err := quorums.Guarantee(p, corrupt, lost)
	if n.CrashOnly {
		guarantee.Broken = "the protocol tolerates no Byzantine node"
	}
	return guarantee, err
}

// Faulty returns the nodes that count as Byzantine under the plan, and the
// honest ones that a permanent fault leaves out of reach.
func (n *Nemesis) Faulty(p *plan.Plan) (corrupt, lost plan.Set) {
	for i := range p.Faults {
		f := &p.Faults[i]
		k := n.kinds[f.Kind]
		// A tactic may name a kind that does not exist. Validate says so.
		if k != nil && k.Byzantine {
			corrupt = corrupt.Union(p.SetOf(f.Target))
		} else if f.Permanent {
			lost = lost.Union(p.SetOf(f.Target))
		}
	}
	for twin := plan.ID(p.Members()); int(twin) < len(p.Nodes); twin++ {
		corrupt = corrupt.Union(plan.SetOf(twin, p.Identity(twin)))
	}
	return corrupt, lost.Without(corrupt)
}

// pinned reports whether the fault's targets must be known before the run.
func pinned(k *nemesis.Kind, f *plan.Fault) bool { return k.Pinned || f.Permanent }

// needsCorrupt reports whether the kind takes its targets from the members that may be Byzantine.
// Byzantine nodes that arrive later are strangers, and use up none of the tolerance.
func (n *Nemesis) needsCorrupt(name plan.FaultKind) bool {
	return n.kinds[name].Byzantine && !n.kinds[name].Arrival
}

// Assumed lists the Tolerated kinds that "all" stands for.
func (n *Nemesis) Assumed() []plan.FaultKind {
	return slices.DeleteFunc(n.Tolerated(), func(name plan.FaultKind) bool {
		return !n.Capabilities.Has(n.kinds[name].Assumes) || slices.Contains(n.Unnoticed, name)
	})
}
