package campaign

import (
	"cmp"
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/internal/results"
)

const mostMembers = 20

func identityOf(g *results.Group) failure.Group {
	return failure.Group{Protocol: g.Protocol, Cause: g.Cause, Verdict: g.Verdict}
}

// groupOfOne takes a run that did not pass.
func groupOfOne(r Result) *results.Group {
	g := &results.Group{
		Protocol: r.Protocol, Cause: failure.GroupOf(r.Run).Cause, Verdict: r.Standing(), Runs: 1,
		Example: exampleOf(r), Symptoms: map[string]int{}, Members: []results.Member{},
	}
	for _, symptom := range failure.Symptoms(r.Run) {
		g.Symptoms[symptom] = 1
	}
	if !r.Branch {
		g.Members = append(g.Members, g.Example.Member)
	}
	return g
}

func (s *Summary) findGroup(identity failure.Group) *results.Group {
	for _, g := range s.Groups {
		if identityOf(g) == identity {
			return g
		}
	}
	return nil
}

func (s *Summary) addGroup(more *results.Group) {
	g := s.findGroup(identityOf(more))
	if g == nil {
		s.Groups = append(s.Groups, new(*more))
		return
	}
	// A group without runs shows the baseline's example.
	if more.Runs > 0 && (g.Runs == 0 || compareExamples(&more.Example, &g.Example) < 0) {
		g.Example = more.Example
	}
	g.Runs += more.Runs
	g.Before = max(g.Before, more.Before)
	g.Symptoms = sum(g.Symptoms, more.Symptoms)
	g.SymptomsBefore = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.SymptomsBefore, more.SymptomsBefore))))
	g.Members = slices.SortedFunc(slices.Values(slices.Concat(g.Members, more.Members)), results.CompareMembers)
	g.Members = g.Members[:min(len(g.Members), mostMembers)]
}

// Compare makes an earlier campaign the baseline, in place of any other.
func (s *Summary) Compare(name string, earlier *Summary) {
	s.Baseline = name
	for _, note := range earlier.corpusNotes {
		s.addNote(note)
	}
	s.Groups = slices.DeleteFunc(s.Groups, func(g *results.Group) bool { return g.Runs == 0 })
	for _, g := range s.Groups {
		g.Before = 0
		g.SymptomsBefore = nil
	}
	for _, g := range earlier.Groups {
		if g.Runs > 0 {
			// The example's folders are the earlier campaign's, so they are left out.
			old := g.Example
			e := results.Example{Member: old.Member, Scenario: old.Scenario, Runtime: old.Runtime, Summary: old.Summary, TraceHash: old.TraceHash}
			s.addGroup(&results.Group{
				Protocol: g.Protocol, Cause: g.Cause, Verdict: g.Verdict, Example: e, Members: []results.Member{},
				Before: g.Runs, SymptomsBefore: slices.Sorted(maps.Keys(g.Symptoms)),
			})
		}
	}
}

// isKnown reports whether runs that would have been in the group were set aside.
func (s *Summary) isKnown(g *results.Group) bool {
	return slices.ContainsFunc(s.Known, func(e results.KnownEntry) bool {
		f := finding.Finding{Checker: e.Checker, Cause: e.Cause, Verdict: finding.Violation}
		return e.Runs > 0 && failure.GroupOf(&finding.Run{Protocol: e.Protocol, Verdict: f.Verdict, Findings: []finding.Finding{f}}) == identityOf(g)
	})
}

func (s *Summary) markGroups() {
	for _, g := range s.Groups {
		switch {
		case s.Baseline == "":
		case g.Runs == 0 && s.isKnown(g):
			g.Mark = results.NowKnown
		case g.Runs == 0:
			g.Mark = results.NotSeenAgain
		case g.Before == 0:
			g.Mark = results.New
		case slices.ContainsFunc(slices.Collect(maps.Keys(g.Symptoms)), g.IsNew):
			g.Mark = results.NewSymptom
		default:
			g.Mark = results.Recurring
		}
	}
	slices.SortFunc(s.Groups, func(a, b *results.Group) int {
		return cmp.Or(
			cmp.Compare(min(b.Runs, 1), min(a.Runs, 1)), // Those not seen again come last.
			cmp.Compare(b.Verdict.Severity(), a.Verdict.Severity()),
			cmp.Compare(b.Runs, a.Runs),
			cmp.Compare(a.Protocol, b.Protocol),
			cmp.Compare(a.Cause, b.Cause),
		)
	})
}
