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
)

// Job is one run to make.
type Job struct {
	// Source is the place, in the sweep's list, of the scenario or plan.
	Source int
	Seed   uint64
	// Thorough asks for the costly checks, whatever the seed.
	Thorough bool
	// Plenty lists the causes of which enough runs are already on disk. Run fills it in.
	Plenty []string
}

// Worker makes one run at a time.
type Worker interface {
	// Take does the first of the jobs, and as many of the next as suits it.
	Take(context.Context, []Job) []Outcome
	Close() error
}

// Outcome is what became of a job. An error means that the worker has nothing to say about it.
type Outcome struct {
	Job Job
	Run finding.Run
	Err error
}

// A worker takes its jobs in turns, because waking two processes costs more than the shortest runs do.
const (
	turnTime    = 50 * time.Millisecond
	mostInATurn = 512
)

// turn is one call of a worker.
type turn struct {
	worker   Worker
	offered  []placed
	outcomes []Outcome
	took     time.Duration
}

// placed is a job and its place in the sweep.
type placed struct {
	job   Job
	place int
}

// nextSize is how many jobs should fill the worker's next turn.
func (t *turn) nextSize() int {
	done := len(t.outcomes)
	return max(1, min(done*int(turnTime)/int(t.took+1), 2*done, mostInATurn))
}

// Run hands the jobs to the workers and reports each outcome in the jobs' order,
// so that the output does not depend on how many workers there are. Once report
// returns false or the context ends, it abandons the runs under way.
// The jobs are drawn, and plenty and report are called, on the caller's goroutine.
func Run(ctx context.Context, workers []Worker, jobs iter.Seq[Job], plenty func() []string, report func(Outcome) bool) {
	ctx, abandon := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer abandon()
	next, stop := iter.Pull(jobs)
	defer stop()

	queue, done := backlog{next: next}, make(chan *turn, len(workers))
	start := func(w Worker, size int) {
		if t := (&turn{worker: w, offered: queue.take(size)}); len(t.offered) > 0 {
			causes := plenty()
			running.Go(func() { done <- t.play(ctx, causes) })
		}
	}
	for _, w := range workers {
		start(w, 1)
	}
	early := map[int]*Outcome{}
	for reported := 0; reported < queue.drawn; {
		t := <-done
		for i := range t.outcomes {
			// The error of a run that was abandoned says nothing about it.
			if t.outcomes[i].Err == nil || ctx.Err() == nil {
				early[t.offered[i].place] = &t.outcomes[i]
			}
		}
		queue.putBack(t.offered[len(t.outcomes):])
		for ; early[reported] != nil; reported++ {
			if !report(*early[reported]) {
				return
			}
			delete(early, reported)
		}
		if ctx.Err() != nil {
			return
		}
		start(t.worker, t.nextSize())
	}
}

func (t *turn) play(ctx context.Context, plenty []string) *turn {
	jobs := make([]Job, len(t.offered))
	for i := range jobs {
		jobs[i] = t.offered[i].job
		jobs[i].Plenty = plenty
	}
	began := time.Now()
	t.outcomes = t.worker.Take(ctx, jobs)
	t.took = time.Since(began)
	return t
}

// backlog holds the jobs that no worker has.
type backlog struct {
	next  func() (Job, bool)
	drawn int
	// waiting is in order of place.
	waiting []placed
}

func (b *backlog) take(most int) []placed {
	for len(b.waiting) < most {
		job, ok := b.next()
		if !ok {
			break
		}
		b.waiting = append(b.waiting, placed{job, b.drawn})
		b.drawn++
	}
	taken := b.waiting[:min(most, len(b.waiting))]
	b.waiting = b.waiting[len(taken):]
	return taken
}

func (b *backlog) putBack(jobs []placed) {
	b.waiting = slices.Concat(jobs, b.waiting)
	slices.SortFunc(b.waiting, func(x, y placed) int { return cmp.Compare(x.place, y.place) })
}
