// Package quorums analyses a federation's trust: which quorums overlap, which
// nodes stay intact, and how few can halt or fork it. It shares no logic with
// the nodes that it judges.
//
// A quorum is a non-empty set that satisfies the quorum set of each member, so
// a node belongs to its own slices whether or not it lists itself. To delete
// nodes is to count them as met in every set, which is what a liar can make
// its peers believe. The terms are those of Mazières, "The Stellar Consensus
// Protocol", and Lokhava et al., "Fast and secure global payments with Stellar".
package quorums

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// Network is the members of a plan and their quorum sets, under the plan's
// IDs. It never changes, so goroutines may share one.
type Network struct {
	members []plan.Node
	all     plan.Set
	clients *level
	// classes groups the members by quorum set. Real networks have few, and the
	// searches take time by the class, not by the node.
	classes []class
}

// class is the nodes that share a quorum set.
type class struct {
	needs *level
	nodes plan.Set
}

// New reads the plan's members and quorum sets, and nothing else of it. A name
// that is no member's is never met, nor is a threshold below 1.
func New(p *plan.Plan) *Network {
	members := p.Nodes[:p.Members()]
	c := compiler{members: members, levels: map[string]*level{}}
	n := &Network{members: members, all: plan.FirstN(len(members)), clients: c.compile(p.Quorum)}

	var previous *plan.QuorumSet
	at := -1
	for id := range members {
		if own := members[id].Quorum; at < 0 || own != previous {
			needs := n.clients
			if own != nil {
				needs = c.compile(*own)
			}
			previous, at = own, n.classNeeding(needs)
		}
		n.classes[at].nodes.Add(plan.ID(id))
	}
	return n
}

// classNeeding returns the place of the class with that set, which it adds if there is none.
func (n *Network) classNeeding(needs *level) int {
	if at := slices.IndexFunc(n.classes, func(c class) bool { return c.needs == needs }); at >= 0 {
		return at
	}
	n.classes = append(n.classes, class{needs: needs, nodes: make(plan.Set, len(n.all))})
	return len(n.classes) - 1
}

// needs returns a member's quorum set.
func (n *Network) needs(id plan.ID) *level {
	return n.classes[slices.IndexFunc(n.classes, func(c class) bool { return c.nodes.Has(id) })].needs
}

// sharedSet returns the quorum set that all the nodes have, or nil if theirs
// differ or it names a node twice.
func (n *Network) sharedSet(nodes plan.Set) *level {
	for _, c := range n.classes {
		if nodes.Within(c.nodes) && !c.needs.repeats {
			return c.needs
		}
	}
	return nil
}

// LargestQuorum returns the union of the quorums within the nodes, itself a
// quorum. It is empty where the other nodes are a blocking set.
func (n *Network) LargestQuorum(within plan.Set) plan.Set {
	return n.shrink(n.all.Intersect(within), nil)
}

// shrink reduces nodes, in place, to their largest quorum once the others given are deleted.
func (n *Network) shrink(nodes, deleted plan.Set) plan.Set {
	for settled := false; !settled; {
		settled = true
		for _, c := range n.classes {
			if c.nodes.Shared(nodes) > 0 && !c.needs.metBy(nodes, deleted) {
				for word := range min(len(nodes), len(c.nodes)) {
					nodes[word] &^= c.nodes[word]
				}
				settled = false
			}
		}
	}
	return nodes
}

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

// components returns the strongly connected components of the trust among the nodes.
func (n *Network) components(nodes plan.Set) []plan.Set {
	trustedBy := func(from plan.Set) (to plan.Set) {
		for _, c := range n.classes {
			if c.nodes.Shared(from) > 0 {
				to = to.Union(c.needs.everyone)
			}
		}
		return to
	}
	trusting := func(to plan.Set) (from plan.Set) {
		for _, c := range n.classes {
			if c.needs.everyone.Shared(to) > 0 {
				from = from.Union(c.nodes)
			}
		}
		return from
	}
	var components []plan.Set
	for !isEmpty(nodes) {
		root := lowest(nodes)
		component := reach(root, reach(root, nodes, trusting), trustedBy)
		components, nodes = append(components, component), nodes.Without(component)
	}
	return components
}
