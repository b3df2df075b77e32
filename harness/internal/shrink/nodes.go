package shrink

import (
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

func (s *shrinking) dropNodes() {
	for found := true; found; {
		groups := nodeGroups(s.best)
		_, found = s.adoptFirst(len(groups), func(p *plan.Plan, i int) { s.removeNodes(p, groups[i]) })
	}
}

// nodeGroups lists sets of nodes that may be able to go together, the larger ones first.
func nodeGroups(p *plan.Plan) (groups []plan.Set) {
	all := plan.FirstN(len(p.Nodes))
	var targets plan.Set
	for i := range p.Faults {
		targets = targets.Union(p.SetOf(p.Faults[i].Target))
		groups = append(groups, p.SetOf(p.Faults[i].Target))
	}
	orgs := map[string][]string{}
	for _, n := range p.Nodes {
		if n.Org != "" {
			orgs[n.Org] = append(orgs[n.Org], n.Name)
		}
	}
	for _, org := range slices.Sorted(maps.Keys(orgs)) {
		groups = append(groups, p.SetOf(orgs[org]))
	}
	// A cluster of 3f+1 keeps its margins if it loses three nodes at once, one of them faulty or none.
	bystanders := all.Without(targets).IDs()
	faulty := targets.IDs()
	for size := len(bystanders); size > 1; size = max(size/2, min(size-1, 3)) {
		groups = append(groups, plan.SetOf(bystanders[len(bystanders)-size:]...))
	}
	for i := 1; i < len(bystanders) && len(faulty) > 0; i++ {
		groups = append(groups, plan.SetOf(faulty[len(faulty)-1], bystanders[i-1], bystanders[len(bystanders)-1]))
	}
	// The last nodes go first, since the others then keep their places.
	for _, id := range slices.Backward(all.IDs()) {
		groups = append(groups, plan.SetOf(id))
	}
	slices.SortStableFunc(groups, func(a, b plan.Set) int { return b.Len() - a.Len() })
	return slices.DeleteFunc(groups, func(group plan.Set) bool { return group.Len() == 0 || group.Equal(all) })
}

// simplifyCluster makes the nodes alike and the machine plain.
func (s *shrinking) simplifyCluster() {
	eachNode := func(simplify func(*plan.Node)) func(*plan.Plan) {
		return func(p *plan.Plan) {
			for i := range p.Nodes {
				simplify(&p.Nodes[i])
			}
		}
	}
	s.try(
		func(p *plan.Plan) { p.Crypto = plan.ModelCrypto },
		eachNode(func(n *plan.Node) { n.Org = "" }),
		eachNode(func(n *plan.Node) { n.Settings = nil }),
		eachNode(func(n *plan.Node) { n.Peers = nil }),
		eachNode(func(n *plan.Node) { n.Quorum = nil }),
		func(p *plan.Plan) { p.Machine.CPU = plan.CPUCosts{} },
		func(p *plan.Plan) { p.Machine.Uplink = 0 },
	)
}
