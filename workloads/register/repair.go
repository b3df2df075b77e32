package register

import (
	"slices"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/plan"
)

// Bounds on the repair of one refusal.
const (
	widestReach = 16 // chains on either side
	repairSteps = 50_000
)

// repairer repairs an order that respects real time. Where a refusal is illegal it
// has porcupine reorder the few chains around it. That cannot affect the rest: it
// stays before or after all of them, and resumes with a plain write.
type repairer struct {
	*chains
	budget *linear.Budget
	// done is legal, and rest is the tail of the original order that follows it.
	done, rest  []int
	firstReturn []int
	// These are unknown writes that nobody saw. Each may explain refusals once.
	unseenWrites []int
	unseenSwaps  map[int64]int
}

// repair returns a legal order, or the refusal for which it found none.
func (c *chains) repair(order []int, b *linear.Budget) (repaired []int, stuck int) {
	m := repairer{
		chains: c, budget: b, done: make([]int, 0, len(order)), rest: order,
		firstReturn: c.h.FirstReturns(order), unseenSwaps: map[int64]int{},
	}
	for place, e := range slices.Backward(c.h) {
		switch {
		case !writes(e.Op) || c.versions[place].certain:
		case e.Op.Op.Kind == plan.Write:
			m.unseenWrites = append(m.unseenWrites, place)
		default:
			m.unseenSwaps[e.Op.Op.Old] = place
		}
	}
	for held := int64(0); len(m.rest) > 0; {
		next, legal := m.step(held, m.rest[0])
		if legal {
			held = next
			m.done = append(m.done, m.rest[0])
			m.rest = m.rest[1:]
		} else if !m.repairNext() {
			return nil, m.rest[0]
		}
	}
	return m.done, linear.None
}

// repairNext deals with the illegal operation at the head of rest. It applies an unseen write
// only as a last resort, since a later refusal may have no other explanation.
func (m *repairer) repairNext() bool {
	for _, useUnseen := range []bool{false, true} {
		for reach := 1; reach <= widestReach; reach *= 2 {
			if m.reorder(reach, useUnseen) {
				return true
			}
		}
	}
	return false
}

func (m *repairer) reorder(reach int, useUnseen bool) (found bool) {
	from := len(m.done)
	to := 0
	for heads := 0; from > 0 && heads <= reach; {
		from--
		if m.startsChain(m.done[from]) {
			heads++
		}
	}
	for heads := 0; to < len(m.rest); to++ {
		if m.startsChain(m.rest[to]) {
			heads++
			if heads == reach {
				break
			}
		}
	}
	window := slices.Concat(m.done[from:], m.rest[:to])
	unseenWrites := m.unseenWrites
	if useUnseen {
		window, unseenWrites = m.withUnseen(window, to, reach)
	}
	var order []int
	m.budget.Lend(repairSteps, func(b *linear.Budget) { order, found = Model(m.heldAt(from)).Linearize(m.h.Pick(window), b) })
	if found {
		m.done = m.done[:from]
		m.rest = m.rest[to:]
		m.unseenWrites = unseenWrites
		for _, i := range order {
			m.done = append(m.done, window[i])
		}
	}
	return found
}

// withUnseen adds the unseen writes that began in time: each compare-and-set from a
// value that is refused in the window, and up to so many plain writes.
func (m *repairer) withUnseen(window []int, to, plainWrites int) (wider, writesLeft []int) {
	deadline := m.firstReturn[len(m.firstReturn)-1-len(m.rest)+to]
	for _, place := range m.rest[:to] {
		swap, ok := m.unseenSwaps[m.h[place].Op.Op.Old]
		if ok && refused(m.h[place].Op) && m.h[swap].Call <= deadline && !slices.Contains(window, swap) {
			window = append(window, swap)
		}
	}
	left := m.unseenWrites
	for ; plainWrites > 0 && len(left) > 0 && m.h[left[len(left)-1]].Call <= deadline; plainWrites-- {
		window = append(window, left[len(left)-1])
		left = left[:len(left)-1]
	}
	return window, left
}

func (m *repairer) step(held int64, place int) (next int64, legal bool) {
	return step(held, m.h[place].Op.Op, m.h[place].Op.Result)
}

func (m *repairer) startsChain(place int) bool { return m.h[place].Op.Op.Kind == plan.Write }

// heldAt returns the value in the register after so many operations of done.
func (m *repairer) heldAt(end int) (held int64) {
	start := end
	for start > 0 && (start == end || !m.startsChain(m.done[start])) {
		start--
	}
	for _, place := range m.done[start:end] {
		held, _ = m.step(held, place)
	}
	return held
}
