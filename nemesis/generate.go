package nemesis

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// Mix says which faults a seed is to schedule.
type Mix struct {
	Kinds []plan.FaultKind
	// Corrupt names the nodes that carry out the attacks among Kinds.
	Corrupt []string
}

// Corrupts reports whether a fault of that kind makes its targets Byzantine.
func (s Subject) Corrupts(name plan.FaultKind) bool { return s.kind(name).corrupts }

// Generate draws each kind of the mix about once for every ten seconds of the
// plan, and at least once. Each kind has its own stream, so leaving one out
// does not move the others.
func (s Subject) Generate(p *plan.Plan, mix Mix) []plan.Fault {
	var faults []plan.Fault
	duration := p.Duration.Std()
	for _, name := range mix.Kinds {
		d := &dice{Rand: plan.Stream(p.Seed, "fault", string(name)), plan: p, subject: s, corrupt: mix.Corrupt}
		k := s.kind(name)
		episodes := min(max(1, duration/(10*time.Second)), time.Duration(plan.MaxFaults/2/len(mix.Kinds)))
		if k.corrupts {
			episodes = time.Duration(min(1, len(mix.Corrupt)))
		}
		for episode := range episodes {
			span := duration / episodes
			f := plan.Fault{Kind: name, For: d.between(min(span/10, time.Second), min(span/4, 3*time.Second))}
			f.At = d.between(episode*span+span/20, (episode+1)*span-f.For.Std())
			k.draw(d, &f)
			faults = append(faults, f)
		}
	}
	slices.SortStableFunc(faults, func(a, b plan.Fault) int { return cmp.Compare(a.At, b.At) })
	return faults
}

// dice draws the parts of a fault.
type dice struct {
	*rand.Rand
	plan    *plan.Plan
	subject Subject
	corrupt []string
}

// between draws whole milliseconds, which keeps plans readable.
func (d *dice) between(lowest, highest time.Duration) plan.Duration {
	drawn := lowest + time.Duration(d.Int64N(int64(max(0, highest-lowest))+1))
	return plan.Duration(drawn.Truncate(time.Millisecond))
}

func (d *dice) shuffledNodes() []string {
	names := d.plan.Names(plan.FirstN(len(d.plan.Nodes)))
	d.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

// oneTarget aims at a role half of the time, since that is where faults hurt.
func (d *dice) oneTarget() plan.Names {
	if roles := d.subject.Roles; len(roles) > 0 && d.IntN(2) == 0 {
		return plan.Names{roles[d.IntN(len(roles))]}
	}
	return d.shuffledNodes()[:1]
}

func (d *dice) someTargetsOrAll() plan.Names {
	switch d.IntN(3) {
	case 0:
		return nil
	case 1:
		return d.oneTarget()
	}
	return d.shuffledNodes()[:1+d.IntN(len(d.plan.Nodes))/2]
}
