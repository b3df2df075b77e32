package shrink

import (
	"maps"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

// renamer applies rename to a list of names, and leaves out those that become empty.
func renamer(rename func(string) string) func([]string) []string {
	return func(names []string) (renamed []string) {
		for _, name := range names {
			if name = rename(name); name != "" {
				renamed = append(renamed, name)
			}
		}
		return renamed
	}
}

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
func (w *work) removeNodes(p *plan.Plan, gone plan.Set) {
	names := newNames(p, gone)
	one := func(name string) string {
		if renamed, changes := names[name]; changes {
			return renamed
		}
		return name
	}
	rename := renamer(one)
	nodes, faults := p.Nodes, p.Faults
	p.Nodes, p.Faults = nil, nil
	p.Quorum, p.Settings = *w.renamedQuorum(&p.Quorum, rename), renamedSettings(p.Settings, rename)
	for _, n := range nodes {
		n.Name, n.TwinOf, n.Peers = one(n.Name), one(n.TwinOf), rename(n.Peers)
		if n.Quorum, n.Settings = w.renamedQuorum(n.Quorum, rename), renamedSettings(n.Settings, rename); n.Name != "" {
			p.Nodes = append(p.Nodes, n)
		}
	}
	for _, f := range faults {
		if f, aimed := nemesis.Renamed(f, rename); aimed {
			f.Quorum = w.renamedQuorum(f.Quorum, rename)
			p.Faults = append(p.Faults, f)
		}
	}
	w.mendSettings(p)
}

// renamedQuorum keeps a threshold of N-f at N-f, a majority at a majority where no node may lie,
// and any other at its share of the entries.
func (w *work) renamedQuorum(q *plan.QuorumSet, rename func([]string) []string) *plan.QuorumSet {
	if q == nil {
		return nil
	}
	renamed := &plan.QuorumSet{Nodes: rename(q.Nodes)}
	for i := range q.Inner {
		if inner := w.renamedQuorum(&q.Inner[i], rename); inner.Threshold > 0 {
			renamed.Inner = append(renamed.Inner, *inner)
		}
	}
	byzantine := func(entries int) int { return entries - (entries-1)/3 }
	before, after := len(q.Nodes)+len(q.Inner), len(renamed.Nodes)+len(renamed.Inner)
	if renamed.Threshold = (q.Threshold*after + before - 1) / before; w.protocol.CrashOnly && q.Threshold == before/2+1 {
		renamed.Threshold = min(after, after/2+1)
	} else if q.Threshold == byzantine(before) {
		renamed.Threshold = byzantine(after)
	}
	return renamed
}

// renamedSettings follows the names into settings that list nodes, such as a leader schedule.
func renamedSettings(settings plan.Settings, rename func([]string) []string) plan.Settings {
	settings = maps.Clone(settings)
	for key, value := range settings {
		words := strings.Fields(strings.ReplaceAll(string(value), ",", " "))
		if renamed := rename(words); !slices.Equal(words, renamed) {
			settings[key] = plan.Setting(strings.Join(renamed, " "))
		}
	}
	return settings
}

// mendSettings resets a setting that no longer fits the cluster, such as too wide a fanout.
func (w *work) mendSettings(p *plan.Plan) {
	if p.Validate() != nil || w.Harness.Validate(p) == nil {
		return
	}
	settings := p.Settings
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		p.Settings = maps.Clone(settings)
		if delete(p.Settings, key); w.protocol.Complete(p) == nil {
			return
		}
	}
	p.Settings = settings
}
