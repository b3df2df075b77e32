package shrink

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/plan"
)

// ErrNoFailingRerun says that the plan never failed again.
var ErrNoFailingRerun = errors.New("no rerun of the plan fails in that way")

// enoughReruns measure a share.
const enoughReruns = 20

// ShrinkByRerunning is Shrink for a system whose runs do not repeat. It spends up to a fifth of the budget on
// the share of the first plan, and up to a quarter on that of the last.
func (shrinker *Shrinker) ShrinkByRerunning(ctx context.Context, p *plan.Plan, cause string, budget time.Duration) (Result, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	s, err := shrinker.begin(ctx, p, cause)
	if err != nil {
		return Result{}, err
	}
	before, outcome := s.rerun(p, func(share finding.Share) bool {
		const mostWithoutFailure = 5 * enoughReruns
		if share.Failed == 0 {
			return share.Runs >= mostWithoutFailure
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

	// The reruns that chose the plan would flatter it, so these are new.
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
	file := newAttempt(*p, p.Timing, 0).file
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
		const mostErrors = 3
		hopeless := err != nil && share.Failed == 0 && share.Runs >= mostErrors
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

// firstByRerunning is first where one run proves little. A candidate must fail twice,
// or the search would drift towards plans that hardly ever do.
func (s *shrinking) firstByRerunning(candidates int, edit func(p *plan.Plan, candidate int)) (int, bool) {
	const failuresToAdopt = 2
	unchanged := newAttempt(*s.best, s.best.Timing, 0).file
	for candidate := 0; candidate < candidates && s.ctx.Err() == nil; candidate++ {
		p := planedit.Copy(s.best)
		edit(p, candidate)
		file := newAttempt(*p, p.Timing, candidate).file
		if bytes.Equal(file, unchanged) || s.passing[xxh3.Hash(file)] || !s.admits(p) {
			continue
		}
		share, outcome := s.rerun(p, func(share finding.Share) bool {
			return share.Failed >= failuresToAdopt || share.Runs-share.Failed >= s.passesToReject*(share.Failed+1)
		})
		if share.Failed >= failuresToAdopt {
			s.adopt(p, outcome)
			return candidate, true
		}
		s.passing[xxh3.Hash(file)] = true
	}
	return 0, false
}

// coarsePasses make the cuts that remove the most for each rerun, and make the later reruns shorter.
func (s *shrinking) coarsePasses() []func() {
	if s.trips(checker.Expectation) {
		return nil
	}
	return []func(){s.dropExpectations, s.endAfterFailure, s.keepNearestFaults, s.startSooner, s.dropFaults, s.endEarlier}
}

// endAfterFailure heals soon after the failure showed, or else soon after the last fault.
func (s *shrinking) endAfterFailure() {
	last := plan.Duration(s.outcome.At)
	if last == 0 || last > s.best.Duration {
		last = 0
		for _, did := range s.outcome.Faults {
			last = max(last, plan.Duration(did.End))
		}
	}
	end := max(shortestRun, roundDown(last+s.best.Duration/10, 2))
	if end < s.best.Duration*4/5 {
		s.try(func(p *plan.Plan) { planedit.EndAt(p, end) })
	}
}

// keepNearestFaults bets on the faults that were in force when the failure showed, or had just
// ended: it tries each of the nearest alone, and then the nearest few together.
func (s *shrinking) keepNearestFaults() {
	const mostAlone = 3
	distance := func(fault int) time.Duration {
		did := &s.outcome.Faults[fault]
		if len(did.Evidence) == 0 || did.Start > s.outcome.At {
			return math.MaxInt64
		}
		return max(0, s.outcome.At-did.End)
	}
	nearest := make([]int, len(s.best.Faults))
	for i := range nearest {
		nearest[i] = i
	}
	slices.SortStableFunc(nearest, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	choices := slices.Collect(slices.Chunk(nearest[:min(len(nearest), mostAlone)], 1))
	for count := 2; count < len(nearest); count *= 2 {
		choices = append(choices, slices.Sorted(slices.Values(nearest[:count])))
	}
	s.first(len(choices), func(p *plan.Plan, choice int) {
		p.Faults = nil
		for _, fault := range choices[choice] {
			p.Faults = append(p.Faults, s.best.Faults[fault])
		}
	})
}

// startSooner removes most of the time before the first fault. Unlike closeGaps, it leaves the clients' generators in place.
func (s *shrinking) startSooner() {
	if len(s.best.Faults) == 0 || slices.ContainsFunc(s.best.Clients, func(c plan.Client) bool { return len(c.Script) > 0 }) {
		return
	}
	idle := slices.MinFunc(s.best.Faults, func(a, b plan.Fault) int { return cmp.Compare(a.At, b.At) }).At
	if idle < s.best.Duration/4 {
		return
	}
	cuts := []plan.Duration{idle * 4 / 5, idle / 2}
	s.first(len(cuts), func(p *plan.Plan, i int) {
		cut := roundDown(cuts[i], 2)
		p.Duration -= cut
		for j := range p.Faults {
			p.Faults[j].At -= cut
			p.Faults[j].Deadline = max(0, p.Faults[j].Deadline-cut)
		}
	})
}
