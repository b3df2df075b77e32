package shrink

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/plan"
)

// ErrNoFailingRerun says that the plan never failed again.
var ErrNoFailingRerun = errors.New("no rerun of the plan fails in that way")

// enoughReruns is how many reruns measure a plan's failure rate.
const enoughReruns = 20

// ShrinkByRerunning is Shrink for a system whose runs do not repeat. It spends up to a fifth of the budget on measuring
// the failure rate of the first plan, and up to a quarter on that of the last.
func (shrinker *Shrinker) ShrinkByRerunning(ctx context.Context, p *plan.Plan, cause string, budget time.Duration) (Result, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	s, err := shrinker.begin(ctx, p, cause)
	if err != nil {
		return Result{}, err
	}
	before, outcome := s.rerun(p, func(share finding.Share) bool {
		const maxWithoutFailure = 5 * enoughReruns
		if share.Failed == 0 {
			return share.Runs >= maxWithoutFailure
		}
		return share.Runs >= enoughReruns || time.Since(began) > budget/5
	})
	if before.Failed == 0 {
		return Result{Runs: s.runs}, cmp.Or(s.firstError, ErrNoFailingRerun)
	}
	s.outcome = outcome
	s.passesToReject = passesToReject(before)

	reserve := min(budget/4, enoughReruns*time.Since(began)/time.Duration(before.Runs))
	searching, stop := context.WithDeadline(ctx, began.Add(budget-reserve))
	defer stop()
	s.ctx = searching
	s.repeat(s.coarsePasses())
	s.repeat(s.passes())
	finished := searching.Err() == nil

	// The reruns that chose the plan would overstate its failure rate, so these are new.
	s.ctx = ctx
	after, _ := s.rerun(s.best, func(share finding.Share) bool { return share.Runs >= enoughReruns })
	return Result{Plan: s.best, Runs: s.runs, Finished: finished, Reruns: &finding.Reruns{Before: before, After: after}}, nil
}

// passesToReject is how many passing reruns reject a candidate. One that fails as
// often as the first plan does gives that many in a row at most one time in four.
func passesToReject(first finding.Share) int {
	const most = 8
	// One more pass and one more failure keep a few reruns from looking certain.
	passing := float64(first.Runs-first.Failed+1) / float64(first.Runs+2)
	return min(most, int(math.Ceil(math.Log(0.25)/math.Log(passing))))
}

// rerun runs the plan on all workers until that is enough or the time is up. It also returns the last failure.
func (s *shrinking) rerun(p *plan.Plan, enough func(finding.Share) bool) (share finding.Share, failure Outcome) {
	var mutex sync.Mutex
	file := FileOf(p)
	// count reports whether to go on.
	count := func(a *attempt, err error) bool {
		mutex.Lock()
		defer mutex.Unlock()
		if s.ctx.Err() != nil && a.outcome.Cause == "" {
			return false
		}
		s.runs++
		share.Runs++
		s.firstError = cmp.Or(s.firstError, err)
		s.outcome.Cause = cmp.Or(s.outcome.Cause, a.outcome.Cause)
		if a.outcome.Cause != "" && a.outcome.Cause == s.outcome.Cause {
			share.Failed++
			failure = a.outcome
		}
		// Errors and nothing else mean that the plan cannot run here.
		const maxErrors = 3
		hopeless := err != nil && share.Failed == 0 && share.Runs >= maxErrors
		return !hopeless && !enough(share) && s.ctx.Err() == nil
	}
	var workers sync.WaitGroup
	for _, trial := range s.Trials {
		workers.Go(func() {
			for more := s.ctx.Err() == nil; more; {
				a := &attempt{file: file}
				more = count(a, s.run(trial, a))
			}
		})
	}
	workers.Wait()
	return share, failure
}

// firstByRerunning is adoptFirst where one run proves little. A candidate must fail twice,
// or the search would drift towards plans that hardly ever do.
func (s *shrinking) firstByRerunning(candidates int, edit func(p *plan.Plan, candidate int)) (int, bool) {
	const failuresToAdopt = 2
	unchanged := FileOf(s.best)
	for candidate := 0; candidate < candidates && s.ctx.Err() == nil; candidate++ {
		p := planedit.Copy(s.best)
		edit(p, candidate)
		file := FileOf(p)
		if file == unchanged || s.passing[xxh3.HashString(file)] || !s.admits(p) {
			continue
		}
		share, outcome := s.rerun(p, func(share finding.Share) bool {
			return share.Failed >= failuresToAdopt || share.Runs-share.Failed >= s.passesToReject*(share.Failed+1)
		})
		if share.Failed >= failuresToAdopt {
			s.adopt(p, outcome)
			return candidate, true
		}
		s.passing[xxh3.HashString(file)] = true
	}
	return 0, false
}
