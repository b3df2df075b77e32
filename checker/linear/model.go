package linear

import "math"

// never is the return of an operation with an unknown outcome. It is small enough to add.
const never = math.MaxInt / 4

// none stands for no place in a history.
const none = -1

// entry is one operation of a history. It precedes another if its ret is less
// than the other's call.
type entry[Op any] struct {
	// id is the caller's own name for the operation.
	id        int
	call, ret int
	op        Op
	taken     reading
}

func newEntry[Op any](id, call, ret int, unknown bool, op Op) entry[Op] {
	if unknown {
		ret = never
	}
	return entry[Op]{id: id, call: call, ret: ret, op: op}
}

// reading is the way in which a projection has weakened an operation.
type reading uint8

const (
	asItWas reading = iota
	asWrite
	filtered
	afterGap
	asUnanswered
)

// String is what a label adds to own up to it.
func (r reading) String() string {
	return [...]string{
		asWrite: " (taken as a write)", filtered: " (other elements left out)",
		afterGap: " (after operations that are left out)", asUnanswered: " (taken as unanswered)",
	}[r]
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

// calledBy returns the subset of operations that began by the deadline.
func (h history[Op]) calledBy(deadline int) (subset []int) {
	for place := 0; place < len(h) && h[place].call <= deadline; place++ {
		subset = append(subset, place)
	}
	return subset
}

// firstReturns gives the earliest return in each tail of an order, the empty one too.
func (h history[Op]) firstReturns(order []int) []int {
	first := make([]int, len(order)+1)
	first[len(order)] = never
	for i := len(order) - 1; i >= 0; i-- {
		first[i] = min(first[i+1], h[order[i]].ret)
	}
	return first
}

// inversion returns two operations that the order puts the wrong way round in real time, or nil.
func (h history[Op]) inversion(order []int) []int {
	latest := none
	for _, place := range order {
		if latest == none || h[place].call > h[latest].call {
			latest = place
		} else if h[place].ret < h[latest].call {
			return []int{latest, place}
		}
	}
	return nil
}

// model is the sequential specification of one object. An Op holds both a
// request and its result.
type model[State comparable, Op any] struct {
	init State
	step func(State, Op) (next State, legal bool)
	// leap is step for an operation taken as afterGap: any others may have run before it.
	leap func(State, Op) (next State, legal bool)
	// observes says that the operation changes no state. alike says that two
	// operations with an unknown outcome do the same.
	observes func(Op) bool
	alike    func(a, b Op) bool
	// weight, if not nil, is the memory that a state takes beside itself, in steps.
	weight func(State) int
	show   func(State) string
	// excerpt, if not nil, returns a small projection of the places where a hint goes wrong.
	excerpt func(h history[Op], hint []int) history[Op]
	// study analyses a history with whatever is known of this kind of object.
	study func(history[Op]) study[Op]
}

// advance accepts an unknown outcome in every state, so that running such an
// operation last stands for never running it.
func (m *model[State, Op]) advance(state State, e *entry[Op]) (next State, legal bool) {
	if e.taken == afterGap {
		return m.leap(state, e.op)
	}
	if next, legal = m.step(state, e.op); legal {
		return next, true
	}
	return state, e.ret == never
}

func (m *model[State, Op]) weigh(state State) int {
	if m.weight == nil {
		return 0
	}
	return m.weight(state)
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
}

// replays reports whether the order is a linearization: it holds each operation
// with a known outcome, none twice, respects real time, and is legal in the model.
func (m *model[State, Op]) replays(h history[Op], order []int) bool {
	placed := make([]bool, len(h))
	state := m.init
	for _, place := range order {
		next, legal := m.advance(state, &h[place])
		if !legal || placed[place] {
			return false
		}
		state, placed[place] = next, true
	}
	for place := range h {
		if !placed[place] && h[place].ret != never {
			return false
		}
	}
	return h.inversion(order) == nil
}
