// Package branch makes the plans of a guided search: it picks among seeds, and changes the faults and the timing of a plan that has run.
package branch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

const (
	ms = plan.Duration(time.Millisecond)
	// mostFaults bounds a branch, unless its parent has more. Each fault slows every step of the nemesis.
	mostFaults = 96
	// mostTries bounds the search for a change that suits the parent.
	mostTries = 8
)

// Origin is what a branch is made from. The plans are of one scenario, and stay as they are.
type Origin struct {
	Parent *plan.Plan
	// At is when the parent's run was in a rare state, and Node who was.
	At   plan.Duration
	Node plan.ID
	// Donor lends its faults to some branches.
	Donor *plan.Plan
	// Unchanged asks for the parent itself.
	Unchanged bool
}

// maker makes one try at a branch. The Dice hold its plan, which begins as a copy of the parent.
type maker struct {
	*Origin
	*nemesis.Dice
	scenario *scenario.Scenario
	protocol *registry.Entry
}

// Make returns a valid plan that is owed no less than the parent was. It depends on its arguments alone,
// and is nil if no change suits.
func Make(h *lifecycle.Harness, s *scenario.Scenario, origin *Origin, seed uint64) *plan.Plan {
	if origin.Unchanged {
		return origin.Parent
	}
	proto, err := h.Protocols.Find(origin.Parent.Protocol)
	if err != nil {
		return nil
	}
	m := maker{Origin: origin, Dice: &nemesis.Dice{Rand: plan.Stream(seed, "branch")}, scenario: s, protocol: proto}
	for range mostTries {
		m.Plan = planedit.Copy(origin.Parent)
		// A tactic may write to the settings.
		m.Plan.Settings = maps.Clone(m.Plan.Settings)
		for i := range m.Plan.Nodes {
			m.Plan.Nodes[i].Settings = maps.Clone(m.Plan.Nodes[i].Settings)
		}
		if m.drawChange()(&m) && m.finish(h) {
			return m.Plan
		}
	}
	return nil
}

// finish puts the faults in order, and reports whether the plan may run.
func (m *maker) finish(h *lifecycle.Harness) bool {
	p := m.Plan
	planedit.EndAt(p, p.Duration)
	slices.SortStableFunc(p.Faults, func(a, b plan.Fault) int { return cmp.Compare(a.At, b.At) })
	if len(p.Faults) == 0 || len(p.Faults) > max(mostFaults, len(m.Parent.Faults)) || h.Validate(p) != nil {
		return false
	}
	if !m.scenario.HasDemandedFaults(m.protocol.Nemesis(), m.Parent, p) {
		return false
	}
	owed, err := m.protocol.Nemesis().Guarantee(p)
	if err != nil {
		return false
	}
	if owed.Broken == "" && owed.ServesClients {
		return true
	}
	// The scenario itself may ask for more than the system tolerates.
	before, err := m.protocol.Nemesis().Guarantee(m.Parent)
	return err == nil && owed.Broken == before.Broken && owed.ServesClients == before.ServesClients && owed.Byzantine.Len() <= before.Byzantine.Len()
}

// newSeed is short enough to type.
func (m *maker) newSeed() uint64 { return 1 + m.Uint64N(999_999_999) }

// reseed gives the plan other operations and other timing, so that nothing of the parent's run is repeated.
func (m *maker) reseed() { m.Plan.Seed = m.newSeed() }

// hops draws a time between two numbers of message delays.
func (m *maker) hops(fewest, most plan.Duration) plan.Duration {
	hop := plan.Duration(m.Plan.Hop())
	return m.Between(fewest*hop, most*hop)
}

func (m *maker) repeatable(f *plan.Fault) bool { return m.protocol.Nemesis().Repeatable(f) }

func (m *maker) dropFaults(drop func(*plan.Fault) bool) {
	m.Plan.Faults = slices.DeleteFunc(m.Plan.Faults, func(f plan.Fault) bool { return m.protocol.Nemesis().Droppable(&f) && drop(&f) })
}

// shifted returns the fault so much later, or earlier.
func shifted(f plan.Fault, by plan.Duration) plan.Fault {
	by = max(by, -f.At)
	f.At += by
	if f.Deadline != 0 {
		f.Deadline += by
	}
	return f
}

// scaled returns the fault with its times at a percentage of what they were.
func scaled(f plan.Fault, percent plan.Duration) plan.Fault {
	for _, d := range []*plan.Duration{&f.At, &f.Deadline, &f.For, &f.Every, &f.Delay, &f.Jitter} {
		if *d != 0 {
			*d = max(ms, *d/100*percent/ms*ms)
		}
	}
	return f
}

// shuffleHonest returns a function under which the honest members change places in a fault.
func (m *maker) shuffleHonest() func(plan.Fault) plan.Fault {
	corrupt, lost := m.protocol.Nemesis().Faulty(m.Plan)
	names := m.Plan.Names(plan.FirstN(m.Plan.Members()).Without(corrupt).Without(lost))
	moved := map[string]string{}
	for from, to := range m.Perm(len(names)) {
		moved[names[from]] = names[to]
	}
	rename := planedit.Renamer(func(name string) string { return cmp.Or(moved[name], name) })
	return func(f plan.Fault) plan.Fault {
		f, _ = planedit.RenamedFault(f, rename) // No name is left out.
		return f
	}
}
