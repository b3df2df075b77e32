package register

import (
	"slices"

	"github.com/faultline/faultline/checker/linear"
)

// repeated is the analysis of a register whose values repeat, as in Jepsen's tests.
type repeated struct {
	h       linear.History[linear.Operation]
	writers *writerIndex
	show    func(int64) string
	kept    []bool
	notes   map[int64]*linear.Weakening
}

func analyseRepeated(h linear.History[linear.Operation], show func(int64) string) *repeated {
	return &repeated{h: h, writers: indexWriters(h), show: show, kept: make([]bool, len(h)), notes: map[int64]*linear.Weakening{}}
}

// attempt is a way to get past an answer at which a scan is stuck: go back so many answers, and take more care.
type attempt struct {
	back int
	effort
}

// attempts begin with more orders of the nearby operations, and go on to other
// choices of the unknown ones to apply. The last leaves nothing out.
var attempts = []attempt{
	{16, effort{32, cheapest}},
	{48, effort{128, cheapest}},
	{128, effort{512, cheapest}},
	{512, effort{128, exact}},
	{4096, effort{32, exact}},
	{linear.Never, effort{32, cheapest}},
	{linear.Never, effort{256, exact}},
	{linear.Never, effort{linear.Never, exact}},
}

func (s *repeated) Guess(b *linear.Budget) (order, suspects []int) {
	suspects = firstImpossible(s.h)
	if suspects == nil {
		suspects = s.staleAnswer()
	}
	if suspects != nil {
		return nil, suspects
	}
	sc := newScan(s.h, b)
	if sc == nil {
		return nil, nil
	}
	tried, furthest := 0, linear.None
	for !sc.run(len(sc.answers), quick) {
		stuck := sc.next
		if stuck > furthest+checkpointEvery {
			tried = 0
		}
		furthest = max(furthest, stuck)
		for passed := false; !passed; tried++ {
			if b.Spent() || tried == len(attempts) {
				return nil, nil
			}
			a := attempts[tried]
			sc.rewind(furthest - a.back)
			passed = sc.run(min(furthest+checkpointEvery, len(sc.answers)), a.effort)
			if sc.next > furthest {
				// This answer is explained, even if a later one is not.
				tried = linear.None
				furthest = sc.next
			} else if !b.Spent() {
				suspects = s.refutedStretch(sc, furthest, a.back, b)
			}
			if suspects != nil {
				return nil, suspects
			}
		}
	}
	return sc.order(), nil
}

// refutedStretch looks back from the answer at which a scan is stuck, for operations that have no order.
func (s *repeated) refutedStretch(sc *scan, stuck, back int, b *linear.Budget) []int {
	// A stretch about one value is cheap, so it can reach further.
	const stepsPerAnswer, further = 2000, 16
	answer := sc.answers[stuck]
	back = min(back, len(s.h))
	for _, subset := range [][]int{s.aboutValue(s.stretch(sc, stuck, further*back), answer), s.stretch(sc, stuck, back)} {
		var refuted bool
		b.Lend(stepsPerAnswer*back, func(part *linear.Budget) {
			refuted = scanRefutes(s.Project(subset), s.h[answer].Return, part)
		})
		if refuted {
			return subset
		}
	}
	return nil
}

// stretch lists the operations that bear on so many answers, up to the last.
func (s *repeated) stretch(sc *scan, last, back int) []int {
	if back >= len(s.h) {
		return s.h.CalledBy(linear.Never)
	}
	from := s.h[sc.answers[max(0, last-back)]].Return
	// Operations that are still open need the writes that they may yet see.
	to := from
	for _, place := range s.h.CalledBy(s.h[sc.answers[last]].Return) {
		if s.h[place].Return != linear.Never {
			to = max(to, s.h[place].Return)
		}
	}
	return slices.DeleteFunc(s.h.CalledBy(to), func(place int) bool { return s.h[place].Return < from })
}

// aboutValue narrows a subset to the operations on the value that an answer expects, and the answered
// plain writes. That leaves few orders to try however many clients there are, and is often enough.
func (s *repeated) aboutValue(subset []int, answer int) []int {
	value, _ := needs(s.h[answer].Op)
	return slices.DeleteFunc(slices.Clone(subset), func(place int) bool {
		e := &s.h[place]
		expected, observes := needs(e.Op)
		answered := e.Return != linear.Never
		return leaves(e.Op) != value && (!answered || observes && expected != value)
	})
}

// Refutes makes the analysis a linear.Refuter.
func (s *repeated) Refutes(h linear.History[linear.Operation], b *linear.Budget) bool {
	return firstImpossible(h) != nil || scanRefutes(h, linear.Never, b)
}

// scanRefutes is true only if no order explains the answers that came by the deadline.
func scanRefutes(h linear.History[linear.Operation], deadline int, b *linear.Budget) bool {
	sc := newScan(h, b)
	if sc == nil {
		return false
	}
	end := len(sc.answers)
	for end > 0 && h[sc.answers[end-1]].Return > deadline {
		end--
	}
	if sc.run(end, quick) {
		return false
	}
	for _, rule := range []pruningRule{optimistic, exact} {
		sc.rewind(0)
		if !sc.run(end, effort{linear.Never, rule}) {
			return !b.Spent()
		}
		if !sc.merged {
			break
		}
	}
	return false
}
