package linear

import "slices"

// Action is an operation, with its result, on an object whose state is a string.
// Actions must be comparable, and equal ones must do the same.
type Action interface {
	// Apply returns the state that the action leaves, or false if it cannot happen in this one.
	Apply(state string) (next string, legal bool)
	// Leaves returns a state that allows all that can follow the action, whatever
	// came before it, or false if there is no such state.
	Leaves() (state string, known bool)
	// ReadOnly reports whether the action changes no state.
	ReadOnly() bool
}

func actionModel(init string, show func(string) string) *model[string, Action] {
	return &model[string, Action]{
		init: init, show: show, observes: Action.ReadOnly,
		step:   func(state string, a Action) (string, bool) { return a.Apply(state) },
		leap:   func(_ string, a Action) (string, bool) { return a.Leaves() },
		alike:  func(a, b Action) bool { return a == b },
		weight: func(state string) int { return len(state) / bytesPerStep },
		study:  func(h history[Action]) study[Action] { return window(h) },
	}
}

// window cuts down the history of any object, by time alone.
type window history[Action]

func (window) guess(*budget) (order, suspects []int) { return nil, nil }

// project keeps the stretch of time that the subset spans, from an anchor that
// fixes the state. A linearization passes through the anchor and then through all
// that lies wholly inside. On the way it may meet changes that overlap either end,
// so those stay as ones that may or may not have happened.
func (w window) project(subset []int) (projection history[Action]) {
	if len(subset) == 0 {
		return nil
	}
	end, horizon := subset[len(subset)-1]+1, never
	if end < len(w) {
		horizon = w[end].call
	}
	anchor := w.anchor(subset[0], horizon)
	for place, e := range w[:end] {
		switch _, chosen := slices.BinarySearch(subset, place); {
		case place == anchor:
			e.taken = afterGap
		case anchor != none && e.ret < w[anchor].call, e.op.ReadOnly() && !chosen:
			continue
		case e.ret == never, e.ret < horizon && (anchor == none || e.call > w[anchor].ret):
		case e.op.ReadOnly():
			continue
		default:
			e.ret, e.taken = never, asUnanswered
		}
		projection = append(projection, e)
	}
	return projection
}

// anchor returns the last operation up to a place that fixes the state before the
// horizon, or none for the start of the history.
func (w window) anchor(place, horizon int) int {
	for ; place > 0; place-- {
		if _, known := w[place].op.Leaves(); known && w[place].ret < horizon {
			return place
		}
	}
	return none
}
