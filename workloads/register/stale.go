package register

import (
	"slices"

	"github.com/faultline/faultline/checker/linear"
)

// byReturn lists the places of a subset that have an answer, in the order of those.
func byReturn(h linear.History[linear.Operation], subset []int) []int {
	answered := slices.DeleteFunc(slices.Clone(subset), func(place int) bool { return h[place].Return == linear.Never })
	slices.SortStableFunc(answered, func(a, b int) int { return h[a].Return - h[b].Return })
	return answered
}

// anchors follows the operations that have returned, for the last of them to begin.
type anchors struct {
	h       linear.History[linear.Operation]
	waiting []int
	// lastOther leaves another value than last does.
	last, lastOther, lastWrite int
}

func newAnchors(h linear.History[linear.Operation], subset []int) *anchors {
	return &anchors{h: h, waiting: byReturn(h, subset), last: linear.None, lastOther: linear.None, lastWrite: linear.None}
}

// advance takes in all that precede the operation at a place. Places must not decrease.
func (a *anchors) advance(to int) {
	for ; len(a.waiting) > 0 && a.h[a.waiting[0]].Return < a.h[to].Call; a.waiting = a.waiting[1:] {
		place := a.waiting[0]
		o := a.h[place].Op
		if refused(o) || impossible(o) {
			continue
		}
		if writes(o) {
			a.lastWrite = max(a.lastWrite, place)
		}
		if a.last != linear.None && leaves(a.h[a.last].Op) != leaves(o) {
			a.lastOther = max(a.lastOther, min(a.last, place))
		}
		a.last = max(a.last, place)
	}
}

// staleAnswer looks for the violations that need no search. The plainest is an answer whose
// value nothing could have written since another was seen. Failing that, it looks for more
// answers that each need an unknown write of a value than there are such writes.
func (s *repeated) staleAnswer() (suspects []int) {
	a := newAnchors(s.h, s.h.CalledBy(linear.Never))
	answers := map[int64][]unexplained{}
	for place, e := range s.h {
		value, observes := needs(e.Op)
		if !observes || e.Return == linear.Never {
			continue
		}
		a.advance(place)
		var g gap
		for _, anchor := range []int{a.lastWrite, a.lastOther, a.last} {
			g = gapBetween(s.h, anchor, place)
			if !s.writers.mayHold(value, g) {
				return linear.Subset([]int{anchor, place})
			}
		}
		if g.value == value {
			g = gapBetween(s.h, a.lastOther, place)
		}
		earlier := answers[value]
		if suspects != nil || g.value == value || len(earlier) > 0 && earlier[len(earlier)-1].to >= g.from {
			continue
		}
		available, needed := s.countUnknownWrites(value, g)
		if needed {
			answers[value] = append(earlier, unexplained{g, place})
			if len(answers[value]) > available {
				suspects = s.shortage(answers[value])
			}
		}
	}
	return suspects
}

// unexplained is an answer that only an unknown write in its gap explains.
type unexplained struct {
	gap
	place int
}

// countUnknownWrites counts the unknown writes of a value, if no answered one falls into the gap.
func (s *repeated) countUnknownWrites(value int64, g gap) (available int, needed bool) {
	for _, w := range s.writers.byValue[value] {
		if w.anyAnsweredIn(g) {
			return 0, false
		}
		available += len(w.unknownIn(g))
	}
	return available, true
}

// shortage lists the unexplained answers with every write that may bear on them.
func (s *repeated) shortage(answers []unexplained) []int {
	places := slices.Clone(s.writers.all.unknownIn(answers[len(answers)-1].gap))
	for _, a := range answers {
		places = slices.AppendSeq(append(places, a.anchor, a.place), s.writers.all.answeredIn(a.gap))
	}
	return linear.Subset(places)
}
