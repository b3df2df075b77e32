package faults

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

const (
	ms                 = plan.Duration(time.Millisecond)
	shortestWithFaults = 100 * ms
)

// Mix says which faults a seed is to schedule.
type Mix struct {
	// Steps are scripted, and come first in the plan.
	Steps []plan.Fault
	// Kinds are drawn at random; in a swarm each seed switches on a few of them. They must be valid.
	Kinds []plan.FaultKind
	// Swarm also widens the range of each kind.
	Swarm bool
	// Span, if not zero, is the time in which each kind is drawn anew, in place of ten seconds.
	Span plan.Duration
	// TryAll has a swarm report the kinds that cannot act even if it did not switch them on.
	TryAll bool
	// Byzantine is the number of nodes that attack. Without it there is one if the
	// fault model has room, and in a swarm up to as many as it has room for.
	Byzantine *int
	// FixedSpares says that the seed may add no spare nodes.
	FixedSpares bool
	// Attempt, if not zero, gives the same seed other choices.
	Attempt int
}

// LeftOut is a kind of which the plan has no fault, although it should.
type LeftOut struct {
	Kind   plan.FaultKind
	Reason error
}

// scheduler draws the faults of one plan.
type scheduler struct {
	nemesis *Nemesis
	mix     Mix
	*nemesis.Dice
	// tactic numbers the one that the seed drew: the system's own from 1, and then the general ones.
	tactic int
}

func (n *Nemesis) newScheduler(p *plan.Plan, mix Mix) *scheduler {
	return &scheduler{nemesis: n, mix: mix, Dice: &nemesis.Dice{
		Plan: p, Swarm: mix.Swarm, Faulty: n.Faulty,
		TakesParams:  func(name plan.FaultKind) bool { return n.kinds[name] != nil && len(n.kinds[name].Params) > 0 },
		Capabilities: n.Capabilities, Points: n.Points, Roles: n.Roles, CrashOnly: n.CrashOnly, KillAtHeal: n.KillAtHeal,
	}}
}

// Schedule adds the mix's faults to the plan, with the twins and strangers that they need.
// It returns the kinds for which the plan had no room.
func (n *Nemesis) Schedule(p *plan.Plan, mix Mix) ([]LeftOut, error) {
	s := n.newScheduler(p, mix)
	for i, step := range mix.Steps {
		s.reseed("step", fmt.Sprint(i))
		if err := s.addStep(step); err != nil {
			return nil, StepError(i, &step, err)
		}
	}
	if err := n.Validate(p); err != nil {
		return nil, err
	}
	attack := slices.IndexFunc(mix.Kinds, n.needsCorrupt)
	if attack >= 0 && n.CrashOnly && mix.Byzantine == nil {
		return nil, fmt.Errorf("the fault %q makes a node Byzantine, and %s tolerates none; to run it anyway, set byzantine to 1", mix.Kinds[attack], p.Protocol)
	}
	if mix.Byzantine != nil && (*mix.Byzantine < 0 || *mix.Byzantine >= p.Members()) {
		return nil, fmt.Errorf("byzantine is %d; it must be from 0 to %d, which leaves one honest node", *mix.Byzantine, p.Members()-1)
	}
	kinds, tactic, err := s.chooseKinds()
	if err != nil {
		return nil, err
	}
	if len(kinds) > 0 && (p.Members() < 2 || p.Duration < shortestWithFaults) {
		return nil, fmt.Errorf("random faults need at least 2 nodes and a duration of %v; for a run without them, set faults to none", shortestWithFaults)
	}
	// A scripted step that hits nothing must stay inconclusive, and not be replaced by a wider fault.
	p.WidenIdleFaults = mix.Swarm && len(mix.Steps) == 0
	var leftOut []LeftOut
	if mix.TryAll && p.Members() >= 2 {
		leftOut = s.tryOthers(kinds)
	}
	return append(leftOut, s.addRandom(kinds, tactic)...), nil
}

