// Package pipeline takes one job through its stages: plan, execute, judge and save.
package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/branch"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/plan"
)

// Config is what all jobs of a sweep have in common.
type Config struct {
	Sources []Source
	Runtime string
	// Out is where run folders go.
	Out string
	// SkipSavingPasses says that a run which passes keeps no folder, as its seed can make it again.
	SkipSavingPasses bool
	// Thorough gives every run the checks that otherwise only a sample gets.
	Thorough    bool
	CheckBudget int
	// Notes go into every run's.
	Notes []string
}

// Job is one run to make.
type Job struct {
	// Source is a place in the Config's list.
	Source int
	Seed   uint64
	// Plan, which WithPlan sets, runs in place of the plan of the seed.
	Plan *gobPlan
	// Origin, if not nil, is what the seed makes a branch of. The branch runs in place of the seed's own plan.
	Origin *branch.Origin
	// Pick, if not nil, says among which seeds the densest runs in place of Seed.
	Pick *branch.Pick
	// Observe asks for the Result's Observed, and CostOnly leaves the rest of that out.
	Observe, CostOnly bool
	// Thorough asks for the costly checks, whatever the seed.
	Thorough bool
	// SkipSaving holds the failure.Key of each group that has enough runs on disk.
	SkipSaving []string
}

// WithPlan returns a job that runs the plan. No seed gives that again, so its command replays the plan in its run folder.
func (j Job) WithPlan(p *plan.Plan) Job {
	j.Plan = &gobPlan{p}
	return j
}

// Result is what comes of a job.
type Result struct {
	Run finding.Run
	// DiskFull says that the run could not be saved for lack of room. Its findings hold the error.
	DiskFull bool
	Observed *Observed
	// Discarded says that the run is a branch in which no checker found a fault, but which is no pass,
	// since one of its faults met no work. It is no more than a poor guess of the search, and does not count.
	Discarded bool
}

// Unfinished returns a run, as yet without a verdict, for a job that gave no Result.
func (c *Config) Unfinished(h *lifecycle.Harness, job Job) finding.Run {
	job = c.resolve(h, job)
	run := finding.Run{Runtime: c.Runtime, Seed: job.Seed, Faults: map[string]int{}, Build: h.Build, Command: c.command(h, job, "")}
	source := &c.Sources[job.Source]
	switch {
	case job.Plan != nil:
		nameAfter(&run, job.Plan.value)
	case source.Plan != nil:
		nameAfter(&run, source.Plan.value)
		run.Timing = job.Seed
	default:
		run.Scenario = source.Scenario.value.Name
		run.Protocol = source.Scenario.value.Protocol
	}
	run.Branch = job.Origin != nil
	return run
}

func nameAfter(run *finding.Run, p *plan.Plan) {
	run.Scenario = p.Scenario
	run.Protocol = p.Protocol
	run.Seed = p.Seed
	run.Timing = p.Timing
}

// command repeats a job, whose run folder is dir. It is empty for a job that has a plan of its own and no folder.
func (c *Config) command(h *lifecycle.Harness, job Job, dir string) string {
	args := slices.Clone(c.Sources[job.Source].Args)
	if job.Plan != nil {
		if dir == "" {
			return ""
		}
		args = []string{"replay", filepath.Join(dir, folder.PlanFile)}
	}
	if c.CheckBudget > 0 {
		args = append(args, "--check-budget", strconv.Itoa(c.CheckBudget))
	}
	args = append(args, h.Judging.Args()...)
	args = append(args, "--runtime", c.Runtime)
	if job.Plan == nil {
		args = append(args, "--seed", strconv.FormatUint(job.Seed, 10))
	}
	return Environment(h.Protocols) + shell.Command(args...)
}

// Environment words, to go before a command, the variables on which the systems depend.
func Environment(systems registry.List) (words string) {
	var names []string
	for _, system := range systems {
		names = append(names, system.Variables()...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		value, set := os.LookupEnv(name)
		if set {
			words += name + "=" + shellescape.Quote(value) + " "
		}
	}
	return words
}
