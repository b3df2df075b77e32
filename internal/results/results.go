// Package results holds the summary of a campaign, which the harness writes and reports draw.
package results

import (
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
)

// Campaign sums up any number of runs in bounded space. It is what campaign.json holds.
type Campaign struct {
	Format  int             `json:"format"`
	Verdict finding.Verdict `json:"verdict"`
	// Gaps says in sentences what the verdict lacks, such as a shard.
	Gaps  []string `json:"gaps"`
	Notes []string `json:"notes,omitempty"`
	Runs  int      `json:"runs"`
	// Digest is the same for two campaigns if they ran the same seeds to the same
	// verdicts and simulated traces, in whatever order and shards.
	Digest uint64  `json:"digest,string"`
	Shards []Shard `json:"shards"`
	// Baseline names the earlier campaign with which the groups are compared.
	Baseline string   `json:"baseline,omitempty"`
	Groups   []*Group `json:"groups"`
	Rows     []*Row   `json:"rows"`
	// Known holds the entries of a --known file, whether they matched or not.
	Known KnownEntries `json:"known,omitempty"`
	// Workloads counts the runs of each workload, and Faults those in which each kind took effect.
	Workloads map[string]Counts `json:"workloads"`
	Faults    map[string]Counts `json:"faults"`
	// Reached counts, by protocol, the runs that reached each rare state.
	Reached map[string]map[string]int `json:"reached"`
	// Searches has an entry for each guided scenario in each shard.
	Searches []Search `json:"searches,omitempty"`
}

// Search is the course of a guided search.
type Search struct {
	Scenario string `json:"scenario"`
	Shard    uint64 `json:"shard"`
	// Discarded counts the branches that broke no rule but in which a fault had no effect. They are in no other count.
	Discarded int `json:"discarded"`
	// Curve is in order of time. Its states include those of the corpus with which the search began.
	Curve []Reach `json:"curve"`
}

// Reach is how many states a search had reached at one time.
type Reach struct {
	Elapsed time.Duration `json:"elapsed_ns"`
	States  int           `json:"states"`
}

// Counts counts runs by their Standing.
type Counts map[finding.Verdict]int

// Runs is the sum of the counts.
func (c Counts) Runs() (runs int) {
	for _, n := range c {
		runs += n
	}
	return runs
}

// WhatCampaign is the Selection.What of a campaign.
const WhatCampaign = "campaign"

// Selection says which runs a campaign or a sweep makes. Its shards all have the same.
type Selection struct {
	// What tells the command and the scenarios apart.
	What    string `json:"what"`
	Build   string `json:"build"`
	Runtime string `json:"runtime"`
	Seed    uint64 `json:"seed"`
	// Seeds is zero where only the time budget ends them.
	Seeds uint64 `json:"seeds"`
	Of    uint64 `json:"of"`
	// CheckBudget is zero for the default.
	CheckBudget int `json:"check_budget,omitempty"`
	// Search is "guided", or empty where the seeds ran in order.
	Search string `json:"search,omitempty"`
	// Judging words what --checkers and --known left out.
	Judging string `json:"judging,omitempty"`
}

// Shard is the work of one process. An unsharded campaign is shard 0 of 1.
type Shard struct {
	Selection
	Index    uint64        `json:"index"`
	Began    time.Time     `json:"began"`
	Elapsed  time.Duration `json:"elapsed_ns"`
	Runs     int           `json:"runs"`
	Finished bool          `json:"finished"`
	// Error says what stopped it early, unless it was killed outright.
	Error string `json:"error,omitempty"`
}

// Role sets apart the runs that test the harness itself or an old bug.
type Role string

// The roles. An ordinary seed has none.
const (
	Control    Role = "control"
	Regression Role = "regression"
)

// Row counts the runs of one scenario in one runtime.
type Row struct {
	Scenario string `json:"scenario"`
	Protocol string `json:"protocol"`
	Runtime  string `json:"runtime"`
	Role     Role   `json:"role,omitempty"`
	Counts   Counts `json:"counts"`
	// Stalled counts the runs in which no operation succeeded before the heal.
	Stalled int `json:"stalled,omitempty"`
	// Scripted says that the runs are of a saved plan or of Twins scenarios, in which stalls are no sign of trouble.
	Scripted bool `json:"scripted,omitempty"`
	// NotJudged counts, by checker, the runs that gave it nothing to judge.
	NotJudged map[string]int `json:"not_judged,omitempty"`
	// Repeated counts the runs that were made again because the first try was inconclusive.
	Repeated int `json:"repeated,omitempty"`
}

// Title names the scenario with its role.
func (r *Row) Title() string { return strings.TrimSpace(string(r.Role) + " " + r.Scenario) }

// Mark compares a group with the baseline.
type Mark string

// The marks. Without a baseline a group has none.
const (
	New          Mark = "new"
	NewSymptom   Mark = "new symptom"
	Recurring    Mark = "recurring"
	NotSeenAgain Mark = "not seen again"
	NowKnown     Mark = "now known"
)

// Group is the runs of one protocol that did not pass for one cause.
type Group struct {
	Protocol string          `json:"protocol"`
	Cause    string          `json:"cause"`
	Verdict  finding.Verdict `json:"verdict"`
	Mark     Mark            `json:"mark,omitempty"`
	Runs     int             `json:"runs"`
	// Before is the number of runs in the baseline.
	Before  int     `json:"before,omitempty"`
	Example Example `json:"example"`
	// Symptoms counts the runs by their own Cause, which is finer than the group's, and by that of the finding nearest to the bug.
	Symptoms map[string]int `json:"symptoms,omitempty"`
	// SymptomsBefore lists in order those of the baseline.
	SymptomsBefore []string `json:"symptoms_before,omitempty"`
	// Members holds the first few runs by seed, but for branches of a guided search, which no seed repeats.
	Members []Member `json:"members"`
}

// IsNew reports whether the baseline had the group, but not with this symptom. It may then be that of another bug.
func (g *Group) IsNew(symptom string) bool {
	return len(g.SymptomsBefore) > 0 && !slices.Contains(g.SymptomsBefore, symptom)
}

// Member is one run of a group. Command repeats it on the commit Build.
type Member struct {
	Seed    uint64 `json:"seed"`
	Command string `json:"command"`
	Build   string `json:"build"`
	// Branch says that the command needs the run's folder.
	Branch bool `json:"branch,omitempty"`
}

// Example is the run that shows a group best. Its folders are relative to the campaign's.
type Example struct {
	Member
	Scenario  string `json:"scenario"`
	Runtime   string `json:"runtime"`
	Summary   string `json:"summary"`
	TraceHash string `json:"trace_hash"`
	Dir       string `json:"dir,omitempty"`
	// KnownLine is the entry of a --known file that would set its findings aside.
	KnownLine string `json:"known_line,omitempty"`
	// Shrunk is the folder of its shrunk run. Size words how large that is, and
	// Weight says so in numbers, the most telling first.
	Shrunk string  `json:"shrunk,omitempty"`
	Size   string  `json:"size,omitempty"`
	Weight []int64 `json:"weight,omitempty"`
}
