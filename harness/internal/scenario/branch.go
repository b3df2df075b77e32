package scenario

import (
	"slices"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
)

// DrawsAllFaults reports whether the seed chooses every fault, so that a search may choose others.
func (s *Scenario) DrawsAllFaults() bool {
	scripted := len(s.Steps) > 0 || s.Attack != "" || s.Twins != nil || s.Expect != ""
	return !scripted && len(s.Faults) > 0 && !slices.Equal(s.Faults, plan.Names{NoFaults})
}

// HasDemandedFaults reports whether a plan has as many Byzantine nodes as the scenario asks for, and each
// kind of fault that it names and that the parent has. A swarm's seeds have only some of its kinds.
func (s *Scenario) HasDemandedFaults(n *faults.Nemesis, parent, p *plan.Plan) bool {
	corrupt, _ := n.Faulty(p)
	if s.Byzantine != nil && corrupt.Len() < *s.Byzantine {
		return false
	}
	isDropped := func(f plan.Fault) bool {
		return !slices.ContainsFunc(p.Faults, func(kept plan.Fault) bool { return kept.Kind == f.Kind })
	}
	return s.Swarm || !s.requiresFaults() || !slices.ContainsFunc(parent.Faults, isDropped)
}

// DrawsTactics reports whether some of its seeds have a tactic.
func (s *Scenario) DrawsTactics() bool {
	return s.Swarm && slices.Equal(s.Faults, plan.Names{AllFaults})
}

// SizeOf returns the number of nodes that a seed draws first, without spares and twins. It is far quicker than drawing the plan.
func (s *Scenario) SizeOf(proto *registry.Entry, seed uint64) int {
	if proto.CrashOnlyLibrary() {
		s = s.oftenSmall(seed)
	}
	t, _ := s.topology(faults.Stream(seed, 0, "topology"), proto) // The seed's run reports the error.
	return len(t.Nodes)
}

// SmallestSize returns the least SizeOf, or zero if the seed does not draw the size.
func (s *Scenario) SmallestSize(proto *registry.Entry) int {
	if !s.drawsTopology() || s.Nodes != nil {
		return 0
	}
	// A swarm draws its smallest cluster often.
	const sampled = 32
	smallest := plan.MaxNodes
	for seed := range uint64(sampled) {
		smallest = min(smallest, s.SizeOf(proto, seed))
	}
	return smallest
}

// AddFaults draws more faults into a plan of the scenario, as the seed would in a run of that length. They
// take account of the faults that the plan has, and come after them in its list.
func (s *Scenario) AddFaults(proto *registry.Entry, p *plan.Plan, seed uint64, length plan.Duration) (err error) {
	defer registry.RecoverHook(&err)
	short := *p
	short.Seed = seed
	short.Duration = length
	// The faults that are there must lie inside the shorter run, and only their targets matter to the new ones.
	short.Faults = slices.Clone(p.Faults)
	for i := range short.Faults {
		short.Faults[i].At = 0
		short.Faults[i].Deadline = 0
	}
	fixed := *s
	fixed.Spares = new(0)
	if _, err := fixed.addFaults(&short, proto.Nemesis(), 0, 0); err != nil {
		return err
	}
	p.Faults = append(p.Faults, short.Faults[len(p.Faults):]...)
	p.Settings = short.Settings
	added := len(short.Nodes) > len(p.Nodes)
	p.Nodes = short.Nodes
	if added {
		return proto.Complete(p)
	}
	return nil
}

// PlanLike returns the plan of a seed without faults, with the size and the duration of another plan of the scenario.
func (s *Scenario) PlanLike(proto *registry.Entry, other *plan.Plan, seed uint64) (_ *plan.Plan, err error) {
	defer registry.RecoverHook(&err)
	like := *s
	like.Faults = plan.Names{NoFaults}
	like.Byzantine = nil
	like.Duration = &other.Duration
	if s.drawsTopology() && s.Nodes == nil {
		like.Nodes = new(other.Members())
		if !proto.Federated {
			like.Nodes = new(len(other.Quorum.Everyone()))
			like.Spares = new(other.Members() - *like.Nodes)
		}
	}
	p, _, err := like.draw(proto, seed, 0)
	return p, err
}
