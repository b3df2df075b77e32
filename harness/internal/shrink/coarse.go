package shrink

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/plan"
)

// coarsePasses make the cuts that remove the most for each rerun, and make the later reruns shorter.
func (s *shrinking) coarsePasses() []func() {
	if s.failsChecker(checker.Expectation) {
		return nil
	}
	return []func(){s.dropExpectations, s.endAfterFailure, s.keepNearestFaults, s.startSooner, s.dropFaults, s.endEarlier}
}

// endAfterFailure heals soon after the failure showed, or else soon after the last fault.
func (s *shrinking) endAfterFailure() {
	last := plan.Duration(s.outcome.At)
	if last == 0 || last > s.best.Duration {
		last = 0
		for _, actual := range s.outcome.Faults {
			last = max(last, plan.Duration(actual.End))
		}
	}
	end := max(shortestRun, roundDown(last+s.best.Duration/10, 2))
	if end < s.best.Duration*4/5 {
		s.try(func(p *plan.Plan) { planedit.EndAt(p, end) })
	}
}

// keepNearestFaults keeps only the faults that were in force when the failure showed, or had just
// ended. It tries each of the nearest alone, and then the nearest few together.
func (s *shrinking) keepNearestFaults() {
	const maxAlone = 3
	distance := func(fault int) time.Duration {
		actual := &s.outcome.Faults[fault]
		if len(actual.Evidence) == 0 || actual.Start > s.outcome.At {
			return math.MaxInt64
		}
		return max(0, s.outcome.At-actual.End)
	}
	nearest := make([]int, len(s.best.Faults))
	for i := range nearest {
		nearest[i] = i
	}
	slices.SortStableFunc(nearest, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	choices := slices.Collect(slices.Chunk(nearest[:min(len(nearest), maxAlone)], 1))
	for count := 2; count < len(nearest); count *= 2 {
		choices = append(choices, slices.Sorted(slices.Values(nearest[:count])))
	}
	s.adoptFirst(len(choices), func(p *plan.Plan, choice int) {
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
	s.adoptFirst(len(cuts), func(p *plan.Plan, i int) {
		cut := roundDown(cuts[i], 2)
		p.Duration -= cut
		for j := range p.Faults {
			p.Faults[j].At -= cut
			p.Faults[j].Deadline = max(0, p.Faults[j].Deadline-cut)
		}
	})
}
