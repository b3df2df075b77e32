package shrink

import (
	"context"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/plan"
)

// search is what a shrinking remembers of its trials.
type search struct {
	// passing holds the hashes of the plan files that did not fail in the right way.
	passing map[uint64]bool
	runs    int
	// trialTimeout bounds one trial, once the first failure has shown how long one takes.
	trialTimeout time.Duration
	// firstError is the first error of any trial.
	firstError error
}

// attempt is one candidate under one timing.
type attempt struct {
	// order counts the attempts of one tryInParallel, and candidate its candidates.
	order, candidate int
	plan             *plan.Plan
	file             string
	outcome          Outcome
	took             time.Duration
}

// tryInParallel tries the attempts on all workers, and adopts the earliest that fails in
// the right way. It returns that one, or nil.
func (s *shrinking) tryInParallel(next func() *attempt) (winner *attempt) {
	var (
		mutex   sync.Mutex
		workers sync.WaitGroup
		drawn   int
	)
	draw := func() *attempt {
		mutex.Lock()
		defer mutex.Unlock()
		for winner == nil && s.ctx.Err() == nil {
			a := next()
			if a == nil {
				break
			}
			if !s.passing[xxh3.HashString(a.file)] {
				drawn++
				a.order = drawn
				return a
			}
		}
		return nil
	}
	for _, trial := range s.Trials {
		workers.Go(func() {
			for a := draw(); a != nil; a = draw() {
				err := s.run(trial, a)
				mutex.Lock()
				s.runs++
				if s.firstError == nil && s.ctx.Err() == nil {
					s.firstError = err
				}
				cause := a.outcome.Cause
				if cause == "" || s.outcome.Cause != "" && cause != s.outcome.Cause {
					s.passing[xxh3.HashString(a.file)] = true
				} else if winner == nil || a.order < winner.order {
					winner = a
				}
				mutex.Unlock()
			}
		})
	}
	workers.Wait()
	if winner != nil {
		s.adopt(winner.plan, winner.outcome)
	}
	return winner
}

func (s *shrinking) adopt(p *plan.Plan, outcome Outcome) {
	s.best = p
	s.outcome = outcome
	if s.Progress != nil {
		s.Progress(p)
	}
}

func (s *shrinking) run(trial Trial, a *attempt) (err error) {
	ctx := s.ctx
	began := time.Now()
	if s.trialTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.trialTimeout)
		defer cancel()
	}
	a.outcome, err = trial(ctx, a.file)
	if err != nil {
		a.outcome = Outcome{}
	}
	a.took = time.Since(began)
	return err
}

func newAttempt(p plan.Plan, timing uint64, candidate int) *attempt {
	p.Timing = timing
	return &attempt{candidate: candidate, plan: &p, file: FileOf(&p)}
}

// FileOf returns the plan's file, as a Trial gets it.
func FileOf(p *plan.Plan) string {
	file, _ := plan.Marshal(p) // Every plan has a file.
	return string(file)
}

// reproduce finds the first timing under which the plan fails in the simulator.
func (s *shrinking) reproduce() error {
	// The last few sign as containers do, in case the failure needs real signatures.
	const timings, withRealCrypto = 500, 4
	p := *s.best
	tried := uint64(0)
	winner := s.tryInParallel(func() *attempt {
		tried++
		if tried > timings+withRealCrypto || s.firstError != nil {
			return nil
		}
		if tried > timings {
			p.Crypto = plan.RealCrypto
		}
		const wrap = 1 << 63 // A plan file holds signed numbers.
		return newAttempt(p, (p.Timing+(tried-1)%timings)%wrap, 0)
	})
	switch {
	case winner != nil:
		s.trialTimeout = 10*time.Second + 10*winner.took
		return nil
	case s.firstError != nil:
		return s.firstError
	}
	return ErrNoFailure
}

// adoptFirst adopts the first of so many candidates that still fails, and returns its
// number. Edit turns a copy of the best plan into a candidate; one that it leaves
// as it was, makes invalid or takes further from the fault model is passed over.
func (s *shrinking) adoptFirst(candidates int, edit func(p *plan.Plan, candidate int)) (int, bool) {
	if s.passesToReject > 0 {
		return s.firstByRerunning(candidates, edit)
	}
	unchanged := FileOf(s.best)
	var p *plan.Plan
	candidate := -1
	tried := s.timings
	winner := s.tryInParallel(func() *attempt {
		if tried < s.timings {
			// Low numbers, the same for every candidate, let a later round skip what this one has tried.
			tried++
			return newAttempt(*p, uint64(tried-2), candidate)
		}
		for candidate+1 < candidates && s.ctx.Err() == nil {
			candidate++
			p = planedit.Copy(s.best)
			edit(p, candidate)
			a := newAttempt(*p, p.Timing, candidate)
			if a.file != unchanged && s.admits(p) {
				tried = 1
				return a
			}
		}
		return nil
	})
	if winner == nil {
		return 0, false
	}
	return winner.candidate, true
}

// try adopts each of the edits, in turn, under which the plan still fails.
func (s *shrinking) try(edits ...func(*plan.Plan)) {
	for len(edits) > 0 {
		i, found := s.adoptFirst(len(edits), func(p *plan.Plan, i int) { edits[i](p) })
		if !found {
			return
		}
		edits = edits[i+1:]
	}
}

// removeChunks removes chunks of a list, as in delta debugging: all of them, halves, quarters and so on down to single ones.
func (s *shrinking) removeChunks(length func(*plan.Plan) int, remove func(p *plan.Plan, from, to int)) {
	// Where no large chunk can go, a list of thousands is not worth trying item by item just yet.
	const maxChunks = 64
	for size := length(s.best); size > 0 && length(s.best) <= maxChunks*size; size = min(size-1, (size+1)/2, length(s.best)) {
		for from := 0; ; {
			n := length(s.best)
			i, found := s.adoptFirst((n-from+size-1)/size, func(p *plan.Plan, i int) {
				remove(p, from+i*size, min(n, from+(i+1)*size))
			})
			from += i * size
			if !found {
				break
			}
		}
	}
}
