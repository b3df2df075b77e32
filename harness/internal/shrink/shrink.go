// Package shrink makes a failing plan small. It tries one simpler plan after
// another, and keeps each that still fails in the same way.
package shrink

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Outcome is what the shrinker needs to know of one run.
type Outcome struct {
	// Cause is the run's, or empty unless it is a violation, and At is when that showed.
	Cause  string
	At     time.Duration
	Faults []record.Fault
}

// Judge sums a record up for the shrinker.
func Judge(h *lifecycle.Harness, rec *record.Record) (Outcome, error) {
	run, err := h.Judge(rec, lifecycle.CheckOptions{})
	if run.Verdict == finding.Error {
		return Outcome{}, errors.New(run.Findings[0].Checker + ": " + run.Findings[0].Summary)
	}
	if err != nil || run.Verdict != finding.Violation {
		return Outcome{}, err
	}
	return Outcome{Cause: run.Cause(), At: run.Findings[0].At, Faults: rec.Faults}, nil
}

// Trial runs the plan in a plan file, one at a time, and gives up when the
// context ends. A plan may hang or crash whatever runs it.
type Trial func(ctx context.Context, planFile string) (Outcome, error)

// Shrinker shrinks plans. Given the time to finish, its result does not depend on the number of Trials.
type Shrinker struct {
	Harness *lifecycle.Harness
	// Trials run at the same time.
	Trials []Trial
	// Progress, if not nil, hears of each smaller plan.
	Progress func(*plan.Plan)
}

// Result is the smallest plan found.
type Result struct {
	Plan *plan.Plan
	// Runs counts the plans that were run.
	Runs int
	// Finished says that every pass ran to its end within the time.
	Finished bool
	// Reruns is nil unless the plan was shrunk by rerunning.
	Reruns *finding.Reruns
}

// ErrNoFailure says that the plan did not fail in the simulator, under any timing that was tried.
var ErrNoFailure = errors.New("no simulated timing of the plan fails in that way")

// Shrink looks for a timing under which the valid plan fails with the cause, or
// with any if that is empty, and then shrinks it until the context ends.
func (shrinker *Shrinker) Shrink(ctx context.Context, p *plan.Plan, cause string) (Result, error) {
	s, err := shrinker.begin(ctx, p, cause)
	if err != nil {
		return Result{}, err
	}
	if err := s.reproduce(); err != nil {
		return Result{Runs: s.runs}, err
	}
	// Removing a choice shifts the timing of all that follows, so a plan that
	// passes under one timing may well fail under the next.
	for _, timings := range []int{1, 4} {
		s.timings = timings
		s.repeat(s.passes())
	}
	for _, more := range []int{16, 64} {
		s.timings = more
		if s.repeat(s.lastResorts()) {
			s.timings = 4
			s.repeat(s.passes())
		}
	}
	return Result{Plan: s.best, Runs: s.runs, Finished: ctx.Err() == nil}, nil
}

func (shrinker *Shrinker) begin(ctx context.Context, p *plan.Plan, cause string) (*shrinking, error) {
	proto, err := shrinker.Harness.Protocols.Find(p.Protocol)
	if err != nil {
		return nil, err
	}
	s := &shrinking{Shrinker: shrinker, ctx: ctx, protocol: proto, best: p, outcome: Outcome{Cause: cause}}
	s.passing = map[uint64]bool{}
	s.distance, err = s.distanceOf(p)
	return s, err
}

// shrinking is the state of one call of Shrink.
type shrinking struct {
	*Shrinker
	ctx      context.Context
	protocol *registry.Entry
	// distance is that of the first plan.
	distance distance

	best    *plan.Plan
	outcome Outcome
	// timings is how many a candidate gets.
	timings int
	// passesToReject is zero unless candidates are rerun. See the function.
	passesToReject int
	search
}

// passes lists first what makes every later run cheaper.
func (s *shrinking) passes() []func() {
	if !s.failsChecker(checker.Expectation) {
		return []func(){
			s.dropExpectations, s.pinFaults, s.endEarlier, s.dropFaults, s.dropOperations, s.dropClients, s.dropNodes,
			s.closeGaps, s.simplifyFaults, s.simplifyCluster, s.renumberWorkload, s.roundTimes,
		}
	}
	// An expectation is its author's claim about these very nodes and faults. Nearly
	// any change to them would make it false, and the run would fail for no good reason.
	passes := []func(){s.dropOperations, s.dropClients, s.renumberWorkload}
	if !slices.ContainsFunc(s.best.Faults, func(f plan.Fault) bool { return f.Expect == plan.ExpectHalt }) {
		passes = append(passes, s.dropFaults)
	}
	return passes
}

// failsChecker reports whether the failure that is being shrunk is one of that checker.
func (s *shrinking) failsChecker(c checker.Checker) bool {
	return strings.HasPrefix(s.outcome.Cause, c.Name+":")
}

// lastResorts are worth many timings only while the plan is too long to take in at a glance.
func (s *shrinking) lastResorts() []func() {
	const fewFaults, fewOperations = 3, 6
	return []func(){func() {
		if len(s.best.Faults) > fewFaults && !s.failsChecker(checker.Expectation) {
			s.dropFaults()
		}
		if Measure(s.best, s.Harness.Protocols).Operations > fewOperations {
			s.dropOperations()
		}
	}}
}

// repeat runs the passes until none finds anything, and reports whether any did.
func (s *shrinking) repeat(passes []func()) bool {
	first := s.best
	for before := (*plan.Plan)(nil); before != s.best && s.ctx.Err() == nil; {
		before = s.best
		for _, pass := range passes {
			pass()
		}
	}
	return s.best != first
}
