package quorums

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// Core returns the union of the strongly connected components of the trust
// graph that hold a quorum. Every minimal quorum lies in one of them.
func (n *Network) Core() plan.Set {
	var core plan.Set
	for _, component := range n.components(n.LargestQuorum(n.all)) {
		if !isEmpty(n.LargestQuorum(component)) {
			core = core.Union(component)
		}
	}
	return core
}

// components returns the strongly connected components of the trust among the nodes, by Kosaraju's method.
func (n *Network) components(nodes plan.Set) []plan.Set {
	unvisited, finished := nodes.Clone(), make([]plan.ID, 0, nodes.Len())
	var visit func(next plan.Set)
	visit = func(next plan.Set) {
		for id := range next.All() {
			if unvisited.Has(id) {
				unvisited.Remove(id)
				visit(n.needs(id).everyone)
				finished = append(finished, id)
			}
		}
	}
	visit(nodes)
	var components []plan.Set
	for _, root := range slices.Backward(finished) {
		if nodes.Has(root) {
			component := reach(root, nodes, n.trusting)
			components, nodes = append(components, component), nodes.Without(component)
		}
	}
	// The most trusted come first, so that a split is shown where it matters most.
	slices.Reverse(components)
	return components
}

// trustedBy returns the nodes that the quorum sets of these name.
func (n *Network) trustedBy(from plan.Set) plan.Set {
	to := make(plan.Set, len(n.all))
	for _, c := range n.classes {
		if c.nodes.Shared(from) > 0 {
			addAll(to, c.needs.everyone)
		}
	}
	return to
}

// trusting returns the nodes whose quorum sets name one of these.
func (n *Network) trusting(to plan.Set) plan.Set {
	from := make(plan.Set, len(n.all))
	for _, c := range n.classes {
		if c.needs.everyone.Shared(to) > 0 {
			addAll(from, c.nodes)
		}
	}
	return from
}
