package topology

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/faultline/faultline/harness/plan"
)

// validator is all that is taken from a Stellar file about one node. Its quorum
// set is over keys, and is empty if unknown.
type validator struct {
	key, name, org, quality string
	quorum                  plan.QuorumSet
}

// maxEntries bounds the entries of all quorum sets together, and so the memory of an analysis.
const maxEntries = 1_000_000

// assemble replaces keys by plain, unique names. A key that has no record
// becomes a node whose quorum set is unknown.
func assemble(validators []validator) (Topology, error) {
	places := make(map[string]int, len(validators))
	for i, v := range validators {
		if first, taken := places[v.key]; taken {
			return Topology{}, fmt.Errorf("nodes %d and %d have the same key", first+1, i+1)
		}
		places[v.key] = i
	}
	total := 0
	for _, v := range validators {
		total += countEntries(v.quorum)
		if total > maxEntries {
			return Topology{}, fmt.Errorf("its quorum sets have more than %d entries in all", maxEntries)
		}
		for _, key := range v.quorum.Everyone() {
			if _, known := places[key]; !known {
				places[key] = len(validators)
				validators = append(validators, validator{key: key})
			}
		}
	}
	if err := checkSize(len(validators)); err != nil {
		return Topology{}, err
	}

	t := Topology{Nodes: make([]plan.Node, len(validators)), Keys: map[string]string{}}
	nodeNamer := namer{}
	orgNamer := namer{}
	names := map[string]string{}
	orgs := map[string]string{"": ""}
	for i, v := range validators {
		if _, named := orgs[v.org]; !named {
			orgs[v.org] = orgNamer.unique(cmp.Or(plainName(v.org), "org"))
		}
		name := nodeNamer.unique(v.shortName())
		t.Nodes[i] = plan.Node{Name: name, Org: orgs[v.org]}
		if v.quality != "" {
			t.Nodes[i].Settings = plan.Settings{"quality": plan.Setting(strings.ToLower(v.quality))}
		}
		t.Keys[name] = v.key
		names[v.key] = name
	}
	for i, v := range validators {
		t.Nodes[i].Quorum = new(restricted(v.quorum, names))
	}
	t.Quorum = t.commonestSet()
	return t, nil
}

// entries counts the nodes and inner sets at a set's top level.
func entries(q plan.QuorumSet) int { return len(q.Nodes) + len(q.Inner) }

// countEntries counts them at all levels.
func countEntries(q plan.QuorumSet) int {
	total := entries(q)
	for _, inner := range q.Inner {
		total += countEntries(inner)
	}
	return total
}

// shortName is the validator's name, or else the start of a Stellar key, or all of any other.
func (v validator) shortName() string {
	if isPublicKey(v.key) {
		return cmp.Or(plainName(v.name), v.key[:8])
	}
	return cmp.Or(plainName(v.name), plainName(v.key), "node")
}
