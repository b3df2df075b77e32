package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/branch"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/states"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/reports"
)

const branchNote = "The guided search made this plan from another, so its file repeats the run, and its seed alone does not."

// Observed is what the guided search learns from a run.
type Observed struct {
	states.Profile
	// Plan is the one that ran, less the faults that had no effect. It is nil unless the run
	// is fit to branch from: the branches of a failure would mostly find that again.
	Plan *plan.Plan
}

// CanBranch reports whether the guided search may change the source's plans.
func (s *Source) CanBranch() bool { return s.Scenario != nil && s.Scenario.value.DrawsAllFaults() }

// IsGuidableSwarm reports whether it CanBranch, and the seed also picks the cluster and the kinds of fault.
func (s *Source) IsGuidableSwarm() bool { return s.CanBranch() && s.Scenario.value.Swarm }

// Choices returns what the guided search can pick the seeds of the source by. It CanBranch.
func (s *Source) Choices(h *lifecycle.Harness) branch.Choices {
	return branch.ChoicesOf(h, s.Scenario.value)
}

// Fingerprint changes with the plans that the source draws, whether its scenario or the system's code is the cause.
func (s *Source) Fingerprint(h *lifecycle.Harness) string {
	const sampled = 256
	hash := sha256.New()
	for seed := range uint64(sampled) {
		p, err := s.draw(h, seed)
		if err != nil {
			continue // The run of such a seed reports the error.
		}
		text, _ := plan.Marshal(p) // So does the run of a plan that has no text.
		hash.Write(text)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// resolve makes the choices that the guided search leaves to a worker, so that they do not hold the others up.
// A job whose Origin gives no plan runs its seed.
func (c *Config) resolve(h *lifecycle.Harness, job Job) Job {
	if job.Pick != nil {
		job.Seed = branch.DensestSeed(h, c.Sources[job.Source].Scenario.value, job.Seed, *job.Pick)
	}
	if job.Origin == nil {
		return job
	}
	p := branch.Make(h, c.Sources[job.Source].Scenario.value, job.Origin, job.Seed)
	if p == nil {
		job.Origin = nil
		return job
	}
	return job.WithPlan(p)
}

// SaveUnfinished gives a folder to a branch that left no record, since no seed repeats it. The folder has the plan and the report.
func (c *Config) SaveUnfinished(h *lifecycle.Harness, job Job, run *finding.Run) {
	if !run.Branch || !worthSaving(run, job) {
		return
	}
	job = c.resolve(h, job)
	dir, err := savePlan(c.Out, job.Plan.value)
	if err == nil {
		run.Dir = dir
		run.Command = c.command(h, job, dir)
		run.Notes = append(slices.Clip(c.Notes), branchNote)
		err = saveRunPage(run, reports.Input{Run: *run})
	}
	if err != nil {
		run.Dir = ""
		run.Fail(err)
	}
}

// isFirstKnown reports whether the run is the first branch in which this runner meets one of its known findings.
// Only a run folder can repeat that.
func (r *Runner) isFirstKnown(run *finding.Run) (first bool) {
	for _, f := range run.Known {
		if run.Branch && !slices.Contains(r.knownSaved, f.Known) {
			r.knownSaved = append(r.knownSaved, f.Known)
			first = true
		}
	}
	return first
}

// showsNothing reports whether the run broke no rule, and falls short of a pass only because a fault met no work.
func showsNothing(run *finding.Run) bool {
	return len(run.Findings) > 0 && !slices.ContainsFunc(run.Findings, func(f finding.Finding) bool {
		return f.Checker != checker.Activity.Name || !strings.HasPrefix(f.Cause, "idle ") && f.Cause != "no work under faults"
	})
}

func (r *Runner) observe(rec *record.Record, run *finding.Run, costOnly bool) (_ *Observed, err error) {
	if costOnly {
		return &Observed{Profile: states.Profile{Cost: states.Cost(rec)}}, nil
	}
	defer registry.RecoverHook(&err)
	system, err := r.harness.Protocols.Find(rec.Plan.Protocol)
	if err != nil {
		return nil, err
	}
	observed := &Observed{Profile: r.states.Read(rec, labeller(system, rec.Plan))}
	sound := len(run.Findings) == 0 || showsNothing(run)
	if !sound || len(run.Known) > 0 || run.Stalled {
		return observed, nil
	}
	observed.Plan = planedit.Copy(rec.Plan)
	observed.Plan.Faults = nil
	for i, f := range rec.Plan.Faults {
		if len(rec.Faults[i].Evidence) > 0 || !system.Nemesis().Droppable(&f) {
			observed.Plan.Faults = append(observed.Plan.Faults, f)
		}
	}
	return observed, nil
}

// labeller tells as much of a message as the system describes.
func labeller(system *registry.Entry, p *plan.Plan) states.Labeller {
	switch {
	case system.Messages != nil:
		return system.Label
	case system.Rounds != nil:
		roundOf := system.Rounds(p)
		return func(message []byte) (label runtime.Label) {
			label.Round, label.HasRound = roundOf(message)
			return label
		}
	}
	return func([]byte) runtime.Label { return runtime.Label{} }
}
