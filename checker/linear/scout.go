package linear

import "slices"

// mostScouted keeps the scout's recursion well within a goroutine's stack.
const mostScouted = 500_000

// scout is a depth-first search that skips the moves which make porcupine's
// exponential. It never branches on a read, and spends an operation with an
// unknown outcome only where that makes a difference. It is not trusted.
type scout[State comparable, Op any] struct {
	*model[State, Op]
	h      history[Op]
	budget *budget
	order  []int
	// next and previous link the answered operations that are not yet in the order,
	// in a ring through the place len(h). mark is a hash of those that are.
	next, previous []int
	mark           uint64
	// spares holds the unused operations with an unknown outcome, in queues of
	// those that are alike. The first of a queue serves as well as any other.
	spares [][]int
	used   []bool
	spent  *spending
	// visited holds what had been spent on each way to a position.
	visited map[position[State]][]*spending
	stuck   int
}

type position[State comparable] struct {
	mark  uint64
	state State
}

// spending is a list of spares. It is current while the order holds them all.
type spending struct {
	spare   int
	earlier *spending
	current bool
}

// scout returns an order for a history that looks valid, and for one that looks
// invalid the moment that no order gets past.
func (m *model[State, Op]) scout(h history[Op], b *budget) (v verdict, order []int, stuck int) {
	if len(h) > mostScouted || !b.spend(len(h)) {
		return undecided, nil, 0
	}
	links, last := make([]int, 3*len(h)+2), len(h)
	s := scout[State, Op]{
		model: m, h: h, budget: b, next: links[:last+1], previous: links[last+1 : 2*last+2], order: links[2*last+2:][:0],
		used: make([]bool, len(h)), visited: map[position[State]][]*spending{},
	}
	for place := range h {
		if h[place].ret != never {
			s.next[last], s.previous[place], last = place, last, place
		} else if b.spend(len(s.spares) / 16) {
			s.addSpare(place)
		}
	}
	s.next[last], s.previous[len(h)] = len(h), last
	switch {
	case s.explore(m.init, nil):
		return valid, s.order, 0
	case b.spent():
		return undecided, nil, 0
	}
	return invalid, nil, s.stuck
}

func (s *scout[State, Op]) addSpare(place int) {
	queue := slices.IndexFunc(s.spares, func(q []int) bool { return s.alike(s.h[q[0]].op, s.h[place].op) })
	if queue < 0 {
		queue, s.spares = len(s.spares), append(s.spares, nil)
	}
	s.spares[queue] = append(s.spares[queue], place)
}

// explore completes the order. unspent is the state before the last move, if that spent a spare.
func (s *scout[State, Op]) explore(state State, unspent *State) bool {
	ring, deadline := len(s.h), never
	if s.next[ring] == ring {
		return true
	}
	for place := s.next[ring]; place != ring && s.h[place].call <= deadline; place = s.next[place] {
		e := &s.h[place]
		if deadline = min(deadline, e.ret); e.taken != afterGap && s.observes(e.op) && s.budget.spend(1) {
			if _, legal := s.step(state, e.op); legal {
				return s.place(place, state)
			}
		}
	}
	if s.stuck = max(s.stuck, deadline); !s.firstVisit(state) {
		return false
	}
	for place := s.next[ring]; place != ring && s.h[place].call <= deadline; place = s.next[place] {
		if next, worthwhile := s.try(state, place, unspent); worthwhile && s.place(place, next) {
			return true
		}
	}
	for queue, spares := range s.spares {
		if len(spares) == 0 || s.h[spares[0]].call > deadline {
			continue
		}
		if next, worthwhile := s.try(state, spares[0], unspent); worthwhile && next != state && s.spend(queue, state, next) {
			return true
		}
	}
	return false
}

// try refuses an illegal move, and one that would have done the same without the last spare.
func (s *scout[State, Op]) try(state State, place int, unspent *State) (next State, worthwhile bool) {
	if !s.budget.spend(1 + s.weigh(state)) {
		return state, false
	}
	next, worthwhile = s.advance(state, &s.h[place])
	if worthwhile && unspent != nil {
		anyway, legal := s.advance(*unspent, &s.h[place])
		worthwhile = !legal || anyway != next
	}
	return next, worthwhile
}

// firstVisit is false if the search has been here with a part of the spares now spent.
func (s *scout[State, Op]) firstVisit(state State) bool {
	here := position[State]{s.mark, state}
	visits := s.visited[here]
	if !s.budget.spend(stepsToStore+len(visits)/8+len(s.spares)/16) || slices.ContainsFunc(visits, s.covers) {
		return false
	}
	s.visited[here] = append(visits, s.spent)
	return true
}

func (s *scout[State, Op]) covers(earlier *spending) bool {
	for ; earlier != nil && !earlier.current; earlier = earlier.earlier {
		if !s.used[earlier.spare] {
			return false
		}
	}
	return true
}

func (s *scout[State, Op]) place(place int, next State) bool {
	hash := (uint64(place) + 1) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>31) * 0xbf58476d1ce4e5b9
	hash ^= hash >> 29
	before, after := s.previous[place], s.next[place]
	s.next[before], s.previous[after], s.mark, s.order = after, before, s.mark+hash, append(s.order, place)
	if s.explore(next, nil) {
		return true
	}
	s.next[before], s.previous[after], s.mark, s.order = place, place, s.mark-hash, s.order[:len(s.order)-1]
	return false
}

func (s *scout[State, Op]) spend(queue int, state, next State) bool {
	spares := s.spares[queue]
	spare := spares[0]
	s.spent = &spending{spare: spare, earlier: s.spent, current: true}
	s.spares[queue], s.used[spare], s.order = spares[1:], true, append(s.order, spare)
	if s.explore(next, &state) {
		return true
	}
	s.spent.current = false
	s.spent = s.spent.earlier
	s.spares[queue], s.used[spare], s.order = spares, false, s.order[:len(s.order)-1]
	return false
}
