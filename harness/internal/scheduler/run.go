package scheduler

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/search"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/internal/workers"
	"github.com/faultline/faultline/harness/runtime"
)

// campaignRun is a campaign under way.
type campaignRun struct {
	*Scheduler
	log *campaign.ResultLog
	// stop ends the work of every runtime.
	stop context.CancelCauseFunc

	mutex sync.Mutex
	// shrunkRuns counts the runs of each group that were shrunk, and shrinkTime is how long all that took.
	shrunkRuns map[failure.Group]int
	shrinkTime time.Duration
}

// runQueue returns what ended the work of this runtime alone, such as a dead engine.
func (c *campaignRun) runQueue(ctx context.Context, q *queue) (err error) {
	started, err := c.startWorkers(ctx, q)
	if err != nil {
		return err
	}
	guide := c.newGuide(q)
	corpusSavedAt := time.Now()
	// Errors count only once a later run has shown that the machine works, so that --resume repeats the others.
	var pending []campaign.Result
	sweep.Run(ctx, started, q.remaining(c.options.Seeds, c.log), guide, c.log.FullGroups, func(outcome sweep.Outcome) bool {
		r := q.resultOf(outcome)
		if outcome.DiskFull {
			c.stopUnsaved(r, errors.New(errorOf(r.Run)))
			return false
		}
		if outcome.Job.Observe {
			c.log.AddProgress(r.Name, outcome.States, outcome.Discarded)
		}
		if guide != nil && time.Since(corpusSavedAt) >= corpusInterval {
			corpusSavedAt = time.Now()
			c.saveCorpus(guide)
		}
		if outcome.Discarded {
			c.countAll(ctx, pending)
			pending = nil
			c.log.Skip(q.runtime)
			return ctx.Err() == nil
		}
		pending = append(pending, r)
		if r.Verdict != finding.Error {
			c.countAll(ctx, pending)
			pending = nil
		}
		if len(pending) == sweep.MaxErrorsInARow {
			err = fmt.Errorf("%d runs in a row failed (%s), the last with: %s", len(pending), q.runtime, errorOf(r.Run))
		}
		return err == nil && ctx.Err() == nil
	})
	if err == nil && ctx.Err() == nil {
		c.countAll(ctx, pending)
	}
	if guide != nil {
		c.saveCorpus(guide)
	}
	return errors.Join(err, workers.Close(started))
}

// corpusInterval is how much of the search a kill may lose.
const corpusInterval = time.Minute

// newGuide returns nil for a queue whose seeds run in order.
func (c *campaignRun) newGuide(q *queue) *search.Guide {
	if !c.options.Guided || q.runtime != runtime.Sim {
		return nil
	}
	guide := search.New(c.harness, q.sources(), (*pipeline.Source).IsGuidableSwarm)
	if guide != nil {
		c.log.Restore(guide)
	}
	return guide
}

func (c *campaignRun) saveCorpus(guide *search.Guide) {
	if err := c.log.SaveCorpus(guide); err != nil {
		c.stop(err)
	}
}

func (c *campaignRun) startWorkers(ctx context.Context, q *queue) ([]sweep.Worker, error) {
	config := pipeline.Config{
		Runtime: q.runtime, Sources: q.sources(), Out: c.log.RunsDir(), Notes: []string{c.log.RunNote()},
		SkipSavingPasses: q.runtime == runtime.Sim, Thorough: c.options.Thorough, CheckBudget: c.options.CheckBudget,
	}
	if q.runtime == runtime.Sim {
		besideContainers := len(c.queues) > 1
		return workers.InSimulator(c.harness, config, c.options.Jobs, besideContainers), nil
	}
	// A cluster needs about a core, and several in its bursts.
	const coresPerCluster = 8
	started, err := workers.InContainers(ctx, c.harness, config, max(1, goruntime.GOMAXPROCS(0)/coresPerCluster), c.observer)
	for i, worker := range started {
		started[i] = repeatingWorker{worker}
	}
	return started, err
}

// repeatingWorker makes an inconclusive run once more, since in containers a busy moment of the machine often explains it.
type repeatingWorker struct{ sweep.Worker }

func (w repeatingWorker) DoBatch(ctx context.Context, jobs []pipeline.Job) []sweep.Outcome {
	outcomes := w.Worker.DoBatch(ctx, jobs[:1])
	first := outcomes[0].Run
	if first.Standing() == finding.Inconclusive {
		outcomes = w.Worker.DoBatch(ctx, jobs[:1])
		outcomes[0].FirstTry = &first
	}
	return outcomes
}

// errorOf returns the text of the run's last error, which is the one that ended it.
func errorOf(run *finding.Run) (text string) {
	for _, f := range run.Findings {
		if f.Verdict == finding.Error {
			text = f.Summary
		}
	}
	return text
}

// stopUnsaved stops the campaign at a run that cannot be counted, without hiding a violation.
func (c *campaignRun) stopUnsaved(r campaign.Result, cause error) {
	if r.Standing() == finding.Violation {
		r.Dir = ""
		c.observer.Unsaved(r.Run)
	}
	c.stop(cause)
}

var errFailedFast = errors.New("--fail-fast met a violation")

func (c *campaignRun) countAll(ctx context.Context, runs []campaign.Result) {
	for _, r := range runs {
		if err := c.log.Add(r); err != nil {
			c.stopUnsaved(r, err)
			return
		}
		if err := c.followUp(ctx, r); err != nil {
			c.stop(err)
			return
		}
	}
}

// followUp does what is due once a run is counted. An error stops the campaign.
func (c *campaignRun) followUp(ctx context.Context, r campaign.Result) error {
	if err := c.shrink(ctx, r); err != nil {
		return err
	}
	if c.options.FailFast && r.Standing() == finding.Violation {
		return errFailedFast
	}
	c.observer.Status(fmt.Sprintf("%v: %d simulated runs, %d in containers",
		c.log.Elapsed().Round(time.Second), c.log.Done(runtime.Sim), c.log.Done(runtime.Docker)))
	return c.log.RefreshPages()
}
