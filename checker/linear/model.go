package linear

import "math"

// never is the return of an operation with an unknown outcome. It is small enough to add.
const never = math.MaxInt / 4

// entry is one operation of a history. It precedes another if its ret is less
// than the other's call.
type entry[Op any] struct {
	// id is the caller's own name for the operation.
	id        int
	call, ret int
	op        Op
}

// history is the operations on one object, sorted by call. An order or a subset
// of a history is a list of places in it.
type history[Op any] []entry[Op]

func (h history[Op]) pick(places []int) history[Op] {
	picked := make(history[Op], len(places))
	for i, place := range places {
		picked[i] = h[place]
	}
	return picked
}

// model is the sequential specification of one object. An Op holds both a
// request and its result.
type model[State comparable, Op any] struct {
	init State
	// step must accept an unknown outcome in every state, so that running such an
	// operation last stands for never running it.
	step func(State, Op) (next State, legal bool)
	// study analyses a history with whatever is known of this kind of object.
	study func(history[Op]) study[Op]
}

// study saves the search from most of its work. Only project is trusted: an order
// counts once it replays, and suspects count once porcupine refutes them.
type study[Op any] interface {
	// guess proposes an order that may be a linearization, or else a subset that
	// may have none. Either may be nil.
	guess(*budget) (order, suspects []int)
	// project returns the part of a subset that stands on its own, perhaps with
	// operations weakened. If the history is linearizable, so is every projection.
	project(subset []int) history[Op]
	// plainlyInvalid is a quick and incomplete test of a projection.
	plainlyInvalid(history[Op]) bool
}

// replays reports whether the order is a linearization: it holds each operation
// with a known outcome, none twice, respects real time, and is legal in the model.
func (m model[State, Op]) replays(h history[Op], order []int) bool {
	placed := make([]bool, len(h))
	state, latestCall := m.init, -never
	for _, place := range order {
		e := &h[place]
		next, legal := m.step(state, e.op)
		if !legal || placed[place] || e.ret < latestCall {
			return false
		}
		state, latestCall, placed[place] = next, max(latestCall, e.call), true
	}
	for place := range h {
		if !placed[place] && h[place].ret != never {
			return false
		}
	}
	return true
}
