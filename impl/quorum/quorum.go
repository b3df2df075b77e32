// Package quorum is the quorum logic of nodes and clients. Checkers keep their own.
package quorum

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// Set is a threshold over nodes and inner sets.
type Set struct {
	// Threshold is how many of Nodes and Inner together are needed.
	Threshold int
	Nodes     plan.Set
	Inner     []Set
}

// Resolve turns the names of a plan's quorum set into IDs.
func Resolve(p *plan.Plan, q plan.QuorumSet) Set {
	set := Set{Threshold: q.Threshold, Nodes: p.SetOf(q.Nodes)}
	for _, inner := range q.Inner {
		set.Inner = append(set.Inner, Resolve(p, inner))
	}
	return set
}

// Unwrap replaces each set of a single entry by that entry, unless that would leave a bare node at the root.
func Unwrap(q plan.QuorumSet) plan.QuorumSet {
	plain := plan.QuorumSet{Threshold: q.Threshold, Nodes: slices.Clone(q.Nodes)}
	for _, inner := range q.Inner {
		inner = Unwrap(inner)
		if len(inner.Nodes) == 1 && len(inner.Inner) == 0 {
			plain.Nodes = append(plain.Nodes, inner.Nodes[0])
		} else {
			plain.Inner = append(plain.Inner, inner)
		}
	}
	if len(plain.Nodes) == 0 && len(plain.Inner) == 1 {
		return plain.Inner[0]
	}
	return plain
}

// Entries counts the nodes and inner sets of the top level.
func (q *Set) Entries() int { return q.Nodes.Len() + len(q.Inner) }

// SatisfiedBy reports whether the nodes meet the threshold.
func (q *Set) SatisfiedBy(nodes plan.Set) bool {
	met := q.Nodes.Shared(nodes)
	for i := range q.Inner {
		if q.Inner[i].SatisfiedBy(nodes) {
			met++
		}
	}
	return met >= q.Threshold
}

// BlockedBy reports whether the threshold cannot be met without one of the nodes.
func (q *Set) BlockedBy(nodes plan.Set) bool {
	hit := q.Nodes.Shared(nodes)
	for i := range q.Inner {
		if q.Inner[i].BlockedBy(nodes) {
			hit++
		}
	}
	return hit > q.Entries()-q.Threshold
}

// Prune shrinks nodes, in place, to the largest quorum among them: it drops each
// member whose set the others do not satisfy, until none is left to drop. A
// member for which setOf returns nil needs nobody else.
func Prune(nodes plan.Set, setOf func(plan.ID) *Set) {
	for dropped := true; dropped; {
		dropped = false
		// Most members share one set. A verdict that a drop makes stale is put right by the next pass.
		var satisfied *Set
		for id := range nodes.All() {
			set := setOf(id)
			switch {
			case set == nil || set == satisfied:
			case set.SatisfiedBy(nodes):
				satisfied = set
			default:
				nodes.Remove(id)
				dropped = true
			}
		}
	}
}