// addStep makes the choices that a scripted step leaves to the seed.
func (s *scheduler) addStep(step plan.Fault) error {
	if err := s.nemesis.ValidateKind(step.Kind); err != nil {
		return err
	}
	var targets plan.Names
	for _, name := range step.Target {
		targets = append(targets, s.Pick(name)...)
	}
	step.Target = targets
	// The scenario's steps serve every seed, so Fill must not write to their tables.
	step.Params = maps.Clone(step.Params)
	fill := s.nemesis.kinds[step.Kind].Fill
	if fill != nil {
		if err := fill(s.Dice, &step); err != nil {
			return err
		}
	}
	s.Plan.Faults = append(s.Plan.Faults, step)
	return nil
}

// chooseKinds returns the kinds that this seed draws, and its tactic, if any.
func (s *scheduler) chooseKinds() (kinds []plan.FaultKind, tactic nemesis.Tactic, err error) {
	kinds = s.mix.Kinds
	if s.Swarm {
		kinds, tactic = s.switchOn(kinds)
	}
	if s.mix.Byzantine == nil || *s.mix.Byzantine == 0 || slices.ContainsFunc(kinds, s.nemesis.needsCorrupt) {
		return kinds, tactic, nil
	}
	attack := byzantine.Equivocate
	if s.nemesis.ValidateKind(attack) != nil {
		attack = nemesis.Twin
	}
	if err := s.nemesis.ValidateKind(attack); err != nil {
		return nil, nil, fmt.Errorf("byzantine: %w", err)
	}
	return append(slices.Clip(kinds), attack), tactic, nil
}

func (s *scheduler) addRandom(kinds []plan.FaultKind, tactic nemesis.Tactic) (leftOut []LeftOut) {
	p := s.Plan
	s.drawSpares(kinds)
	if tactic != nil || slices.ContainsFunc(kinds, s.nemesis.needsCorrupt) {
		s.chooseCorrupt()
	}
	scripted := len(p.Faults)
	if tactic != nil {
		s.reseed("tactic")
		p.Faults = append(p.Faults, tactic(s.Dice)...)
	}
	for _, name := range slices.SortedStableFunc(slices.Values(kinds), byPrecedence) {
		if err := s.addKind(name, len(kinds)); err != nil {
			leftOut = append(leftOut, LeftOut{name, err})
		}
	}
	s.strandReader()
	if s.Swarm && s.Capabilities.Has(plan.Simulation) {
		s.varyLeaving(p.Faults[scripted:])
		s.awaitFirstAnswer(p.Faults[scripted:])
	}
	byStart := func(a, b plan.Fault) int { return cmp.Compare(a.At, b.At) }
	slices.SortStableFunc(p.Faults[scripted:], byStart)
	leftOut = append(leftOut, s.aimRequests(scripted)...)
	slices.SortStableFunc(p.Faults[scripted:], byStart)
	return leftOut
}

// tryOthers draws each kind that is not switched on, alone, into a copy of the plan.
func (s *scheduler) tryOthers(on []plan.FaultKind) (leftOut []LeftOut) {
	for _, name := range s.mix.Kinds {
		if slices.Contains(on, name) {
			continue
		}
		trial := *s.Plan
		trial.Nodes = slices.Clone(trial.Nodes)
		trial.Faults = slices.Clone(trial.Faults)
		trial.Settings = maps.Clone(trial.Settings)
		alone := s.nemesis.newScheduler(&trial, s.mix)
		leftOut = append(leftOut, alone.addRandom([]plan.FaultKind{name}, nil)...)
	}
	return leftOut
}

// byPrecedence puts first the kinds that change what the others have to go by.
func byPrecedence(a, b plan.FaultKind) int {
	lastFirst := []plan.FaultKind{nemesis.Leave, nemesis.Twin, nemesis.Sybil}
	return slices.Index(lastFirst, b) - slices.Index(lastFirst, a)
}

