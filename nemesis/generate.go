package nemesis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Mix says which faults a seed is to schedule.
type Mix struct {
	// Steps are scripted, and come first in the plan.
	Steps []plan.Fault
	// Kinds are drawn at random; in a swarm each seed switches on a few of them.
	Kinds []plan.FaultKind
	// Swarm also widens the range of each kind.
	Swarm bool
	// Byzantine is the number of nodes that attack. Without it there is one if the
	// fault model has room, and in a swarm up to as many as it has room for.
	Byzantine *int
}

// Schedule adds the mix's faults to the plan, with the twins and strangers that they need.
func (s Subject) Schedule(p *plan.Plan, mix Mix) error {
	d := &Dice{Subject: s, Plan: p, swarm: mix.Swarm}
	d.faulty = func() (corrupt, lost plan.Set) {
		corrupt, lost = s.Faulty(p)
		return corrupt.Union(p.SetOf(d.Corrupt)), lost
	}
	for i, step := range mix.Steps {
		if err := s.ValidateKind(step.Kind); err != nil {
			return stepError(i, &step, err)
		}
		d.reseed("step", fmt.Sprint(i))
		d.addStep(step)
	}
	if err := s.Validate(p); err != nil {
		return err
	}
	if i := slices.IndexFunc(mix.Kinds, s.needsCorrupt); i >= 0 && s.CrashOnly && mix.Byzantine == nil {
		return fmt.Errorf("the fault %q makes a node Byzantine, and %s tolerates none; to see what happens all the same, set byzantine to 1", mix.Kinds[i], p.Protocol)
	}
	kinds, tactic := mix.Kinds, Tactic(nil)
	if mix.Swarm {
		kinds, tactic = d.switchOn(kinds)
	}
	if mix.Byzantine != nil && *mix.Byzantine > 0 && !slices.ContainsFunc(kinds, s.needsCorrupt) {
		lie := byzantine.Equivocate
		if s.kind(lie) == nil {
			lie = Twin
		}
		if err := s.ValidateKind(lie); err != nil {
			return fmt.Errorf("byzantine: %w", err)
		}
		kinds = append(slices.Clip(kinds), lie)
	}
	if tactic != nil || mix.Byzantine != nil || slices.ContainsFunc(kinds, s.needsCorrupt) {
		if err := d.corrupt(mix.Byzantine); err != nil {
			return err
		}
	}
	if len(kinds) > 0 && (p.Members() < 2 || p.Duration < shortestWithFaults) {
		return fmt.Errorf("random faults need at least 2 nodes and a duration of %v; for a run without them, set faults to none", shortestWithFaults)
	}
	scripted := len(p.Faults)
	if tactic != nil {
		d.reseed("tactic")
		p.Faults = append(p.Faults, tactic(d)...)
	}
	for _, name := range slices.SortedStableFunc(slices.Values(kinds), byPrecedence) {
		d.reseed("fault", string(name))
		d.addEpisodes(name, len(kinds))
	}
	slices.SortStableFunc(p.Faults[scripted:], func(a, b plan.Fault) int { return cmp.Compare(a.At, b.At) })
	return nil
}

const shortestWithFaults = 100 * ms

// byPrecedence puts first the kinds that change what the others have to go by.
func byPrecedence(a, b plan.FaultKind) int {
	lastFirst := []plan.FaultKind{Leave, Twin, Sybil}
	return slices.Index(lastFirst, b) - slices.Index(lastFirst, a)
}

func (s Subject) needsCorrupt(name plan.FaultKind) bool {
	return s.kind(name).corrupts && name != Sybil
}

// addStep makes the choices that a scripted step leaves to the seed.
func (d *Dice) addStep(step plan.Fault) {
	var targets plan.Names
	for _, name := range step.Target {
		_, isNode := d.Plan.Find(name)
		switch org := orgMembers(d.Plan, name); {
		case !isNode && len(org) > 0:
			targets = append(targets, org...)
		case !isNode && slices.Contains(picks, name):
			targets = append(targets, d.pick(name)...)
		default:
			targets = append(targets, name)
		}
	}
	step.Target = targets
	if fill := d.kind(step.Kind).fill; fill != nil {
		fill(d, &step)
	}
	d.Plan.Faults = append(d.Plan.Faults, step)
}

// corrupt chooses the Byzantine nodes, those of the scripted steps first.
func (d *Dice) corrupt(count *int) error {
	p := d.Plan
	if count != nil && (*count < 0 || *count >= p.Members()) {
		return fmt.Errorf("byzantine is %d; it must be from 0 to %d, which leaves one honest node", *count, p.Members()-1)
	}
	d.reseed("byzantine")
	wanted := 1
	switch {
	case count != nil:
		wanted = *count
	case d.CrashOnly:
		wanted = 0
	case d.swarm:
		wanted = oneOf(d, 1, p.Members(), p.Members())
	}
	scripted, lost := d.faulty()
	suspects := append(scripted.Intersect(plan.FirstN(p.Members())).IDs(), d.suspects()...)
	var chosen plan.Set
	for _, id := range suspects {
		if more := chosen.Union(plan.SetOf(id)); more.Len() <= wanted && !chosen.Has(id) && tolerable(p, scripted.Union(more), lost) {
			chosen = more
		}
	}
	for _, id := range suspects {
		if count != nil && chosen.Len() < wanted {
			chosen.Add(id)
			d.outnumbered = true
		}
	}
	d.Corrupt = p.Names(chosen)
	return nil
}

// suspects lists the members in the order in which they are to turn Byzantine.
func (d *Dice) suspects() []plan.ID {
	if d.Suspects != nil && (!d.swarm || d.IntN(3) > 0) {
		return d.Suspects(d.Plan, d.Rand)
	}
	members := plan.FirstN(d.Plan.Members()).IDs()
	d.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return members
}

// addEpisodes draws a kind about once for every ten seconds of the plan, and at least once.
func (d *Dice) addEpisodes(name plan.FaultKind, kinds int) {
	k, duration := d.kind(name), d.Plan.Duration
	if d.needsCorrupt(name) && len(d.Corrupt) == 0 {
		return
	}
	spans := min(max(1, duration/plan.Duration(10*time.Second)), plan.Duration(plan.MaxFaults/8/kinds))
	if k.corrupts || k.arrival || name == Leave {
		spans = 1
	}
	span := duration / spans
	for i := range spans {
		for range d.episodes(name) {
			f := plan.Fault{Kind: name, For: d.Between(min(span/10, 1000*ms), min(span/4, 3000*ms))}
			f.At = d.Between(span/20, span*3/4-f.For)
			d.within(span, func() {
				if d.swarm {
					d.vary(&f)
				}
				k.draw(d, &f)
			})
			if f.At += i * span; f.Deadline != 0 {
				f.Deadline += i * span
			}
			f.Insist = k != &attack && k != &wipe && !k.arrival && !f.Permanent && f.Point == ""
			if d.swarm {
				d.maybeTrigger(k, &f)
			}
			if f.Kind != "" {
				d.Plan.Faults = append(d.Plan.Faults, f)
			}
		}
	}
}
