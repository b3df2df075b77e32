package linear

import "slices"

// longestPrunedHistory keeps the recursion well within a goroutine's stack.
const longestPrunedHistory = 500_000

// prunedSearch is a depth-first search that skips the moves which make porcupine's
// exponential. It never branches on a read, and applies an operation with an
// unknown outcome only where that makes a difference. It is not trusted.
type prunedSearch[State comparable, Op any] struct {
	*Model[State, Op]
	h      History[Op]
	budget *Budget
	order  []int
	// next and previous link the answered operations that are not yet in the order,
	// in a ring through the place len(h). placedHash is a hash of those that are.
	next, previous []int
	placedHash     uint64
	// unknowns holds the unused operations with an unknown outcome, in queues of
	// those that do the same. The first of a queue serves as well as any other.
	unknowns [][]int
	used     []bool
	applied  *appliedList
	// visited holds what had been applied on each way to a position.
	visited map[position[State]][]*appliedList
	stuck   int
}

type position[State comparable] struct {
	placedHash uint64
	state      State
}

// appliedList is a list of unknown operations. It is current while the order holds them all.
type appliedList struct {
	unknown int
	earlier *appliedList
	current bool
}

// prunedSearch returns an order for a history that looks valid, and for one that looks
// invalid the moment that no order gets past.
func (m *Model[State, Op]) prunedSearch(h History[Op], b *Budget) (v verdict, order []int, stuck int) {
	if len(h) > longestPrunedHistory || !b.Spend(len(h)) {
		return undecided, nil, 0
	}
	links := make([]int, 3*len(h)+2)
	last := len(h)
	s := prunedSearch[State, Op]{
		Model: m, h: h, budget: b, next: links[:last+1], previous: links[last+1 : 2*last+2], order: links[2*last+2:][:0],
		used: make([]bool, len(h)), visited: map[position[State]][]*appliedList{},
	}
	for place := range h {
		if h[place].Return != Never {
			s.link(last, place)
			last = place
		} else if b.Spend(len(s.unknowns) / 16) {
			s.addUnknown(place)
		}
	}
	s.link(last, len(h))
	switch {
	case s.explore(m.Init, nil):
		return valid, s.order, 0
	case b.Spent():
		return undecided, nil, 0
	}
	return invalid, nil, s.stuck
}

// Propose returns an order that the pruned search found, or nil. An Analysis may run it on a model that it has narrowed.
func (m *Model[State, Op]) Propose(h History[Op], b *Budget) []int {
	_, order, _ := m.prunedSearch(h, b)
	return order
}

func (s *prunedSearch[State, Op]) link(before, after int) {
	s.next[before] = after
	s.previous[after] = before
}

func (s *prunedSearch[State, Op]) addUnknown(place int) {
	queue := slices.IndexFunc(s.unknowns, func(q []int) bool { return s.Same(s.h[q[0]].Op, s.h[place].Op) })
	if queue < 0 {
		queue = len(s.unknowns)
		s.unknowns = append(s.unknowns, nil)
	}
	s.unknowns[queue] = append(s.unknowns[queue], place)
}

// explore completes the order. beforeUnknown is the state before the last move, if that applied an unknown operation.
func (s *prunedSearch[State, Op]) explore(state State, beforeUnknown *State) bool {
	ring := len(s.h)
	deadline := Never
	if s.next[ring] == ring {
		return true
	}
	for place := s.next[ring]; place != ring && s.h[place].Call <= deadline; place = s.next[place] {
		e := &s.h[place]
		deadline = min(deadline, e.Return)
		if e.Weakened != AfterGap && s.ReadOnly(e.Op) && s.budget.Spend(1) {
			_, legal := s.Step(state, e.Op)
			if legal {
				return s.place(place, state)
			}
		}
	}
	s.stuck = max(s.stuck, deadline)
	if !s.firstVisit(state) {
		return false
	}
	for place := s.next[ring]; place != ring && s.h[place].Call <= deadline; place = s.next[place] {
		next, worthwhile := s.try(state, place, beforeUnknown)
		if worthwhile && s.place(place, next) {
			return true
		}
	}
	for queue, unknowns := range s.unknowns {
		if len(unknowns) == 0 || s.h[unknowns[0]].Call > deadline {
			continue
		}
		next, worthwhile := s.try(state, unknowns[0], beforeUnknown)
		if worthwhile && next != state && s.applyUnknown(queue, state, next) {
			return true
		}
	}
	return false
}

// try refuses an illegal move, and one that would have done the same without the last unknown operation.
func (s *prunedSearch[State, Op]) try(state State, place int, beforeUnknown *State) (next State, worthwhile bool) {
	if !s.budget.Spend(1 + s.weigh(state)) {
		return state, false
	}
	next, worthwhile = s.advance(state, &s.h[place])
	if worthwhile && beforeUnknown != nil {
		anyway, legal := s.advance(*beforeUnknown, &s.h[place])
		worthwhile = !legal || anyway != next
	}
	return next, worthwhile
}

// firstVisit is false if the search has been here with a part of the unknown operations now applied.
func (s *prunedSearch[State, Op]) firstVisit(state State) bool {
	here := position[State]{s.placedHash, state}
	visits := s.visited[here]
	if !s.budget.Spend(stepsToStore+len(visits)/8+len(s.unknowns)/16) || slices.ContainsFunc(visits, s.covers) {
		return false
	}
	s.visited[here] = append(visits, s.applied)
	return true
}

func (s *prunedSearch[State, Op]) covers(earlier *appliedList) bool {
	for ; earlier != nil && !earlier.current; earlier = earlier.earlier {
		if !s.used[earlier.unknown] {
			return false
		}
	}
	return true
}

func (s *prunedSearch[State, Op]) place(place int, next State) bool {
	hash := (uint64(place) + 1) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>31) * 0xbf58476d1ce4e5b9
	hash ^= hash >> 29
	before, after := s.previous[place], s.next[place]
	s.link(before, after)
	s.placedHash += hash
	s.order = append(s.order, place)
	if s.explore(next, nil) {
		return true
	}
	s.link(before, place)
	s.link(place, after)
	s.placedHash -= hash
	s.order = s.order[:len(s.order)-1]
	return false
}

func (s *prunedSearch[State, Op]) applyUnknown(queue int, state, next State) bool {
	unknowns := s.unknowns[queue]
	unknown := unknowns[0]
	s.applied = &appliedList{unknown: unknown, earlier: s.applied, current: true}
	s.unknowns[queue] = unknowns[1:]
	s.used[unknown] = true
	s.order = append(s.order, unknown)
	if s.explore(next, &state) {
		return true
	}
	s.applied.current = false
	s.applied = s.applied.earlier
	s.unknowns[queue] = unknowns
	s.used[unknown] = false
	s.order = s.order[:len(s.order)-1]
	return false
}
