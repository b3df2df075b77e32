package saved

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/replay"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// Replayed is what came of feeding a record to this build.
type Replayed struct {
	Run finding.Run
	// Verdict gives the exit code. A replay that diverges is never a pass.
	Verdict finding.Verdict
	// Divergence is nil if every step gave the recorded outputs.
	Divergence *finding.Finding
	// Fresh is set if a simulation diverged. It is this build's own run of the plan, without the divergence as a finding.
	Fresh *finding.Run
}

// Replay checks a run folder against this build, and judges it again. A simulation that diverges gets a new folder in out.
func (s *Run) Replay(ctx context.Context, h *lifecycle.Harness, out string, checkBudget int) (*Replayed, error) {
	rec, divergence, err := s.rerun(ctx, h)
	if err != nil {
		return nil, err
	}
	run, err := h.Judge(rec, lifecycle.CheckOptions{Independent: true, Budget: checkBudget})
	if err != nil {
		return nil, err
	}
	run.Dir = s.Path
	run.Build = h.Build
	run.Command = h.Command("replay", s.Path)
	r := &Replayed{Run: run, Verdict: run.Standing()}
	if divergence == nil {
		return r, nil
	}
	r.Divergence = new(divergence.Finding(s.Plan))
	if rec == s.Record {
		r.dropFindings()
		return r, nil
	}
	r.addDivergence()
	r.Run.Command = h.Command("replay", filepath.Join(s.Path, folder.PlanFile))
	r.Run.Dir, err = pipeline.SaveRecord(out, rec.Runtime, rec)
	if err != nil {
		return r, fmt.Errorf("--out: %w", err)
	}
	return r, pipeline.SaveReport(h, rec, &r.Run)
}

// rerun returns the record to judge: a fresh one in the simulator, and
// for containers, whose timing cannot be made again, the saved one.
func (s *Run) rerun(ctx context.Context, h *lifecycle.Harness) (*record.Record, *replay.Divergence, error) {
	player, err := h.Player(s.Record)
	if err != nil {
		return nil, nil, err
	}
	if s.Record.Runtime != runtime.Sim {
		divergence, err := s.verifyJournals(ctx, player)
		return s.Record, divergence, err
	}
	fresh, err := pipeline.Simulate(ctx, h, s.Plan)
	if err != nil {
		return nil, nil, err
	}
	if err := h.CheckDeterminism(ctx, fresh); err != nil {
		return nil, nil, err
	}
	return fresh, player.Compare(fresh.Trace), nil
}

// dropFindings is for a record from which this build diverges, so that the record's findings say nothing
// about this build. The error of a checker that failed is kept.
func (r *Replayed) dropFindings() {
	r.Verdict = finding.Inconclusive
	var kept []finding.Finding
	for _, f := range r.Run.Findings {
		if f.Verdict == finding.Error {
			kept = append(kept, f)
			r.Verdict = finding.Error
		}
	}
	r.Run.Verdict = r.Verdict
	kept = append(kept, *r.Divergence)
	r.Run.Findings = kept
	r.Run.Passed = nil
	r.Run.Known = nil
	r.Run.NotJudged = nil
	r.Run.Expect = ""
}

func (r *Replayed) addDivergence() {
	r.Fresh = new(r.Run)
	r.Verdict = finding.Worse(r.Verdict, finding.Inconclusive)
	r.Run.Verdict = finding.Worse(r.Run.Verdict, finding.Inconclusive)
	r.Run.Findings = append(r.Run.Findings, *r.Divergence)
}
