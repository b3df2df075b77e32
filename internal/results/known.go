package results

import (
	"cmp"
	"slices"

	"github.com/faultline/faultline/harness/finding"
)

// KnownEntry counts the runs in which one entry of a --known file set a finding aside.
type KnownEntry struct {
	Line string `json:"line"`
	Runs int    `json:"runs"`
	// The rest is of the first run by CompareMembers, and empty without any.
	Protocol string `json:"protocol,omitempty"`
	Checker  string `json:"checker,omitempty"`
	Cause    string `json:"cause,omitempty"`
	Summary  string `json:"summary,omitempty"`
	Example  Member `json:"example,omitzero"`
}

// KnownEntries is in order of Line.
type KnownEntries []KnownEntry

// NewKnownEntries returns entries that have matched nothing yet.
func NewKnownEntries(lines []string) (entries KnownEntries) {
	for _, line := range lines {
		entries.Add(KnownEntry{Line: line})
	}
	return entries
}

// AddRun counts the run once for each entry that it matched.
func (k *KnownEntries) AddRun(run *finding.Run) {
	for i, f := range run.Known {
		first := slices.IndexFunc(run.Known, func(other finding.Finding) bool { return other.Known == f.Known })
		if i == first {
			k.Add(KnownEntry{
				Line: f.Known, Runs: 1, Protocol: run.Protocol, Checker: f.Checker, Cause: f.Cause, Summary: f.Summary,
				Example: Member{Seed: run.Seed, Command: run.Command, Build: run.Build, Branch: run.Branch},
			})
		}
	}
}

// Add sums entries up, to the same result in any order.
func (k *KnownEntries) Add(entries ...KnownEntry) {
	for _, more := range entries {
		i, found := slices.BinarySearchFunc(*k, more.Line, func(e KnownEntry, line string) int { return cmp.Compare(e.Line, line) })
		if !found {
			*k = slices.Insert(*k, i, more)
			continue
		}
		e := &(*k)[i]
		runs := e.Runs + more.Runs
		if more.Runs > 0 && (e.Runs == 0 || CompareMembers(more.Example, e.Example) < 0) {
			*e = more
		}
		e.Runs = runs
	}
}

// CompareMembers orders runs by seed. It puts last those that only a folder repeats, and then those that nothing does.
func CompareMembers(a, b Member) int {
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Seed, b.Seed), cmp.Compare(a.Command, b.Command))
}

func (m Member) rank() int {
	switch {
	case m.Command == "":
		return 2
	case m.Branch:
		return 1
	}
	return 0
}
