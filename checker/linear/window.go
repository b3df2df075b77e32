package linear

import "slices"

// CutByTime gives the model the analysis that suits any object: it cuts a counterexample
// down to a stretch of time. leaves is as Action.Leaves.
func (m *Model[State, Op]) CutByTime(leaves func(Op) (state State, known bool)) {
	m.StepAfterGap = func(_ State, op Op) (State, bool) { return leaves(op) }
	fixesState := func(op Op) bool {
		_, known := leaves(op)
		return known
	}
	m.Analyse = func(h History[Op]) Analysis[Op] {
		return window[Op]{h: h, readOnly: m.ReadOnly, fixesState: fixesState}
	}
}

type window[Op any] struct {
	h                    History[Op]
	readOnly, fixesState func(Op) bool
}

func (window[Op]) Guess(*Budget) (order, suspects []int) { return nil, nil }

// Project keeps the stretch of time that the subset spans, from an anchor that
// fixes the state. A linearization passes through the anchor and then through all
// that lies wholly inside. On the way it may meet changes that overlap either end,
// so those stay as ones that may or may not have happened.
func (w window[Op]) Project(subset []int) (projection History[Op]) {
	if len(subset) == 0 {
		return nil
	}
	end := subset[len(subset)-1] + 1
	horizon := Never
	if end < len(w.h) {
		horizon = w.h[end].Call
	}
	anchor := w.anchor(subset[0], horizon)
	for place, e := range w.h[:end] {
		_, chosen := slices.BinarySearch(subset, place)
		switch {
		case place == anchor:
			e.Weakened = AfterGap
		case anchor != None && e.Return < w.h[anchor].Call, w.readOnly(e.Op) && !chosen:
			continue
		case e.Return == Never, e.Return < horizon && (anchor == None || e.Call > w.h[anchor].Return):
		case w.readOnly(e.Op):
			continue
		default:
			e.Return = Never
			e.Weakened = asUnanswered
		}
		projection = append(projection, e)
	}
	return projection
}

// anchor returns the last operation up to a place that fixes the state before the
// horizon, or none for the start of the history.
func (w window[Op]) anchor(place, horizon int) int {
	for ; place > 0; place-- {
		if w.fixesState(w.h[place].Op) && w.h[place].Return < horizon {
			return place
		}
	}
	return None
}
