package linear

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
