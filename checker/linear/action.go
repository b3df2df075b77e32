package linear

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

func actionModel(init string, show func(string) string) *Model[string, Action] {
	m := &Model[string, Action]{
		Init:     init,
		Step:     func(state string, a Action) (string, bool) { return a.Apply(state) },
		ReadOnly: Action.ReadOnly,
		Same:     func(a, b Action) bool { return a == b },
		Weight:   func(state string) int { return len(state) / bytesPerStep },
		Show:     show,
	}
	m.CutByTime(Action.Leaves)
	return m
}
