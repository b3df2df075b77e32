package topology

import (
	"math/rand/v2"
	"slices"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
)

// shapes draw a network of the named nodes, which may lack quorum intersection.
var shapes = []func(rng *rand.Rand, names []string) Topology{
	randomFlat, randomOrganisations, randomTiers, randomRing, randomUnequal,
}

// Random draws a topology of four or more nodes that has quorum intersection
// and serves its clients. Most tolerate a Byzantine node.
func Random(rng *rand.Rand, nodes int) Topology {
	const tries = 12
	shape := shapes[rng.IntN(len(shapes))]
	wantsByzantine := rng.IntN(6) > 0
	names := numbered("n", nodes)
	for range tries {
		t := shape(rng, names)
		// The first nodes are the most trusted in every shape that has ranks.
		if t.tolerates(nil) && (!wantsByzantine || t.tolerates(plan.SetOf(plan.ID(rng.IntN(min(nodes, 4)))))) {
			return t
		}
	}
	return flat(nodes)
}

// tolerates reports whether the network is safe, and live for its clients, while those nodes are Byzantine.
func (t Topology) tolerates(byzantine plan.Set) bool {
	promise, err := quorums.Guarantee(t.Plan(), byzantine, nil)
	return err == nil && promise.Broken == "" && promise.ServesClients
}

// randomFlat mostly needs N-f nodes, and at times as few as a majority.
func randomFlat(rng *rand.Rand, names []string) Topology {
	t := sharing(plan.ByzantineQuorum(names), names)
	if rng.IntN(4) == 0 {
		t.Quorum.Threshold = between(rng, plan.MajorityQuorum(names).Threshold, t.Quorum.Threshold)
	}
	return t
}

// randomOrganisations has groups of unequal size, the last of which may form a lower level.
func randomOrganisations(rng *rand.Rand, names []string) Topology {
	var groups [][]string
	for rest := names; len(rest) > 0; {
		size := min(len(rest), between(rng, 1, min(4, len(names)/2)))
		groups = append(groups, rest[:size:size])
		rest = rest[size:]
	}
	t := organisations(groups)
	upper := between(rng, 2, 4)
	if len(groups) >= upper+2 && rng.IntN(2) == 0 {
		t.Quorum = overGroups(groups[:upper], overGroups(groups[upper:]))
	}
	return t
}

// randomTiers has a top tier, and one or two below it whose nodes each pick some of the tier above.
func randomTiers(rng *rand.Rand, names []string) Topology {
	top := between(rng, 4, max(4, min(7, len(names)-1)))
	above := names[:top:top]
	rest := names[top:]
	t := sharing(plan.ByzantineQuorum(above), names)
	for len(rest) > 0 {
		size := len(rest)
		if size > 3 {
			size = between(rng, 3, size)
		}
		for _, name := range rest[:size] {
			picked := sample(rng, above, between(rng, 3, len(above)))
			t.follow([]string{name}, plan.QuorumSet{Threshold: between(rng, 2, len(picked)-1), Nodes: picked})
		}
		above = rest[:size]
		rest = rest[size:]
	}
	return t
}

// randomRing has each node trust the next few. Slices of distant nodes are
// disjoint, so only the closure over everybody's sets makes quorums meet.
func randomRing(rng *rand.Rand, names []string) Topology {
	t := sharing(plan.ByzantineQuorum(names), names)
	twice := slices.Concat(names, names)
	for i := range names {
		end := i + between(rng, 4, max(4, len(names)/2))
		t.trust(names[i:i+1], plan.ByzantineQuorum(twice[i:end:end]))
	}
	return t
}

// randomUnequal has each node trust itself and its own pick of others, some of them as an inner set.
func randomUnequal(rng *rand.Rand, names []string) Topology {
	t := sharing(plan.ByzantineQuorum(names), names)
	for i := range names {
		own := names[i : i+1]
		others := sample(rng, slices.Concat(names[:i], names[i+1:]), between(rng, 3, len(names)-1))
		groups := slices.Collect(slices.Chunk(slices.Concat(own, others), 1))
		cut := len(groups) - 3
		if cut >= 3 && rng.IntN(3) == 0 {
			groups = append(groups[:cut], slices.Concat(groups[cut:]...))
		}
		t.trust(own, overGroups(groups))
	}
	return t
}

func between(rng *rand.Rand, lowest, highest int) int {
	return lowest + rng.IntN(highest-lowest+1)
}

// sample picks some of the names, and keeps their order.
func sample(rng *rand.Rand, names []string, count int) []string {
	picked := slices.Clone(names)
	for len(picked) > count {
		at := rng.IntN(len(picked))
		picked = slices.Delete(picked, at, at+1)
	}
	return picked
}
