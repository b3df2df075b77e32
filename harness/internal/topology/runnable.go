package topology

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
)

// commonestSet returns the quorum set that most nodes of the core have. It is
// the clients' set where a file names none.
func (t Topology) commonestSet() (commonest plan.QuorumSet) {
	p := t.Plan()
	counts := map[string]int{}
	most := 0
	for id := range quorums.New(p).Core().All() {
		set := p.QuorumOf(id)
		text := canonicalText(set)
		counts[text]++
		if counts[text] > most {
			commonest = set
			most = counts[text]
		}
	}
	return commonest
}

// canonicalText gives sets that differ only in order the same text.
func canonicalText(q plan.QuorumSet) string {
	parts := slices.Clone(q.Nodes)
	for _, inner := range q.Inner {
		parts = append(parts, canonicalText(inner))
	}
	slices.Sort(parts)
	return plan.QuorumSet{Threshold: q.Threshold, Nodes: parts}.String()
}

// ForRun returns a built-in topology, or the part of a file that can run. Nodes
// is the size that the user asked for, or zero.
func ForRun(nameOrPath string, nodes int) (Topology, error) {
	if slices.Contains(Names(), nameOrPath) {
		return Builtin(nameOrPath, nodes)
	}
	t, err := Load(nameOrPath)
	if err != nil {
		return t, err
	}
	t, err = t.runnable()
	if err != nil {
		return t, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return t, t.checkFixedSize(nameOrPath, nodes)
}

var clientName = regexp.MustCompile(`^c[0-9]+$`)

// runnable returns the nodes that are in some quorum. The others could never
// vote, so they are removed from every set, whose threshold stays: the quorums
// are the same. A node that is named like a client gets a suffix.
func (t Topology) runnable() (Topology, error) {
	p := t.Plan()
	kept := quorums.New(p).LargestQuorum(plan.FirstN(len(t.Nodes)))
	if kept.Len() == 0 {
		return Topology{}, errors.New("it has no quorum, so no node could ever decide")
	}
	names := map[string]string{}
	taken := namer{}
	for _, name := range p.Names(kept) {
		names[name] = name
		taken[strings.ToLower(name)] = true
	}
	for _, name := range p.Names(kept) {
		if clientName.MatchString(name) {
			names[name] = taken.unique(name + "-node")
		}
	}
	runnable := Topology{Quorum: restricted(t.Quorum, names), Assumption: t.Assumption}
	idle := len(t.Nodes) - kept.Len()
	if idle > 0 {
		leftOut := fmt.Sprintf("%d of %d nodes are in no quorum and are left out", idle, len(t.Nodes))
		runnable.Assumption = strings.TrimPrefix(t.Assumption+"; "+leftOut, "; ")
	}
	shared := canonicalText(runnable.Quorum)
	for id := range kept.All() {
		node := t.Nodes[id]
		node.Name = names[node.Name]
		node.Peers = renamed(node.Peers, names)
		node.Quorum = nil
		own := restricted(p.QuorumOf(id), names)
		if canonicalText(own) != shared {
			node.Quorum = &own
		}
		runnable.Nodes = append(runnable.Nodes, node)
	}
	return runnable, nil
}

// restricted keeps the nodes that have a new name, and the inner sets that they can meet.
func restricted(q plan.QuorumSet, names map[string]string) plan.QuorumSet {
	kept := plan.QuorumSet{Threshold: q.Threshold, Nodes: renamed(q.Nodes, names)}
	for _, inner := range q.Inner {
		inner = restricted(inner, names)
		if inner.Threshold > 0 && inner.Threshold <= entries(inner) {
			kept.Inner = append(kept.Inner, inner)
		}
	}
	return kept
}

func renamed(old []string, names map[string]string) (kept []string) {
	for _, name := range old {
		if fresh, has := names[name]; has {
			kept = append(kept, fresh)
		}
	}
	return kept
}
