package register

import "slices"

// state sums up the orders that a scan need not tell apart.
type state struct {
	value int
	// required holds the open operations that must still take effect, and usable the changes that
	// still can. A read is done as soon as its value is held. A write is no longer required once
	// another takes effect, since it may have come just before that one, unseen.
	required, usable slots
	// applied counts the unknown operations that have taken effect, by pool, and cost sums them up. States share it.
	applied []int32
	cost    int
	last    *move
	// idle says that nothing has seen the last change, which a write would therefore only undo.
	idle bool
	// dominated says that another state can do all that this one can.
	dominated bool
}

// move is a change that took effect at a time.
type move struct {
	place, at int
	earlier   *move
}

// effort is the care that a scan takes. A run that fails refutes the history only if it
// began at the start, with no bound on the width and the rule exact or optimistic.
type effort struct {
	// width is the number of states that are kept.
	width int
	rule  pruningRule
}

// pruningRule says how to treat states that have applied different unknown operations.
type pruningRule uint8

const (
	// greedy is cheapest, and applies one only for the answer at hand.
	greedy pruningRule = iota
	// cheapest keeps the state that has the least cost.
	cheapest
	// exact keeps each state unless another has applied no more of any pool.
	exact
	// optimistic merges states that are otherwise equal into one with the least of each count. It may accept too much, and never too little.
	optimistic
)

var quick = effort{8, greedy}

// A step of the budget pays for so many comparisons of states. Making a state costs about as much as
// some of them. Copies of counters are always charged, since they take memory.
const (
	workPerStep     = 256
	workPerState    = 24
	countersPerStep = 64
)

// explain replaces the states by those in which the operation, which returns now, has taken effect.
func (sc *scan) explain(answer int, e effort) {
	slot := sc.slot(answer)
	sc.seen = sc.seen[:0]
	sc.explained = sc.explained[:0]
	for _, s := range sc.states {
		s.idle = false
		if s.required.meets(slot) || s.usable.meets(slot) {
			sc.seen = append(sc.seen, s)
		}
		if !s.required.meets(slot) {
			s.usable = s.usable.without(slot)
			sc.explained, _ = sc.add(sc.explained, s, e.rule)
		}
	}
	for from := 0; from < len(sc.seen) && !sc.budget.Spent(); {
		level := sc.best(sc.seen, from, e.width)
		from = len(sc.seen)
		for _, i := range level {
			if !sc.seen[i].dominated && sc.charge(e) {
				sc.expand(sc.seen[i], answer, e.rule)
			}
		}
	}
	sc.charge(e)
	sc.states = sc.states[:0]
	for _, i := range sc.best(sc.explained, 0, e.width) {
		sc.states = append(sc.states, sc.explained[i])
	}
}

// charge pays for the work so far. A quick run pays only for each answer, since its width bounds the work.
func (sc *scan) charge(e effort) bool {
	steps := sc.work / workPerStep
	sc.work %= workPerStep
	return e == quick || sc.budget.Spend(steps)
}

// best returns the places of the most promising states from one on. It holds until the next call.
func (sc *scan) best(states []state, from, width int) []int {
	sc.level = sc.level[:0]
	for i := from; i < len(states); i++ {
		if !states[i].dominated {
			sc.level = append(sc.level, i)
		}
	}
	if len(sc.level) > width {
		slices.SortStableFunc(sc.level, func(a, b int) int { return states[a].penalty() - states[b].penalty() })
		sc.level = sc.level[:width]
	}
	return sc.level
}

func (s *state) penalty() int { return 4*s.cost + 3*s.required.count() - s.usable.count() }

// expand tries each change that could come next. Of equal operations it takes the one that
// returns first, and an answered one before an unknown one, since the others can do later all that it could.
func (sc *scan) expand(s state, answer int, rule pruningRule) {
	var tried slots
	for _, place := range sc.open {
		r := sc.requestOf[place]
		if !r.changes() || r.open.meets(tried) || !s.usable.meets(sc.slot(place)) {
			continue
		}
		tried = tried.with(r.open)
		if r.role == swapping && r.old == s.value || r.role == writing && !s.idle && (place == answer || sc.wanted(&s, r.value, rule)) {
			next := sc.apply(s, r)
			next.required = next.required.without(sc.slot(place))
			next.usable = next.usable.without(sc.slot(place))
			next.idle = next.idle && r.role == writing
			sc.reach(next, place, answer, rule)
		}
	}
	if rule == greedy {
		sc.applyUnknownGreedily(&s, answer)
		return
	}
	for _, r := range sc.values[s.value].unknownSwaps {
		sc.applyUnknown(&s, r, answer, rule)
	}
	if !s.idle {
		for _, r := range sc.unknownWrites {
			sc.applyUnknown(&s, r, answer, rule)
		}
	}
}

