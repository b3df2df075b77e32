package campaign

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/internal/nightly"
	"github.com/faultline/faultline/workloads"
)

const mostMembers = 20

// Group is equal for the results of one group.
func (r Result) Group() string { return r.Protocol + " " + causeOf(r.Run) }

// causeOf is equal for the runs that one bug is likely to explain. A checker words one
// bug in many ways, by the step or the workload that met it, so mostly the checker is the cause.
func causeOf(run *finding.Run) string {
	f := root(run)
	switch {
	case missedControl(run):
		return fmt.Sprintf("control %s missed", run.Scenario)
	case f.Verdict == finding.Violation && f.Checker != checker.Crash.Name:
		return f.Checker
	}
	return f.Checker + ": " + f.Cause
}

// consequences are the checkers that see a bug only from afar.
var consequences = []string{checker.Agreement.Name, "accountability", linear.Name, checker.Expectation.Name, checker.Liveness.Name}

// root returns the finding nearest to the bug: a broken rule rather than the fork that it led to.
func root(run *finding.Run) finding.Finding {
	for _, f := range run.Findings {
		if f.Verdict == finding.Violation && !slices.Contains(consequences, f.Checker) {
			return f
		}
	}
	if len(run.Findings) == 0 {
		return finding.Finding{}
	}
	return run.Findings[0]
}

func missedControl(run *finding.Run) bool {
	return run.Expect != "" && run.Standing() == finding.Violation
}

// exampleOf has no folder yet; see offer.
func exampleOf(r Result) nightly.Example {
	e := nightly.Example{
		Member:   nightly.Member{Seed: r.Seed, Command: r.Command, Build: r.Build},
		Scenario: r.Name, Runtime: r.Runtime, TraceHash: r.TraceHash,
	}
	if missedControl(r.Run) {
		e.Summary = fmt.Sprintf("This control must trip the %s checker, and did not.", r.Expect)
	} else {
		e.Summary = root(r.Run).Summary
	}
	return e
}

// offer makes a counted run that has a folder the example of its group, if it is the best so far.
// The example's folders are the run's, as place renames them.
func (s *Summary) offer(r Result, place func(dir string) string) {
	group := s.group(r.Protocol, causeOf(r.Run), r.Standing())
	if group == nil || group.Runs == 0 {
		return
	}
	e := exampleOf(r)
	e.Dir = place(r.Dir)
	if r.Shrunk != "" {
		// The two folders may have moved together.
		shrunk := filepath.Join(filepath.Dir(r.Dir), filepath.Base(r.Shrunk))
		if size, err := measure(shrunk); err == nil {
			e.Shrunk, e.Size = place(shrunk), size.String()
			e.Weight = []int64{int64(size.Faults), int64(size.Operations), int64(size.Nodes), int64(size.Duration)}
		}
	}
	if compareExamples(&e, &group.Example) < 0 {
		group.Example = e
	}
}

func measure(dir string) (shrink.Size, error) {
	p, err := folder.LoadPlan(dir)
	if err == nil {
		err = workloads.Validate(p)
	}
	if err != nil {
		return shrink.Size{}, err
	}
	return shrink.Measure(p), nil
}

// compareExamples puts the smallest shrunk one first, and one without a folder last.
func compareExamples(a, b *nightly.Example) int {
	rank := func(e *nightly.Example) int { return slices.Index([]bool{e.Shrunk != "", e.Dir != "", true}, true) }
	return cmp.Or(cmp.Compare(rank(a), rank(b)), slices.Compare(a.Weight, b.Weight), compareMembers(a.Member, b.Member))
}

func compareMembers(a, b nightly.Member) int {
	return cmp.Or(cmp.Compare(a.Seed, b.Seed), cmp.Compare(a.Command, b.Command))
}

func (s *Summary) group(protocol, cause string, verdict finding.Verdict) *nightly.Group {
	for _, g := range s.Groups {
		if g.Protocol == protocol && g.Cause == cause && g.Verdict == verdict {
			return g
		}
	}
	return nil
}

func (s *Summary) addGroup(more *nightly.Group) {
	g := s.group(more.Protocol, more.Cause, more.Verdict)
	if g == nil {
		s.Groups = append(s.Groups, new(*more))
		return
	}
	// A group without runs shows the baseline's example.
	if more.Runs > 0 && (g.Runs == 0 || compareExamples(&more.Example, &g.Example) < 0) {
		g.Example = more.Example
	}
	g.Runs, g.Before = g.Runs+more.Runs, max(g.Before, more.Before)
	g.Symptoms = sum(g.Symptoms, more.Symptoms)
	g.Members = slices.SortedFunc(slices.Values(slices.Concat(g.Members, more.Members)), compareMembers)
	g.Members = g.Members[:min(len(g.Members), mostMembers)]
}

// Compare makes an earlier campaign the baseline, in place of any other.
func (s *Summary) Compare(name string, earlier *Summary) {
	s.Baseline = name
	s.Groups = slices.DeleteFunc(s.Groups, func(g *nightly.Group) bool { return g.Runs == 0 })
	for _, g := range s.Groups {
		g.Before = 0
	}
	for _, g := range earlier.Groups {
		if g.Runs > 0 {
			e := g.Example
			e.Dir, e.Shrunk, e.Size, e.Weight = "", "", "", nil
			s.addGroup(&nightly.Group{Protocol: g.Protocol, Cause: g.Cause, Verdict: g.Verdict, Before: g.Runs, Example: e, Members: []nightly.Member{}})
		}
	}
}

func (s *Summary) markGroups() {
	for _, g := range s.Groups {
		switch {
		case s.Baseline == "":
		case g.Runs == 0:
			g.Mark = nightly.NotSeenAgain
		case g.Before == 0:
			g.Mark = nightly.New
		default:
			g.Mark = nightly.Recurring
		}
	}
	slices.SortFunc(s.Groups, func(a, b *nightly.Group) int {
		return cmp.Or(min(b.Runs, 1)-min(a.Runs, 1), b.Verdict.Severity()-a.Verdict.Severity(), b.Runs-a.Runs,
			cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Cause, b.Cause))
	})
}
