package shrink

import (
	"math"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/plan"
)

// shortestRun leaves a plan the time to do some work once its bug is fixed.
const shortestRun = plan.Duration(100 * time.Millisecond)

// roundDown keeps so many leading digits.
func roundDown(d plan.Duration, digits int) plan.Duration {
	limit := plan.Duration(math.Pow10(digits))
	unit := plan.Duration(1)
	for max(d, -d)/unit >= limit {
		unit *= 10
	}
	return d / unit * unit
}

// endEarlier brings the heal forward: to just past the violation, or by a share of the run.
func (s *shrinking) endEarlier() {
	for found := true; found; {
		d := s.best.Duration
		shown := plan.Duration(s.outcome.At)
		ends := []plan.Duration{shown + shown/8, d / 8, d / 2, d * 3 / 4}
		slices.Sort(ends)
		_, found = s.adoptFirst(len(ends), func(p *plan.Plan, i int) {
			end := max(shortestRun, roundDown(ends[i], 2))
			if end < d {
				planedit.EndAt(p, end)
			}
		})
	}
}

// closeGaps shortens the long stretches in which the plan starts and ends nothing.
func (s *shrinking) closeGaps() {
	type gap struct{ from, length plan.Duration }
	for found := true; found; {
		moments := []plan.Duration{0}
		s.retime(planedit.Copy(s.best), func(t plan.Duration) plan.Duration {
			moments = append(moments, min(t, s.best.Duration))
			return t
		})
		slices.Sort(moments)
		var gaps []gap
		for i := 1; i < len(moments); i++ {
			length := moments[i] - moments[i-1]
			if length > s.best.Duration/5 {
				gaps = append(gaps, gap{moments[i-1], length * 9 / 10}, gap{moments[i-1], length / 2})
			}
		}
		_, found = s.adoptFirst(len(gaps), func(p *plan.Plan, i int) {
			g := gaps[i]
			if p.Duration-g.length >= shortestRun {
				s.retime(p, func(t plan.Duration) plan.Duration { return min(t, max(g.from, t-g.length)) })
			}
		})
	}
}

// retime moves every moment of the plan. Move must keep their order.
func (s *shrinking) retime(p *plan.Plan, move func(plan.Duration) plan.Duration) {
	s.editCalls(p, func(c *call) { c.At = move(c.At) })
	for i := range p.Faults {
		f := &p.Faults[i]
		at := move(f.At)
		// A fault that waits for a point ends at no moment that the plan knows.
		if f.For != 0 && f.When == "" && f.Point == "" {
			f.For = max(1, move(f.At+f.For)-at)
		}
		f.At = at
		f.Deadline = move(f.Deadline)
	}
	p.Duration = move(p.Duration)
}

// roundTimes makes the times short to read, as far as the failure lets it.
func (s *shrinking) roundTimes() {
	for _, digits := range []int{6, 4, 3, 2} {
		round := func(d plan.Duration) plan.Duration { return roundDown(d, digits) }
		edits := []func(*plan.Plan){
			func(p *plan.Plan) { s.editCalls(p, func(c *call) { c.At = round(c.At) }) },
			func(p *plan.Plan) { p.Duration = round(p.Duration) },
		}
		for i := range s.best.Faults {
			edits = append(edits, func(p *plan.Plan) {
				f := &p.Faults[i]
				for _, d := range []*plan.Duration{&f.At, &f.Deadline, &f.For, &f.Every, &f.Delay, &f.Jitter, &f.Jump} {
					*d = round(*d)
				}
			})
		}
		s.try(edits...)
	}
}
