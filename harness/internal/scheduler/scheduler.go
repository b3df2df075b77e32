// Package scheduler runs a campaign: it decides what runs in which runtime, keeps
// the workers busy until the time is up, and adds each run to the campaign's results.
package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/internal/workers"
	"github.com/faultline/faultline/harness/runtime"
)

// Options says what a campaign runs.
type Options struct {
	// Runtimes holds runtime.Sim, runtime.Docker or both, in that order.
	Runtimes []string
	Seeds    sweep.Seeds
	// Jobs is the number of simulated runs at once; zero is one a core.
	Jobs     int
	FailFast bool
	// Guided has the guided search steer the simulated swarms.
	Guided      bool
	Thorough    bool
	CheckBudget int
	// ShrinkBudget is the time for shrinking one run; zero shrinks nothing.
	ShrinkBudget time.Duration
}

// Observer shows a campaign as it goes. Several goroutines call it.
type Observer interface {
	workers.Progress
	// Unsaved hears of a violation that could not be added to the results, as on a full disk.
	Unsaved(*finding.Run)
	// Shrink shrinks a violation in view of the user. It returns the shrunk run, or nil if there is none.
	Shrink(context.Context, *finding.Run, saved.ShrinkOptions) *finding.Run
}

// Scheduler holds the work of a campaign.
type Scheduler struct {
	harness  *lifecycle.Harness
	options  Options
	observer Observer
	// queues has one entry for each runtime that has work.
	queues []*queue
}

// New finds bad scenarios and regressions before anything starts.
func New(h *lifecycle.Harness, catalog scenario.Catalog, options Options, observer Observer) (*Scheduler, error) {
	queues, err := newQueues(h, catalog, options)
	if err != nil {
		return nil, err
	}
	return &Scheduler{harness: h, options: options, observer: observer, queues: queues}, nil
}

// CheckEngine returns an error that is docker.ErrNoEngine if the campaign needs an engine and none answers.
func (s *Scheduler) CheckEngine(ctx context.Context) error {
	if !slices.Contains(s.options.Runtimes, runtime.Docker) {
		return nil
	}
	started, err := workers.InContainers(ctx, s.harness, pipeline.Config{}, 1, s.observer)
	return errors.Join(err, workers.Close(started))
}

// HasWork reports whether Run would start any run.
func (s *Scheduler) HasWork(log *campaign.ResultLog) bool {
	for _, q := range s.queues {
		for range q.remaining(s.options.Seeds, log) {
			return true
		}
	}
	return false
}

// Run makes the runs that the log lacks, with the runtimes side by side.
// It returns what kept the campaign from its end, if anything did.
func (s *Scheduler) Run(ctx context.Context, log *campaign.ResultLog) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	run := &campaignRun{Scheduler: s, log: log, stop: stop, shrunkRuns: map[failure.Group]int{}}
	errs := make([]error, len(s.queues))
	var running sync.WaitGroup
	for i, q := range s.queues {
		running.Go(func() { errs[i] = run.runQueue(ctx, q) })
	}
	running.Wait()
	return errors.Join(append(errs, context.Cause(ctx))...)
}