// applyUnknownGreedily tries only the unknown operations that would at once allow the answer.
func (sc *scan) applyUnknownGreedily(s *state, answer int) {
	target := sc.requestOf[answer]
	if target.role == writing {
		return
	}
	for _, r := range sc.values[s.value].unknownSwaps {
		if target.role == refusing || r.value == target.old {
			sc.applyUnknown(s, r, answer, greedy)
		}
	}
	write := sc.values[target.old].unknownWrite
	switch {
	case s.idle:
	case target.role == refusing:
		other := slices.IndexFunc(sc.unknownWrites, func(r *request) bool { return r != write && sc.available(s, r.unknown) })
		if other >= 0 {
			sc.applyUnknown(s, sc.unknownWrites[other], answer, greedy)
		}
	case write != nil:
		sc.applyUnknown(s, write, answer, greedy)
	}
}

// wanted reports whether anything could make use of the value. The rules that
// prove nothing look through fewer unknown compare-and-sets for such a use.
func (sc *scan) wanted(s *state, value int, rule pruningRule) bool {
	if sc.awaited(s, value) {
		return true
	}
	return rule != greedy && slices.ContainsFunc(sc.values[value].unknownSwaps, func(r *request) bool {
		return sc.available(s, r.unknown) && (rule != cheapest || sc.awaited(s, r.value))
	})
}

func (sc *scan) awaited(s *state, value int) bool {
	v := &sc.values[value]
	return s.required.meets(v.reads) || s.required.meets(v.swaps) || s.required.meets(sc.openRefusals)
}

func (sc *scan) available(s *state, from pool) bool {
	applied := int(s.applied[from.counter])
	return applied < len(from.places) && from.places[applied] < sc.called
}

// applyUnknown has an unknown operation take effect, if that can be of use.
func (sc *scan) applyUnknown(s *state, r *request, answer int, rule pruningRule) {
	sc.work++
	// Writing the value that is already held can still hide other writes.
	if r.value == s.value && !s.required.meets(sc.openWrites) {
		return
	}
	// The count for the value follows from the others, except where those have been merged.
	ofValue := sc.values[r.value].unknown
	if s.usable.meets(r.open) || !sc.available(s, r.unknown) || !sc.available(s, ofValue) || !sc.wanted(s, r.value, rule) {
		return
	}
	next := sc.apply(*s, r)
	next.applied = slices.Clone(s.applied)
	next.applied[r.unknown.counter]++
	next.applied[ofValue.counter]++
	next.cost += r.cost()
	sc.budget.Spend(len(s.applied) / countersPerStep)
	sc.reach(next, r.unknown.places[s.applied[r.unknown.counter]], answer, rule)
}

// cost is higher for a write, which can stand in for a compare-and-set.
func (r *request) cost() int {
	if r.role == writing {
		return 3
	}
	return 2
}

func (sc *scan) apply(s state, r *request) state {
	v := &sc.values[r.value]
	satisfied := v.reads.with(sc.openRefusals.without(v.refusals))
	s.value = r.value
	s.idle = !s.required.meets(satisfied)
	s.required = s.required.without(satisfied)
	if r.role == writing {
		s.required = s.required.without(sc.openWrites)
	}
	return s
}

// reach records the state that a move has led to. Moves after the answered operation's own can wait for a later answer.
func (sc *scan) reach(s state, moved, answer int, rule pruningRule) {
	slot := sc.slot(answer)
	states := &sc.explained
	if s.required.meets(slot) || s.usable.meets(slot) {
		states = &sc.seen
	}
	var added bool
	*states, added = sc.add(*states, s, rule)
	if added {
		(*states)[len(*states)-1].last = &move{place: moved, at: sc.h[answer].Return, earlier: s.last}
	}
}

// add appends the state unless another dominates it, and marks those that it dominates.
func (sc *scan) add(states []state, s state, rule pruningRule) (_ []state, added bool) {
	sc.work += workPerState + len(states)
	for i := range states {
		other := &states[i]
		if other.value != s.value || other.dominated {
			continue
		}
		noWorse := other.required.within(s.required) && s.usable.within(other.usable)
		noBetter := s.required.within(other.required) && other.usable.within(s.usable)
		switch {
		case noWorse && sc.appliedNoMore(other, &s, rule):
			return states, false
		case noBetter && sc.appliedNoMore(&s, other, rule):
			other.dominated = true
		case noWorse && noBetter && rule == optimistic:
			s.applied = slices.Clone(s.applied)
			for counter, count := range other.applied {
				s.applied[counter] = min(s.applied[counter], count)
			}
			s.idle = false
			other.dominated = true
			sc.merged = true
		}
	}
	return append(states, s), true
}

func (sc *scan) appliedNoMore(a, b *state, rule pruningRule) bool {
	if rule == greedy || rule == cheapest {
		return a.cost <= b.cost
	}
	sc.work += len(a.applied) / 8
	for counter, count := range a.applied {
		if count > b.applied[counter] {
			return false
		}
	}
	return true
}