// chooseCorrupt chooses the Byzantine nodes, those of the scripted steps first.
func (s *scheduler) chooseCorrupt() {
	p := s.Plan
	s.reseed("byzantine")
	wanted := 1
	switch {
	case s.mix.Byzantine != nil:
		wanted = *s.mix.Byzantine
	case s.CrashOnly:
		wanted = 0
	case s.Swarm:
		wanted = nemesis.OneOf(s.Dice, 1, p.Members(), p.Members())
	}
	scripted, lost := s.Faulty(p)
	candidates := append(scripted.Intersect(plan.FirstN(p.Members())).IDs(), s.rankMembers()...)
	var chosen plan.Set
	for _, id := range candidates {
		more := chosen.Union(plan.SetOf(id))
		if more.Len() <= wanted && !chosen.Has(id) && nemesis.Tolerable(p, scripted.Union(more), lost) {
			chosen = more
		}
	}
	for _, id := range candidates {
		if s.mix.Byzantine != nil && chosen.Len() < wanted {
			chosen.Add(id)
			s.TooManyCorrupt = true
		}
	}
	s.Corrupt = p.Names(chosen)
}

// rankMembers lists the members in the order in which they are to turn Byzantine.
func (s *scheduler) rankMembers() []plan.ID {
	if s.nemesis.Rank != nil && (!s.Swarm || s.IntN(3) > 0) {
		return s.nemesis.Rank(s.Plan, s.Rand)
	}
	members := plan.FirstN(s.Plan.Members()).IDs()
	s.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return members
}

// addKind draws a kind about once in each span of the plan. If it adds no fault, it says why.
func (s *scheduler) addKind(name plan.FaultKind, kindsInPlan int) error {
	if s.nemesis.needsCorrupt(name) && len(s.Corrupt) == 0 {
		if s.mix.Byzantine != nil {
			return errors.New("byzantine is 0, so no node may be Byzantine")
		}
		return errors.New("the cluster tolerates no Byzantine node; to run it anyway, set byzantine to 1")
	}
	s.reseed("fault", string(name))
	k := s.nemesis.kinds[name]
	spans := max(1, s.Plan.Duration/s.span())
	spans = min(spans, plan.Duration(plan.MaxFaults/8/kindsInPlan))
	if k.Once {
		spans = 1
	}
	span := s.Plan.Duration / spans
	before := len(s.Plan.Faults)
	reason := errors.New("the seed drew none")
	for i := range spans {
		for range s.count(k) {
			f, err := s.draw(k, i*span, span)
			if err != nil {
				reason = err
				continue
			}
			s.Plan.Faults = append(s.Plan.Faults, f)
		}
	}
	if len(s.Plan.Faults) == before {
		return reason
	}
	return nil
}

func (s *scheduler) span() plan.Duration {
	return min(s.Plan.Duration, cmp.Or(s.mix.Span, plan.Duration(10*time.Second)))
}

// draw returns one fault that lies in the span of the plan which begins at start.
func (s *scheduler) draw(k *nemesis.Kind, start, span plan.Duration) (plan.Fault, error) {
	f := plan.Fault{Kind: k.Name, Insist: true}
	f.For = s.Between(min(span/10, 1000*ms), min(span/4, 3000*ms))
	f.At = s.Between(span/20, span*3/4-f.For)

	// The kind sees the span as if it were the whole plan.
	whole := s.Plan.Duration
	s.Plan.Duration = span
	if s.Swarm {
		s.varyTimes(&f)
	}
	err := k.Draw(s.Dice, &f)
	s.Plan.Duration = whole
	if err != nil {
		return f, err
	}

	f.At += start
	if f.Deadline != 0 {
		f.Deadline += start
	}
	if k.Arrival || f.Permanent || f.Point != "" {
		f.Insist = false
	}
	if s.Swarm {
		s.maybeWaitForPoint(k, &f)
	}
	return f, nil
}

// reseed gives each choice its own stream, so that leaving one out does not move the others.
func (s *scheduler) reseed(labels ...string) {
	s.Rand = Stream(s.Plan.Seed, s.mix.Attempt, labels...)
}

// Stream is plan.Stream for one attempt at a seed's plan.
func Stream(seed uint64, attempt int, labels ...string) *rand.Rand {
	if attempt > 0 {
		labels = append(slices.Clip(labels), "attempt", fmt.Sprint(attempt))
	}
	return plan.Stream(seed, labels...)
}
