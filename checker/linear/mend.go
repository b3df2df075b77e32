package linear

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/workloads"
)

// Bounds on the repair of one refusal.
const (
	widestReach = 16 // chains on either side
	repairSteps = 50_000
)

// mender repairs an order that respects real time. Where a refusal is illegal it
// has porcupine reorder the few chains around it. That cannot upset the rest: it
// stays before or after all of them, and resumes with a plain write.
type mender struct {
	*chains
	budget *budget
	// done is legal, and rest is the tail of the original order that follows it.
	done, rest  []int
	firstReturn []int
	// Spares are unknown writes that nobody saw. Each may explain refusals once.
	spareWrites []int
	spareSwaps  map[int64]int
}

// mend returns a legal order, or the refusal for which it found none.
func (c *chains) mend(order []int, b *budget) (mended []int, stuck int) {
	m := mender{
		chains: c, budget: b, done: make([]int, 0, len(order)), rest: order,
		firstReturn: c.h.firstReturns(order), spareSwaps: map[int64]int{},
	}
	for place, e := range slices.Backward(c.h) {
		switch {
		case !writes(e.op) || c.versions[place].certain:
		case e.op.Op.Kind == plan.Write:
			m.spareWrites = append(m.spareWrites, place)
		default:
			m.spareSwaps[e.op.Op.Old] = place
		}
	}
	for held := int64(0); len(m.rest) > 0; {
		if next, legal := m.step(held, m.rest[0]); legal {
			held, m.done, m.rest = next, append(m.done, m.rest[0]), m.rest[1:]
		} else if !m.repair() {
			return nil, m.rest[0]
		}
	}
	return m.done, none
}

// repair deals with the illegal operation at the head of rest. It spends a spare
// only as a last resort, since a later refusal may have no other explanation.
func (m *mender) repair() bool {
	for _, spares := range []bool{false, true} {
		for reach := 1; reach <= widestReach; reach *= 2 {
			if m.reorder(reach, spares) {
				return true
			}
		}
	}
	return false
}

func (m *mender) reorder(reach int, useSpares bool) (found bool) {
	from, to := len(m.done), 0
	for heads := 0; from > 0 && heads <= reach; {
		if from--; m.startsChain(m.done[from]) {
			heads++
		}
	}
	for heads := 0; to < len(m.rest); to++ {
		if m.startsChain(m.rest[to]) {
			if heads++; heads == reach {
				break
			}
		}
	}
	window := slices.Concat(m.done[from:], m.rest[:to])
	spareWrites := m.spareWrites
	if useSpares {
		window, spareWrites = m.withSpares(window, to, reach)
	}
	var order []int
	m.budget.lend(repairSteps, func(b *budget) { order, found = register(m.heldAt(from)).linearize(m.h.pick(window), b) })
	if found {
		m.done, m.rest, m.spareWrites = m.done[:from], m.rest[to:], spareWrites
		for _, i := range order {
			m.done = append(m.done, window[i])
		}
	}
	return found
}

// withSpares adds the spares that began in time: each compare-and-set from a
// value that is refused in the window, and up to so many plain writes.
func (m *mender) withSpares(window []int, to, plainWrites int) (wider, writesLeft []int) {
	deadline := m.firstReturn[len(m.firstReturn)-1-len(m.rest)+to]
	for _, place := range m.rest[:to] {
		swap, ok := m.spareSwaps[m.h[place].op.Op.Old]
		if ok && refused(m.h[place].op) && m.h[swap].call <= deadline && !slices.Contains(window, swap) {
			window = append(window, swap)
		}
	}
	left := m.spareWrites
	for ; plainWrites > 0 && len(left) > 0 && m.h[left[len(left)-1]].call <= deadline; plainWrites-- {
		window, left = append(window, left[len(left)-1]), left[:len(left)-1]
	}
	return window, left
}

func (m *mender) step(held int64, place int) (next int64, legal bool) {
	return workloads.StepRegister(held, m.h[place].op.Op, m.h[place].op.Result)
}

func (m *mender) startsChain(place int) bool { return m.h[place].op.Op.Kind == plan.Write }

// heldAt returns the value in the register after so many operations of done.
func (m *mender) heldAt(end int) (held int64) {
	start := end
	for start > 0 && (start == end || !m.startsChain(m.done[start])) {
		start--
	}
	for _, place := range m.done[start:end] {
		held, _ = m.step(held, place)
	}
	return held
}
