// Package sweep runs many jobs on several workers, and sums up their verdicts.
package sweep

import (
	"context"
	"iter"
	"sync"

	"github.com/faultline/faultline/harness/finding"
)

// Job is one run to make.
type Job struct {
	// Source is the place, in the sweep's list, of the scenario or plan.
	Source int    `json:"source"`
	Seed   uint64 `json:"seed"`
	// Thorough asks for the costly checks, whatever the seed.
	Thorough bool `json:"thorough,omitempty"`
	// Plenty lists the causes of which enough runs are already on disk.
	Plenty []string `json:"plenty,omitempty"`
}

// Worker makes one run at a time. An error means that it has nothing to say about the job.
type Worker interface {
	Do(context.Context, Job) (finding.Run, error)
	Close() error
}

// Outcome is what became of a job.
type Outcome struct {
	Job Job
	Run finding.Run
	Err error
}

// Run hands the jobs to the workers and reports each outcome in the jobs' order,
// so that the output does not depend on how many workers there are. Once report
// returns false or the context ends, it abandons the runs under way.
// The jobs are drawn, and report is called, on the caller's goroutine.
func Run(ctx context.Context, workers []Worker, jobs iter.Seq[Job], report func(Outcome) bool) {
	type numbered struct {
		Outcome
		place  int
		worker Worker
	}
	ctx, abandon := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer abandon()
	next, stop := iter.Pull(jobs)
	defer stop()

	done := make(chan numbered, len(workers))
	started := 0
	start := func(w Worker) {
		if job, ok := next(); ok {
			n := numbered{Outcome: Outcome{Job: job}, place: started, worker: w}
			started++
			running.Go(func() {
				n.Run, n.Err = w.Do(ctx, job)
				done <- n
			})
		}
	}
	for _, w := range workers {
		start(w)
	}
	early := map[int]Outcome{}
	for reported := 0; reported < started; {
		n := <-done
		if n.Err != nil && ctx.Err() != nil {
			return
		}
		early[n.place] = n.Outcome
		for outcome, ok := early[reported]; ok; outcome, ok = early[reported] {
			delete(early, reported)
			if reported++; !report(outcome) {
				return
			}
		}
		if ctx.Err() == nil {
			start(n.worker)
		}
	}
}
