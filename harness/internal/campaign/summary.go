// Package campaign keeps the results of long sweeps: it groups failures, writes
// everything down as it comes, resumes after a kill, and merges shards.
package campaign

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/search"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/results"
)

// format is the version of the campaign folder that this build writes.
const format = 1

// Summary is a campaign's results, which runs and other summaries can be added to in any order.
type Summary struct {
	results.Campaign
	// Damage says what was wrong with the files that it was read from. The verdict can then never be a pass.
	Damage []string `json:"damage,omitempty"`
	// merged says that it stands for all shards, so that a missing one is a gap.
	merged bool
	// corpora are those of the folders that were merged, and corpusNotes says which could not be read.
	corpora     []search.Saved
	corpusNotes []string
}

func newSummary() *Summary {
	return &Summary{Campaign: results.Campaign{
		Format: format, Shards: []results.Shard{}, Groups: []*results.Group{}, Rows: []*results.Row{},
		Workloads: map[string]results.Counts{}, Faults: map[string]results.Counts{}, Reached: map[string]map[string]int{},
	}}
}

// Result is a run as a campaign counts it.
type Result struct {
	*finding.Run
	// Name is the scenario's, or the regression's.
	Name string
	Role results.Role
	// Scripted is that of its pipeline.Source. A Role implies it.
	Scripted bool
	// FirstTry is the inconclusive run that this one repeats, if any. Only the repeat counts.
	FirstTry *finding.Run
}

// ResultOf is the result of a run that is known only by its own scenario.
func ResultOf(run *finding.Run) Result {
	r := Result{Run: run, Name: run.Scenario}
	if run.Expect != "" {
		r.Role = results.Control
	}
	return r
}

// Add counts a run.
func (s *Summary) Add(r Result, protocols registry.List) {
	standing := r.Standing()
	one := results.Counts{standing: 1}
	s.Runs++
	s.Digest += digest(r)
	s.addRow(rowOf(r))
	s.Known.AddRun(r.Run)
	if r.Workload != "" {
		addUnder(s.Workloads, r.Workload, one)
	}
	for kind := range r.Faults {
		addUnder(s.Faults, kind, one)
	}
	if proto, err := protocols.Find(r.Protocol); err == nil {
		rare := map[string]int{}
		for _, point := range proto.Rare {
			rare[point] = 0
		}
		for _, point := range r.Reached {
			rare[point] = 1
		}
		addUnder(s.Reached, r.Protocol, rare)
	}
	if standing != finding.Pass {
		s.addGroup(groupOfOne(r))
	}
}

func rowOf(r Result) *results.Row {
	row := &results.Row{
		Scenario: r.Name, Protocol: r.Protocol, Runtime: r.Runtime, Role: r.Role, Scripted: r.Scripted,
		Counts: results.Counts{r.Standing(): 1}, NotJudged: map[string]int{},
	}
	if r.Stalled {
		row.Stalled = 1
	}
	if r.FirstTry != nil {
		row.Repeated = 1
	}
	for _, f := range r.Caveats() {
		row.NotJudged[f.Checker] = 1
	}
	return row
}

// digest leaves out the trace of a container run, which no seed repeats.
func digest(r Result) uint64 {
	trace := r.TraceHash
	if r.Runtime != runtime.Sim {
		trace = ""
	}
	return xxh3.HashString(fmt.Sprintln(r.Name, r.Workload, r.Runtime, r.Seed, r.Timing, r.Verdict, trace))
}

// merge adds another summary's runs.
func (s *Summary) merge(other *Summary) {
	s.Runs += other.Runs
	s.Digest += other.Digest
	s.Shards = append(s.Shards, other.Shards...)
	s.Searches = append(s.Searches, other.Searches...)
	s.Baseline = cmp.Or(s.Baseline, other.Baseline)
	for _, note := range other.Notes {
		s.addNote(note)
	}
	for _, sentence := range other.Damage {
		s.addDamage(sentence)
	}
	for _, row := range other.Rows {
		s.addRow(row)
	}
	for _, group := range other.Groups {
		s.addGroup(group)
	}
	s.Known.Add(other.Known...)
	addAll(s.Workloads, other.Workloads)
	addAll(s.Faults, other.Faults)
	addAll(s.Reached, other.Reached)
}

func (s *Summary) addNote(sentence string) { s.Notes = appendOnce(s.Notes, sentence) }

func (s *Summary) addDamage(sentence string) { s.Damage = appendOnce(s.Damage, sentence) }

func appendOnce(sentences []string, sentence string) []string {
	if slices.Contains(sentences, sentence) {
		return sentences
	}
	return append(sentences, sentence)
}

func (s *Summary) addRow(more *results.Row) {
	i, found := slices.BinarySearchFunc(s.Rows, more, compareRows)
	if !found {
		empty := &results.Row{Scenario: more.Scenario, Protocol: more.Protocol, Runtime: more.Runtime, Role: more.Role}
		s.Rows = slices.Insert(s.Rows, i, empty)
	}
	row := s.Rows[i]
	row.Counts = sum(row.Counts, more.Counts)
	row.NotJudged = sum(row.NotJudged, more.NotJudged)
	row.Scripted = row.Scripted || more.Scripted
	row.Stalled += more.Stalled
	row.Repeated += more.Repeated
}

// compareRows puts ordinary seeds first, and among them the simulator's.
func compareRows(a, b *results.Row) int {
	return cmp.Or(
		cmp.Compare(a.Role, b.Role),
		cmp.Compare(b.Runtime, a.Runtime),
		cmp.Compare(a.Scenario, b.Scenario),
		cmp.Compare(a.Protocol, b.Protocol),
	)
}

func sum[M ~map[K]int, K comparable](into, counts M) M {
	if into == nil {
		into = M{}
	}
	for key, n := range counts {
		into[key] += n
	}
	return into
}

func addUnder[M ~map[K]int, K comparable](into map[string]M, name string, counts M) {
	into[name] = sum(into[name], counts)
}

func addAll[M ~map[K]int, K comparable](into, from map[string]M) {
	for name, counts := range from {
		addUnder(into, name, counts)
	}
}
