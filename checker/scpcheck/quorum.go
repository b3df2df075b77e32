package scpcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

type quorumSet struct {
	threshold int
	nodes     plan.Set
	inner     []*quorumSet
	// named holds the nodes of all levels. Only the root has it.
	named plan.Set
	// key is the same for all spellings of a set. It is empty until equals needs it.
	key string
}

// saneSet returns nil for a set that a node must refuse.
func saneSet(claimed statement.QuorumSet, members int) *quorumSet {
	var seen plan.Set
	var build func(q statement.QuorumSet, depth int) *quorumSet
	build = func(q statement.QuorumSet, depth int) *quorumSet {
		if depth > plan.MaxQuorumDepth || q.Threshold < 1 || q.Threshold > len(q.Nodes)+len(q.Inner) {
			return nil
		}
		for _, id := range q.Nodes {
			if int(id) >= members || seen.Has(id) {
				return nil
			}
			seen.Add(id)
		}
		set := &quorumSet{threshold: q.Threshold, nodes: plan.SetOf(q.Nodes...), inner: make([]*quorumSet, len(q.Inner))}
		for i := range q.Inner {
			set.inner[i] = build(q.Inner[i], depth+1)
			if set.inner[i] == nil {
				return nil
			}
		}
		return set
	}
	set := build(claimed, 0)
	if set != nil {
		set.named = seen
	}
	return set
}

// normal returns the set with no level of a single entry below the root.
func (q *quorumSet) normal() *quorumSet {
	plain := &quorumSet{threshold: q.threshold, nodes: q.nodes}
	for _, inner := range q.inner {
		inner = inner.normal()
		if len(inner.inner) == 0 && inner.nodes.Len() == 1 {
			plain.nodes = plain.nodes.Union(inner.nodes)
		} else {
			plain.inner = append(plain.inner, inner)
		}
	}
	if plain.nodes.Len() == 0 && len(plain.inner) == 1 {
		return plain.inner[0]
	}
	return plain
}

func (q *quorumSet) equals(other *quorumSet) bool {
	for _, set := range [...]*quorumSet{q, other} {
		if set.key == "" {
			set.key = set.normal().spell(plan.ID.String)
		}
	}
	return q.key == other.key
}

func (q *quorumSet) describe(p *plan.Plan) string { return q.spell(p.Name) }

func (q *quorumSet) spell(name func(plan.ID) string) string {
	var entries []string
	for id := range q.nodes.All() {
		entries = append(entries, name(id))
	}
	for _, inner := range q.inner {
		entries = append(entries, inner.spell(name))
	}
	slices.Sort(entries[q.nodes.Len():])
	return fmt.Sprintf("%d of (%s)", q.threshold, strings.Join(entries, ", "))
}

func (q *quorumSet) needsMajorities() bool {
	return 2*q.threshold > q.nodes.Len()+len(q.inner) &&
		!slices.ContainsFunc(q.inner, func(inner *quorumSet) bool { return !inner.needsMajorities() })
}

func (q *quorumSet) metBy(nodes plan.Set) bool {
	met := q.nodes.Shared(nodes)
	for _, inner := range q.inner {
		if inner.metBy(nodes) {
			met++
		}
	}
	return met >= q.threshold
}

// metWithout is false exactly if the nodes block the set.
func (q *quorumSet) metWithout(nodes plan.Set) bool {
	met := q.nodes.Len() - q.nodes.Shared(nodes)
	for _, inner := range q.inner {
		if inner.metWithout(nodes) {
			met++
		}
	}
	return met >= q.threshold
}

// claim tells whether a statement backs something.
type claim func(*sharedBody) bool
