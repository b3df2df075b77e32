package shrink

import (
	"maps"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/plan"
)

// newNames gives the nodes that go an empty name, and twins go with their members. A node
// that was named for its place is named for its new one, as decoded messages will call it.
func newNames(p *plan.Plan, gone plan.Set) map[string]string {
	names := map[string]string{}
	var next plan.ID
	for i, n := range p.Nodes {
		id := plan.ID(i)
		suffix, namedForMember := strings.CutPrefix(n.Name, n.TwinOf)
		switch {
		case gone.Has(id) || gone.Has(p.Identity(id)):
			names[n.Name] = ""
			continue
		case n.Name == id.String():
			names[n.Name] = next.String()
		case n.TwinOf != "" && namedForMember:
			names[n.Name] = names[n.TwinOf] + suffix
		}
		next++
	}
	return names
}

// removeNodes takes the nodes out of the plan, and out of all in it that names them.
func (s *shrinking) removeNodes(p *plan.Plan, gone plan.Set) {
	names := newNames(p, gone)
	one := func(name string) string {
		renamed, changes := names[name]
		if changes {
			return renamed
		}
		return name
	}
	rename := planedit.Renamer(one)
	nodes := p.Nodes
	p.Nodes = nil
	p.Quorum = *s.renamedQuorum(&p.Quorum, rename)
	p.Settings = planedit.RenamedSettings(p.Settings, rename)
	for _, n := range nodes {
		n.Name = one(n.Name)
		n.TwinOf = one(n.TwinOf)
		n.Peers = rename(n.Peers)
		n.Quorum = s.renamedQuorum(n.Quorum, rename)
		n.Settings = planedit.RenamedSettings(n.Settings, rename)
		if n.Name != "" {
			p.Nodes = append(p.Nodes, n)
		}
	}
	p.Clients = slices.Clone(p.Clients)
	for i := range p.Clients {
		p.Clients[i].Node = one(p.Clients[i].Node)
	}
	faults := p.Faults
	p.Faults = nil
	for _, f := range faults {
		f, aimed := planedit.RenamedFault(f, rename)
		if aimed {
			f.Quorum = s.renamedQuorum(f.Quorum, rename)
			p.Faults = append(p.Faults, f)
		}
	}
	s.resetUnfitSettings(p)
}

// renamedQuorum keeps a threshold of N-f at N-f, a majority at a majority in a crash-only system,
// and any other at its share of the entries.
func (s *shrinking) renamedQuorum(q *plan.QuorumSet, rename func([]string) []string) *plan.QuorumSet {
	if q == nil {
		return nil
	}
	renamed := &plan.QuorumSet{Nodes: rename(q.Nodes)}
	for i := range q.Inner {
		inner := s.renamedQuorum(&q.Inner[i], rename)
		if inner.Threshold > 0 {
			renamed.Inner = append(renamed.Inner, *inner)
		}
	}
	byzantine := func(entries int) int { return entries - (entries-1)/3 }
	before := len(q.Nodes) + len(q.Inner)
	after := len(renamed.Nodes) + len(renamed.Inner)
	renamed.Threshold = (q.Threshold*after + before - 1) / before
	if s.protocol.CrashOnly && q.Threshold == before/2+1 {
		renamed.Threshold = min(after, after/2+1)
	} else if q.Threshold == byzantine(before) {
		renamed.Threshold = byzantine(after)
	}
	return renamed
}

// resetUnfitSettings resets a setting that no longer fits the cluster, such as too wide a fanout.
func (s *shrinking) resetUnfitSettings(p *plan.Plan) {
	if p.Validate() != nil || s.Harness.Validate(p) == nil {
		return
	}
	settings := p.Settings
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		p.Settings = maps.Clone(settings)
		delete(p.Settings, key)
		if s.protocol.Complete(p) == nil {
			return
		}
	}
	p.Settings = settings
}
