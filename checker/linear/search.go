package linear

import (
	"hash/maphash"

	"github.com/anishathalye/porcupine"
)

type verdict uint8

const (
	undecided verdict = iota
	valid
	invalid
)

// budget counts the steps that searches may still take. A step stands for some
// 64 bytes of porcupine's memory as well, so one number bounds both.
type budget struct{ left int }

// What a search is charged. For each legal move porcupine stores the set of
// operations placed so far, at one bit each.
const (
	stepsToLoad       = 4
	stepsToStore      = 2
	bytesPerStep      = 64
	operationsPerStep = bytesPerStep * 8
)

func (b *budget) spend(steps int) bool {
	b.left -= steps
	return !b.spent()
}

func (b *budget) spent() bool { return b.left < 0 }

// lend runs work on a part of the budget, and charges what it used.
func (b *budget) lend(steps int, work func(*budget)) {
	part := budget{min(steps, b.left)}
	b.left -= part.left
	work(&part)
	b.left += max(0, part.left)
}

// search asks porcupine whether the history is linearizable.
func (m *model[State, Op]) search(h history[Op], b *budget) verdict {
	if !b.spend(stepsToLoad * len(h)) {
		return undecided
	}
	switch {
	case porcupine.CheckOperations(m.metered(len(h), b), h.operations()):
		return valid
	case b.spent():
		return undecided
	}
	return invalid
}

// linearize asks porcupine for a linearization of a short history that is not empty.
func (m *model[State, Op]) linearize(h history[Op], b *budget) (order []int, found bool) {
	if !b.spend(stepsToLoad * len(h)) {
		return nil, false
	}
	result, info := porcupine.CheckOperationsVerbose(m.metered(len(h), b), h.operations(), 0)
	if result != porcupine.Ok {
		return nil, false
	}
	return info.PartialLinearizations()[0][0], true
}

// metered is the model as porcupine takes it. porcupine can be stopped only by
// the wall clock, so once the budget is spent every move is refused, and the
// search unwinds with an "illegal" that means nothing.
func (m *model[State, Op]) metered(operations int, b *budget) porcupine.Model {
	seed := maphash.MakeSeed() // It picks buckets, and has no say in the path of the search.
	return porcupine.Model{
		Init: func() any { return m.init },
		Hash: func(state any) uint64 { return maphash.Comparable(seed, state.(State)) },
		Step: func(state, input, _ any) (bool, any) {
			next, legal := m.advance(state.(State), input.(*entry[Op]))
			if !legal {
				b.spend(1)
				return false, state
			}
			return b.spend(stepsToStore + operations/operationsPerStep + m.weigh(next)), next
		},
	}
}

func (h history[Op]) operations() []porcupine.Operation {
	operations := make([]porcupine.Operation, len(h))
	for i := range h {
		operations[i] = porcupine.Operation{Input: &h[i], Call: int64(h[i].call), Return: int64(h[i].ret)}
	}
	return operations
}
