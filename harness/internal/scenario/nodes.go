package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/operator"
)

// fewestForAMajority is the smallest cluster that survives a crash.
const fewestForAMajority = 3

func (s *Scenario) addNodes(p *plan.Plan, proto *registry.Entry, attempt int) error {
	if s.Nodes != nil && (*s.Nodes < 1 || *s.Nodes > plan.MaxNodes) {
		return fmt.Errorf("nodes is %d; it must be from 1 to %d", *s.Nodes, plan.MaxNodes)
	}
	t, err := s.topology(faults.Stream(p.Seed, attempt, "topology"), proto)
	if err != nil {
		return err
	}
	if t.Assumption != "" {
		p.Note = "Of the topology file, " + t.Assumption + "."
	}
	if proto.CrashOnly && cmp.Or(s.Topology, "flat") == "flat" {
		t.Quorum = plan.MajorityQuorum(t.Quorum.Nodes)
	}
	p.Nodes = slices.Clone(t.Nodes)
	// Several seeds may be planned from one scenario at once, and a protocol may write to these.
	for i := range p.Nodes {
		p.Nodes[i].Settings = maps.Clone(p.Nodes[i].Settings)
	}
	p.Quorum = valueOr(s.Quorum, t.Quorum)
	return s.addSpares(p, proto)
}

func (s *Scenario) addSpares(p *plan.Plan, proto *registry.Entry) error {
	spares := valueOr(s.Spares, 0)
	canAdd := slices.Contains(proto.Operator, operator.Add) || slices.Contains(proto.Operator, operator.AddLearner)
	switch {
	case spares < 0 || spares > plan.MaxNodes-len(p.Nodes):
		return fmt.Errorf("spares is %d; it must be from 0 to %d", spares, plan.MaxNodes-len(p.Nodes))
	case spares > 0 && !canAdd:
		return fmt.Errorf("spares needs a system that can add a member, and %s lists no such request under Operator", proto.Name)
	}
	faults.AddSpares(p, spares)
	return nil
}

// drawsTopology reports whether the seed chooses the quorum sets and, without Nodes, their number.
func (s *Scenario) drawsTopology() bool {
	return s.Swarm && s.Topology == "" && s.Quorum == nil && len(s.Members) == 0
}

func (s *Scenario) topology(chance *rand.Rand, proto *registry.Entry) (topology.Topology, error) {
	switch {
	case len(s.Members) > 0 && (s.Topology != "" || s.Nodes != nil):
		return topology.Topology{}, errors.New("it lists its nodes as [[node]], so it takes neither nodes nor topology")
	case len(s.Members) > 0:
		listed := plan.Plan{Nodes: s.Members}
		return topology.Topology{Nodes: s.Members, Quorum: plan.ByzantineQuorum(listed.Names(plan.FirstN(listed.Members())))}, nil
	case s.drawsTopology():
		return drawTopology(chance, s.Nodes, proto)
	case proto.CrashOnly && s.Topology == "":
		return topology.Builtin("flat", valueOr(s.Nodes, fewestForAMajority))
	}
	return topology.ForRun(cmp.Or(s.Topology, "flat"), valueOr(s.Nodes, 0))
}
