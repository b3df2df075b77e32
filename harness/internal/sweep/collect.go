package sweep

import (
	"context"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/search"
)

// MaxErrorsInARow ends a sweep, since an engine that has died or a disk that is full would fail every seed that follows.
const MaxErrorsInARow = 3

// Sweep is the seeds of some sources, to be run and summed up.
type Sweep struct {
	Sources []pipeline.Source
	Seeds   Seeds
	Workers []Worker
	// Guide is nil for a blind search.
	Guide *search.Guide
	// Progress hears of each job that the Guide has steered.
	Progress func(source string, states int, discarded bool)
	// FailFast stops it at the first violation.
	FailFast bool
}

// Collect runs the sweep. It calls counted after it has added each run to the totals, and stops if that fails.
func (s *Sweep) Collect(ctx context.Context, counted func(*finding.Run, *Totals) error) (totals *Totals, err error) {
	totals = new(Totals)
	errorsInARow := 0
	Run(ctx, s.Workers, s.Seeds.Jobs(len(s.Sources)), s.Guide, totals.SkipSaving, func(outcome Outcome) bool {
		if outcome.Job.Observe {
			label := s.Sources[outcome.Job.Source].Label
			totals.addProgress(label, &outcome)
			s.Progress(label, outcome.States, outcome.Discarded)
		}
		if outcome.Discarded {
			return true
		}
		run := &outcome.Run
		totals.Add(run, s.Sources[outcome.Job.Source].Scripted())
		errorsInARow++
		if run.Verdict != finding.Error {
			errorsInARow = 0
		}
		err = counted(run, totals)
		failedFast := s.FailFast && run.Standing() == finding.Violation
		return err == nil && errorsInARow < MaxErrorsInARow && !failedFast
	})
	return totals, err
}
