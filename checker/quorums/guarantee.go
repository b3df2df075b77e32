package quorums

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// Guarantee works out what the protocol owes under a plan, all but the time that
// it may take. Lost nodes are honest, but stay down or cut off after the heal.
// Twins and the members that they copy are Byzantine whether listed or not.
func Guarantee(p *plan.Plan, byzantine, lost plan.Set) (record.Guarantee, error) {
	n := New(p)
	guarantee := record.Guarantee{Byzantine: byzantine.Clone()}
	for twin := plan.ID(len(n.members)); int(twin) < len(p.Nodes); twin++ {
		guarantee.Byzantine.Add(twin)
		guarantee.Byzantine.Add(p.Identity(twin))
	}

	s := n.newSearch()
	for _, group := range connectedGroups(p, n.all.Without(guarantee.Byzantine).Without(lost)) {
		intact, err := s.intact(group)
		if err != nil {
			return record.Guarantee{}, err
		}
		guarantee.Progress = guarantee.Progress.Union(union(intact))
		// Two intact sets need not give the same answer, so one alone must convince a client.
		guarantee.ServesClients = guarantee.ServesClients || slices.ContainsFunc(intact, n.clients.blockedBy)
	}

	var err error
	guarantee.Broken, err = s.brokenAssumption(n.all.Intersect(guarantee.Byzantine))
	if err != nil {
		return record.Guarantee{}, err
	}
	return guarantee, nil
}

// CrashGuarantee is Guarantee where no node lies. A lost node is then only silent, and
// cannot split the others as an intact set must allow for, so any quorum is owed progress.
func CrashGuarantee(p *plan.Plan, lost plan.Set) (record.Guarantee, error) {
	guarantee, err := Guarantee(p, nil, lost)
	if err != nil || guarantee.Broken != "" {
		return guarantee, err
	}
	n := New(p)
	for _, group := range connectedGroups(p, n.all.Without(lost)) {
		quorum := n.LargestQuorum(group)
		if !isEmpty(quorum) {
			guarantee.Progress = guarantee.Progress.Union(quorum)
			guarantee.ServesClients = true
		}
	}
	return guarantee, nil
}

// connectedGroups groups the running nodes by who can reach whom through running nodes alone.
func connectedGroups(p *plan.Plan, running plan.Set) []plan.Set {
	if !slices.ContainsFunc(p.Nodes, func(n plan.Node) bool { return len(n.Peers) > 0 }) {
		return []plan.Set{running}
	}
	graph := p.Neighbours()
	neighbours := func(from plan.Set) (to plan.Set) {
		for id := range from.All() {
			to = to.Union(graph[id])
		}
		return to
	}
	var groups []plan.Set
	for !isEmpty(running) {
		group := reach(lowest(running), running, neighbours)
		groups = append(groups, group)
		running = running.Without(group)
	}
	return groups
}

// brokenAssumption words the first assumption of the fault model that fails, if any does.
func (s *search) brokenAssumption(byzantine plan.Set) (string, error) {
	fork, err := s.minimalSplit(s.all, byzantine)
	if err != nil || fork == nil && (isEmpty(byzantine) || !s.clients.blockedBy(byzantine)) {
		return "", err
	}
	// A quorum of liars alone, such as a Sybil crowd, is no flaw of the honest nodes' sets.
	honest := s.all.Without(byzantine)
	disjoint, err := s.minimalSplit(honest, nil)
	if err != nil {
		return "", err
	}
	liars := byzantine.Intersect(s.trustedBy(honest).Union(s.clients.everyone))
	tolerated, isFlat := s.flatTolerance(honest)
	switch {
	case disjoint != nil && s.changes:
		return fmt.Sprintf("the quorums %s do not intersect, counting every quorum set that a node uses in the run", s.sides(disjoint)), nil
	case disjoint != nil:
		return fmt.Sprintf("the quorums %s do not intersect", s.sides(disjoint)), nil
	case isFlat:
		return fmt.Sprintf("%d of %d nodes %s Byzantine, but these quorums tolerate %d",
			liars.Len(), s.clients.entries(), plural.Word(liars.Len(), "is", "are"), tolerated), nil
	case fork != nil:
		return fmt.Sprintf("the honest nodes %s are not intertwined when %s %s Byzantine",
			s.sides(fork), s.list(liars), plural.Word(liars.Len(), "is", "are")), nil
	}
	liars = liars.Intersect(s.clients.everyone)
	return fmt.Sprintf("the clients' quorum set is blocked by %s, which %s Byzantine", s.list(liars), plural.Word(liars.Len(), "is", "are")), nil
}

// flatTolerance returns the most liars that neither fork the nodes nor fool a
// client, where clients and honest nodes all need the same number of the same nodes.
func (n *Network) flatTolerance(honest plan.Set) (liars int, isFlat bool) {
	needs := n.clients
	size := needs.nodes.Len()
	isFlat = len(needs.inner) == 0 && needs.threshold <= size && honest.Within(needs.nodes) && n.sharedSet(honest) == needs
	return min(size-needs.threshold, 2*needs.threshold-size-1), isFlat
}

func (n *Network) sides(split *Split) string {
	return fmt.Sprintf("{%s} and {%s}", n.list(split.Sides[0]), n.list(split.Sides[1]))
}

// list names the nodes, or as many as fit in a sentence.
func (n *Network) list(nodes plan.Set) string {
	const most = 12
	var names []string
	for id := range nodes.All() {
		if len(names) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), nodes.Len()-most)
		}
		names = append(names, n.members[id].Name)
	}
	return strings.Join(names, ", ")
}
