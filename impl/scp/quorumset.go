package scp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/quorum"
	"github.com/faultline/faultline/impl/scp/statement"
)

// quorumSet is a sane quorum set in the forms that a node needs. It never changes.
type quorumSet struct {
	quorum.Set
	encoded  []byte
	everyone plan.Set
}

// newQuorumSet refuses a set that is not sane, or names other nodes than the members.
func newQuorumSet(claimed statement.QuorumSet, members int) (*quorumSet, error) {
	q := new(quorumSet)
	if err := checkSane(claimed, 0, members, &q.everyone); err != nil {
		return nil, err
	}
	if q.everyone.Len() > mostQuorumNodes {
		return nil, fmt.Errorf("it names more than %d nodes", mostQuorumNodes)
	}
	q.Set = compile(claimed)
	q.encoded = claimed.Append(nil)
	return q, nil
}

func decodeQuorumSet(encoded []byte, members int) (*quorumSet, error) {
	claimed, err := statement.DecodeQuorumSet(encoded)
	if err != nil {
		return nil, err
	}
	return newQuorumSet(claimed, members)
}

// configuredQuorumSet puts an operator's set into normal form.
func configuredQuorumSet(p *plan.Plan, named plan.QuorumSet) (*quorumSet, error) {
	if err := named.Validate(p.Names(plan.FirstN(p.Members()))); err != nil {
		return nil, err
	}
	q, err := newQuorumSet(normalForm(p, named), p.Members())
	if err != nil {
		return nil, fmt.Errorf("quorum set: %w", err)
	}
	return q, nil
}

func checkSane(q statement.QuorumSet, depth, members int, seen *plan.Set) error {
	if depth > plan.MaxQuorumDepth {
		return fmt.Errorf("it nests deeper than %d levels", plan.MaxQuorumDepth)
	}
	entries := len(q.Nodes) + len(q.Inner)
	if q.Threshold < 1 || q.Threshold > entries {
		return fmt.Errorf("it needs %d of %d entries", q.Threshold, entries)
	}
	for _, id := range q.Nodes {
		if int(id) >= members || seen.Has(id) {
			return fmt.Errorf("%v is not a member, or is named twice", id)
		}
		seen.Add(id)
	}
	for _, inner := range q.Inner {
		if err := checkSane(inner, depth+1, members, seen); err != nil {
			return err
		}
	}
	return nil
}

// needsMajorities reports whether every level needs more than half its entries.
func needsMajorities(q quorum.Set) bool {
	return 2*q.Threshold > q.Entries() &&
		!slices.ContainsFunc(q.Inner, func(inner quorum.Set) bool { return !needsMajorities(inner) })
}

func compile(claimed statement.QuorumSet) quorum.Set {
	set := quorum.Set{Threshold: claimed.Threshold, Nodes: plan.SetOf(claimed.Nodes...)}
	for _, inner := range claimed.Inner {
		set.Inner = append(set.Inner, compile(inner))
	}
	return set
}

// normalForm unwraps sets of one entry and sorts the rest, so that two
// spellings of one set have one encoding.
func normalForm(p *plan.Plan, named plan.QuorumSet) statement.QuorumSet {
	return sorted(quorum.Resolve(p, quorum.Unwrap(named)))
}

func sorted(q quorum.Set) statement.QuorumSet {
	set := statement.QuorumSet{Threshold: q.Threshold, Nodes: q.Nodes.IDs()}
	for _, inner := range q.Inner {
		set.Inner = append(set.Inner, sorted(inner))
	}
	slices.SortFunc(set.Inner, compareQuorumSets)
	return set
}

func compareQuorumSets(a, b statement.QuorumSet) int {
	return cmp.Or(
		slices.Compare(a.Nodes, b.Nodes),
		slices.CompareFunc(a.Inner, b.Inner, compareQuorumSets),
		cmp.Compare(a.Threshold, b.Threshold),
	)
}
