// Package topology says who the nodes of a run are and whom they trust.
package topology

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/suggest"
)

// Topology is the members of a plan with their quorum sets and peers.
type Topology struct {
	// Quorum is the set of every client, and of each node without its own.
	Quorum plan.QuorumSet
	Nodes  []plan.Node
	// Keys holds, by name, the public key that a file gave a node. No plan gets it.
	Keys map[string]string
	// Assumption says what had to be assumed about a file, if anything.
	Assumption string
	// Warnings says why stellar-core would not start on the file, though its quorum set is clear.
	Warnings []string
}

// Plan returns a plan of the topology alone, which is all that package quorums reads.
func (t Topology) Plan() *plan.Plan { return &plan.Plan{Quorum: t.Quorum, Nodes: t.Nodes} }

const (
	flatName  = "flat"
	flatNodes = 7
)

// fixed holds the built-in topologies that have one size.
var fixed = []struct {
	name  string
	build func() Topology
}{{"tiers", tiers}, {"triples", triples}, {"stellar", stellar}}

// Names lists the built-in topologies.
func Names() []string {
	names := []string{flatName}
	for _, builtin := range fixed {
		names = append(names, builtin.name)
	}
	return names
}

// Builtin returns the named topology with that many nodes; zero means its own size.
func Builtin(name string, nodes int) (Topology, error) {
	if name == flatName {
		if nodes < 0 || nodes > plan.MaxNodes {
			return Topology{}, fmt.Errorf("topology %s takes 1 to %d nodes, not %d", name, plan.MaxNodes, nodes)
		}
		return flat(cmp.Or(nodes, flatNodes)), nil
	}
	for _, builtin := range fixed {
		if builtin.name == name {
			t := builtin.build()
			return t, t.checkFixedSize(name, nodes)
		}
	}
	return Topology{}, suggest.Unknown("topology", name, Names())
}

func (t Topology) checkFixedSize(name string, nodes int) error {
	if nodes != 0 && nodes != len(t.Nodes) {
		return fmt.Errorf("topology %s has %s, not %d; leave the number out, or use %s, which takes any",
			name, plural.Of(len(t.Nodes), "node"), nodes, flatName)
	}
	return nil
}

func flat(nodes int) Topology {
	names := numbered("n", nodes)
	return sharing(plan.ByzantineQuorum(names), names)
}

// tiers is figure 3 of the SCP whitepaper: a top tier of four, a middle tier
// that needs two of those, and two leaves that need two of the middle.
func tiers() Topology {
	names := numbered("v", 10)
	top := names[:4:4]
	middle := names[4:8:8]
	leaves := names[8:]
	t := sharing(plan.ByzantineQuorum(top), names)
	t.follow(middle, plan.QuorumSet{Threshold: 2, Nodes: top})
	t.follow(leaves, plan.QuorumSet{Threshold: 2, Nodes: middle})
	return t
}

// triples is two groups that each trust only themselves, and so fork with no
// faulty node. Either one is enough for a client to believe.
func triples() Topology {
	names := numbered("v", 6)
	t := sharing(plan.MajorityQuorum(names), names)
	for triple := range slices.Chunk(names, 3) {
		t.trust(triple, plan.ByzantineQuorum(triple))
	}
	return t
}

// stellar has the shape of the Stellar network's top tier.
func stellar() Topology {
	return organisations(slices.Collect(slices.Chunk(numbered("n", 21), 3)))
}

// organisations has everybody share one set over the groups.
func organisations(groups [][]string) Topology {
	t := sharing(overGroups(groups), slices.Concat(groups...))
	for i, group := range groups {
		for _, name := range group {
			t.node(name).Org = fmt.Sprint("org", i+1)
		}
	}
	return t
}

// overGroups needs all but a third of the groups and lower sets, and a majority within a group.
func overGroups(groups [][]string, lower ...plan.QuorumSet) plan.QuorumSet {
	q := plan.QuorumSet{Threshold: byzantineThreshold(len(groups) + len(lower))}
	for _, group := range groups {
		if len(group) == 1 {
			q.Nodes = append(q.Nodes, group[0])
		} else {
			q.Inner = append(q.Inner, plan.MajorityQuorum(group))
		}
	}
	q.Inner = append(q.Inner, lower...)
	return q
}

// sharing returns nodes that all have the clients' set.
func sharing(quorum plan.QuorumSet, names []string) Topology {
	t := Topology{Quorum: quorum, Nodes: make([]plan.Node, len(names))}
	for i, name := range names {
		t.Nodes[i].Name = name
	}
	return t
}

func (t Topology) node(name string) *plan.Node {
	return &t.Nodes[slices.IndexFunc(t.Nodes, func(n plan.Node) bool { return n.Name == name })]
}

// trust gives the nodes a set that lists them.
func (t Topology) trust(names []string, quorum plan.QuorumSet) {
	for _, name := range names {
		t.node(name).Quorum = &quorum
	}
}

// follow has each of the nodes need itself and a set of others.
func (t Topology) follow(names []string, others plan.QuorumSet) {
	for _, name := range names {
		t.node(name).Quorum = &plan.QuorumSet{Threshold: 2, Nodes: []string{name}, Inner: []plan.QuorumSet{others}}
	}
}

// byzantineThreshold is N-f for N entries of any kind.
func byzantineThreshold(size int) int {
	return plan.ByzantineQuorum(make([]string, size)).Threshold
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i+1)
	}
	return names
}
