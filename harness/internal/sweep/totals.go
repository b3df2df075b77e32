package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/results"
)

// Totals sums up runs in bounded memory. The zero value is empty.
type Totals struct {
	// Rows has one entry for each scenario and runtime, in order of first appearance.
	Rows []*Row
	// Groups has one entry for each failure.Key of the controls and of the runs that did not pass.
	Groups []*Group
	// Known counts the runs by the entries of a --known file that they matched.
	Known results.KnownEntries
	// Searches has an entry for each source that is guided, by its label.
	Searches map[string]Search
	// WorstDir is the folder of the latest among the worst runs, so that a pass cannot hide a failure.
	WorstDir string

	worstSaved finding.Verdict
	// untolerated says that a run was inconclusive in a way that counts however rare it is.
	untolerated bool
}

// Row counts the runs of one scenario in one runtime.
type Row struct {
	Scenario, Protocol, Runtime string
	Runs                        int
	// Standings counts the runs as they count towards the exit code.
	Standings map[finding.Verdict]int
	// Stalled counts the runs in which no operation succeeded before the heal.
	Stalled int
	// Scripted is that of the runs' pipeline.Source, and exempts them from UsuallyStalls.
	Scripted bool
	// NotJudged holds, by name, the checkers that had nothing to judge in some runs.
	NotJudged map[string]NotJudged
	// Reached counts the runs that reached each rare point.
	Reached map[string]int
}

// Search is how far a guided search has come.
type Search struct {
	States int
	// Discarded counts the branches that showed nothing, and are in no row.
	Discarded int
}

// NotJudged counts the runs that a checker did not judge.
type NotJudged struct {
	Runs int
	// Reason is that of the first.
	Reason string
	// LeftOut says that --checkers did not name it.
	LeftOut bool
}

// Group is the runs of one failure.Key.
type Group struct {
	First finding.Run
	Runs  int
	// Seeds holds those of the first maxSeeds runs, but for branches, which no seed repeats.
	Seeds []uint64

	key string
}

// maxSeeds bounds Group.Seeds, and the run folders that a sweep keeps for one group.
const maxSeeds = 100

// Add counts a run.
func (t *Totals) Add(run *finding.Run, scripted bool) {
	t.rowOf(run, scripted).add(run)
	t.Known.AddRun(run)
	if run.Standing() == finding.Inconclusive {
		cause := failure.GroupOf(run).Cause
		t.untolerated = t.untolerated || run.Expect != "" || cause == failure.OverloadedStall || cause == failure.Outgrown
	}
	if run.Dir != "" && run.Standing().Severity() >= t.worstSaved.Severity() {
		t.WorstDir = run.Dir
		t.worstSaved = run.Standing()
	}
	if run.Verdict != finding.Pass || run.Expect != "" {
		t.groupOf(run).add(run)
	}
}

func (t *Totals) addProgress(source string, outcome *Outcome) {
	if t.Searches == nil {
		t.Searches = map[string]Search{}
	}
	s := t.Searches[source]
	s.States = outcome.States
	if outcome.Discarded {
		s.Discarded++
	}
	t.Searches[source] = s
}

func (t *Totals) rowOf(run *finding.Run, scripted bool) *Row {
	for _, row := range t.Rows {
		if row.Scenario == run.Scenario && row.Protocol == run.Protocol && row.Runtime == run.Runtime {
			return row
		}
	}
	row := &Row{
		Scenario: run.Scenario, Protocol: run.Protocol, Runtime: run.Runtime, Scripted: scripted,
		Standings: map[finding.Verdict]int{}, NotJudged: map[string]NotJudged{}, Reached: map[string]int{},
	}
	t.Rows = append(t.Rows, row)
	return row
}

func (r *Row) add(run *finding.Run) {
	r.Runs++
	r.Standings[run.Standing()]++
	if run.Stalled {
		r.Stalled++
	}
	for _, f := range run.Caveats() {
		before := r.NotJudged[f.Checker]
		r.NotJudged[f.Checker] = NotJudged{Runs: before.Runs + 1, Reason: cmp.Or(before.Reason, f.Summary), LeftOut: f.Cause == finding.LeftOut}
	}
	for _, point := range run.Reached {
		r.Reached[point]++
	}
}

func (t *Totals) groupOf(run *finding.Run) *Group {
	key := failure.Key(run)
	for _, group := range t.Groups {
		if group.key == key {
			return group
		}
	}
	group := &Group{First: *run, key: key}
	t.Groups = append(t.Groups, group)
	return group
}

func (g *Group) add(run *finding.Run) {
	g.Runs++
	if g.Runs <= maxSeeds && !run.Branch {
		g.Seeds = append(g.Seeds, run.Seed)
	}
}

// SkipSaving lists the keys of the groups that need no further run folder.
func (t *Totals) SkipSaving() (keys []string) {
	for _, group := range t.Groups {
		if group.Runs >= maxSeeds {
			keys = append(keys, group.key)
		}
	}
	return keys
}

// Runs counts all runs.
func (t *Totals) Runs() (runs int) {
	for _, row := range t.Rows {
		runs += row.Runs
	}
	return runs
}

// Count counts the runs of one standing.
func (t *Totals) Count(standing finding.Verdict) (runs int) {
	for _, row := range t.Rows {
		runs += row.Standings[standing]
	}
	return runs
}

// Verdict is that of the whole sweep.
func (t *Totals) Verdict() finding.Verdict {
	switch {
	case t.Count(finding.Violation) > 0:
		return finding.Violation
	case t.Count(finding.Error) > 0:
		return finding.Error
	case len(t.Rows) == 0, t.untolerated, t.oftenInconclusive(), slices.ContainsFunc(t.Rows, (*Row).UsuallyStalls):
		return finding.Inconclusive
	}
	return finding.Pass
}

// oftenInconclusive reports whether that is true of more than 1% of the runs of a protocol in a runtime.
func (t *Totals) oftenInconclusive() bool {
	type kind struct{ protocol, runtime string }
	runs := map[kind]int{}
	inconclusive := map[kind]int{}
	for _, row := range t.Rows {
		k := kind{row.Protocol, row.Runtime}
		runs[k] += row.Runs
		inconclusive[k] += row.Standings[finding.Inconclusive]
	}
	for k := range runs {
		if 100*inconclusive[k] > runs[k] {
			return true
		}
	}
	return false
}

// UsuallyStalls reports whether so few runs did any work under their faults that the row is inconclusive.
// That takes more than half of them, or all of a few, since a swarm stalls on some seeds by chance.
func (r *Row) UsuallyStalls() bool {
	const fewestForAll, fewestForHalf = 3, 5
	if r.Scripted || r.Runs < fewestForAll {
		return false
	}
	if r.Runs < fewestForHalf {
		return r.Stalled == r.Runs
	}
	return 2*r.Stalled > r.Runs
}

// DescribeStalls words the count of runs that stalled, and what follows from it.
func (r *Row) DescribeStalls() string {
	sentence := fmt.Sprintf("%s: in %d of %s no operation succeeded before the heal.", r.Scenario, r.Stalled, plural.Of(r.Runs, "run"))
	if r.UsuallyStalls() {
		sentence += " Too few operations ran under the faults, so this is inconclusive; try a longer duration or fewer faults."
	}
	return sentence
}
