package linear

import "slices"

// method is what settled a verdict.
type method uint8

const (
	byHint method = iota
	byStudy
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
func (m model[State, Op]) decide(h history[Op], hint []int, steps int) decision[Op] {
	if m.replays(h, hint) {
		return decision[Op]{verdict: valid, method: byHint}
	}
	s := m.study(h)
	order, suspects := s.guess(&budget{steps})
	if order != nil && m.replays(h, order) {
		return decision[Op]{verdict: valid, method: byStudy}
	}
	if suspects != nil {
		if example := s.project(m.shrink(s, suspects, steps)); m.search(example, &budget{steps}) == invalid {
			return decision[Op]{verdict: invalid, method: byStudy, example: example}
		}
	}
	d := decision[Op]{verdict: m.search(h, &budget{steps}), method: bySearch}
	if d.verdict == invalid {
		everything := make([]int, len(h))
		for i := range everything {
			everything[i] = i
		}
		if d.example = s.project(m.shrink(s, everything, steps)); m.search(d.example, &budget{steps}) != invalid {
			d.example = h
		}
	}
	return d
}

// shrink drops ever shorter runs from a subset for as long as its projection
// stays invalid and the budget lasts. Late operations go first, which leaves the
// earliest violation.
func (m model[State, Op]) shrink(s study[Op], subset []int, steps int) []int {
	b := &budget{steps}
	for run := (len(subset) + 1) / 2; run > 0; {
		before := len(subset)
		for end := before; end > 0 && b.spend(len(subset)); end -= run {
			rest := slices.Concat(subset[:max(0, end-run)], subset[end:])
			if h := s.project(rest); s.plainlyInvalid(h) || m.searchBriefly(h, b) == invalid {
				subset = rest
			}
		}
		if run > 1 || len(subset) == before {
			run /= 2
		}
	}
	return subset
}

// searchBriefly keeps one hard subset from using up the budget of all the others.
func (m model[State, Op]) searchBriefly(h history[Op], b *budget) (v verdict) {
	b.lend(b.left/16, func(part *budget) { v = m.search(h, part) })
	return v
}
