package linear

import "slices"

// method is what settled a verdict.
type method uint8

const (
	byHint method = iota
	byStudy
	byScout
	bySearch
	methods
)

type decision[Op any] struct {
	verdict verdict
	method  method
	// example is a projection of an invalid history that porcupine has refuted.
	example history[Op]
}

// decide judges one history. The hint is an order from the system under test: it
// can save time, and cannot change a verdict.
func (m *model[State, Op]) decide(h history[Op], hint []int, steps int) decision[Op] {
	if m.replays(h, hint) {
		return decision[Op]{verdict: valid, method: byHint}
	}
	if m.excerpt != nil {
		s := m.study(m.excerpt(h, hint))
		_, suspects := s.guess(&budget{steps})
		if example := m.counterexample(s, suspects, steps); example != nil {
			return decision[Op]{verdict: invalid, method: byStudy, example: example}
		}
	}
	s := m.study(h)
	order, suspects := s.guess(&budget{steps})
	if order != nil && m.replays(h, order) {
		return decision[Op]{verdict: valid, method: byStudy}
	}
	if example := m.counterexample(s, suspects, steps); example != nil {
		return decision[Op]{verdict: invalid, method: byStudy, example: example}
	}
	switch v, order, stuck := m.scout(h, &budget{steps}); {
	case v == valid && m.replays(h, order):
		return decision[Op]{verdict: valid, method: byScout}
	case v == invalid:
		for _, deadline := range []int{stuck, never} {
			if example := m.counterexample(s, h.calledBy(deadline), steps); example != nil {
				return decision[Op]{verdict: invalid, method: byScout, example: example}
			}
		}
	}
	return decision[Op]{verdict: m.search(h, &budget{steps}), method: bySearch, example: h}
}

// counterexample returns a small projection of the suspects that porcupine refutes, or nil.
func (m *model[State, Op]) counterexample(s study[Op], suspects []int, steps int) history[Op] {
	if suspects == nil {
		return nil
	}
	if example := m.shrink(s, suspects, steps); m.search(example, &budget{steps}) == invalid {
		return example
	}
	return nil
}

// shrink drops ever shorter runs from a subset for as long as its projection
// stays invalid and the budget lasts, and returns that projection. Late
// operations go first, which leaves the earliest violation.
func (m *model[State, Op]) shrink(s study[Op], subset []int, steps int) history[Op] {
	b, current := &budget{steps}, s.project(subset)
	same := func(a, b entry[Op]) bool { return a.id == b.id && a.taken == b.taken }
	for run := (len(subset) + 1) / 2; run > 0; {
		before := len(subset)
		for end := before; end > 0 && b.spend(len(subset)); end -= run {
			rest := slices.Concat(subset[:max(0, end-run)], subset[end:])
			if h := s.project(rest); slices.EqualFunc(h, current, same) || m.plainlyInvalid(h, b) {
				subset, current = rest, h
			}
		}
		if run > 1 || len(subset) == before {
			run /= 2
		}
	}
	return current
}

// plainlyInvalid looks only briefly: a subset that is hard to refute would use up
// the budget of all the others, and make a poor counterexample.
func (m *model[State, Op]) plainlyInvalid(h history[Op], b *budget) (refuted bool) {
	const stepsPerOperation = 100
	b.lend(stepsPerOperation*len(h), func(part *budget) {
		v, _, _ := m.scout(h, part)
		refuted = v == invalid
	})
	return refuted
}
