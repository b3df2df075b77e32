package campaign

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/internal/known"
	"github.com/faultline/faultline/internal/results"
)

// exampleOf has no folder yet; see offerExample.
func exampleOf(r Result) results.Example {
	e := results.Example{
		Member:   results.Member{Seed: r.Seed, Command: r.Command, Build: r.Build, Branch: r.Branch},
		Scenario: r.Name, Runtime: r.Runtime, TraceHash: r.TraceHash, KnownLine: known.LineFor(r.Run),
	}
	if failure.MissedControl(r.Run) {
		e.Summary = lifecycle.MissedControl(r.Expect)
	} else {
		e.Summary = failure.Root(r.Run).Summary
	}
	return e
}

// offerExample makes a counted run that has a folder the example of its group, if it is the best so far.
// The example's folders are the run's, as place renames them.
func (s *Summary) offerExample(r Result, place func(dir string) string) {
	group := s.findGroup(failure.GroupOf(r.Run))
	if group == nil || group.Runs == 0 {
		return
	}
	e := exampleOf(r)
	e.Dir = place(r.Dir)
	if r.Shrunk != "" {
		// The two folders may have moved together.
		shrunk := filepath.Join(filepath.Dir(r.Dir), filepath.Base(r.Shrunk))
		size, err := measure(shrunk)
		if err == nil {
			e.Shrunk = place(shrunk)
			e.Size = size.String()
			e.Weight = []int64{int64(size.Faults), int64(size.Operations), int64(size.Nodes), int64(size.Duration)}
		}
	}
	if compareExamples(&e, &group.Example) < 0 {
		group.Example = e
	}
}

func measure(dir string) (shrink.Size, error) {
	p, err := folder.LoadPlan(dir)
	if err != nil {
		return shrink.Size{}, err
	}
	return shrink.Measure(p, nil), nil
}

// compareExamples puts the smallest shrunk one first, and one without a folder last.
func compareExamples(a, b *results.Example) int {
	return cmp.Or(cmp.Compare(rank(a), rank(b)), slices.Compare(a.Weight, b.Weight), results.CompareMembers(a.Member, b.Member))
}

func rank(e *results.Example) int {
	switch {
	case e.Shrunk != "":
		return 0
	case e.Dir != "":
		return 1
	}
	return 2
}

// foldersOf points to the folders that a group's example has.
func foldersOf(g *results.Group) []*string {
	return slices.DeleteFunc([]*string{&g.Example.Dir, &g.Example.Shrunk}, func(dir *string) bool { return *dir == "" })
}
