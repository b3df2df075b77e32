// Package sweep runs many jobs on several workers, and sums up their verdicts.
package sweep

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/search"
	"github.com/faultline/faultline/harness/internal/subprocess"
)

// Worker makes one run at a time.
type Worker interface {
	// DoBatch does the first of the jobs, and as many of the next as suits it.
	DoBatch(context.Context, []pipeline.Job) []Outcome
	Close() error
}

// Outcome is what became of a job.
type Outcome struct {
	Job pipeline.Job
	pipeline.Result
	// Err is what kept the job from its end, if anything did. The run then holds it as a finding.
	Err error
	// FirstTry is set by a worker that made the run a second time.
	FirstTry *finding.Run
	// States is how many the guided search of the job's source has reached.
	States int
}

// batch is one call of a worker.
type batch struct {
	worker   Worker
	offered  []numberedJob
	outcomes []Outcome
	took     time.Duration
}

// numberedJob is a job and its place in the sweep.
type numberedJob struct {
	job    pipeline.Job
	number int
}

// nextSize is how many jobs should fill the worker's next batch.
func (b *batch) nextSize() int {
	done := len(b.outcomes)
	wouldFit := done * int(subprocess.BatchTime) / int(b.took+1)
	return max(1, min(wouldFit, 2*done, subprocess.MaxBatch))
}

// Run hands the jobs to the workers and reports each outcome in the jobs' order,
// so that the output does not depend on how many workers there are. Once report
// returns false or the context ends, it abandons the runs under way. Each job's SkipSaving
// comes from skipSaving. That and report are called, and the jobs drawn, on the caller's goroutine.
// The guide, if not nil, steers each job and hears of each outcome.
func Run(ctx context.Context, workers []Worker, jobs iter.Seq[pipeline.Job], guide *search.Guide, skipSaving func() []string, report func(Outcome) bool) {
	ctx, abandon := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer abandon()
	next, stop := iter.Pull(jobs)
	defer stop()

	queue := backlog{next: next, guide: guide}
	done := make(chan *batch, len(workers))
	// idle holds the last batch of each worker that has no work.
	var idle []*batch
	for _, w := range workers {
		idle = append(idle, &batch{worker: w})
	}
	startIdle := func() {
		for ; len(idle) > 0; idle = idle[1:] {
			b := &batch{worker: idle[0].worker, offered: queue.take(idle[0].nextSize())}
			if len(b.offered) == 0 {
				return
			}
			keys := skipSaving()
			running.Go(func() {
				b.run(ctx, keys)
				done <- b
			})
		}
	}
	startIdle()
	unreported := map[int]*Outcome{}
	for reported := 0; reported < queue.drawn; {
		b := <-done
		for i := range b.outcomes {
			// The error of a run that was abandoned says nothing about it.
			if b.outcomes[i].Err == nil || ctx.Err() == nil {
				unreported[b.offered[i].number] = &b.outcomes[i]
			}
		}
		queue.putBack(b.offered[len(b.outcomes):])
		for ; unreported[reported] != nil; reported++ {
			outcome := unreported[reported]
			if guide != nil {
				outcome.States = guide.Add(outcome.Job, &outcome.Result)
			}
			if !report(*outcome) {
				return
			}
			delete(unreported, reported)
		}
		if ctx.Err() != nil {
			return
		}
		idle = append(idle, b)
		startIdle()
	}
}

func (b *batch) run(ctx context.Context, skipSaving []string) {
	jobs := make([]pipeline.Job, len(b.offered))
	for i := range jobs {
		jobs[i] = b.offered[i].job
		jobs[i].SkipSaving = skipSaving
	}
	began := time.Now()
	b.outcomes = b.worker.DoBatch(ctx, jobs)
	b.took = time.Since(began)
}

// backlog holds the jobs that no worker has.
type backlog struct {
	next  func() (pipeline.Job, bool)
	guide *search.Guide
	drawn int
	// waiting is in order of number.
	waiting []numberedJob
}

func (b *backlog) take(limit int) []numberedJob {
	for len(b.waiting) < limit && (b.guide == nil || b.guide.Ready()) {
		job, ok := b.next()
		if !ok {
			break
		}
		if b.guide != nil {
			job = b.guide.Steer(job)
		}
		b.waiting = append(b.waiting, numberedJob{job, b.drawn})
		b.drawn++
	}
	taken := b.waiting[:min(limit, len(b.waiting))]
	b.waiting = b.waiting[len(taken):]
	return taken
}

func (b *backlog) putBack(jobs []numberedJob) {
	b.waiting = slices.Concat(jobs, b.waiting)
	slices.SortFunc(b.waiting, func(x, y numberedJob) int { return cmp.Compare(x.number, y.number) })
}
