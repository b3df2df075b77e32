package linear

import (
	"math"
	"slices"
)

// never is the return of an operation with an unknown outcome. It is small enough to add.
const never = math.MaxInt / 4

// none stands for no place in a history.
const none = -1

// entry is one operation of a history. It precedes another if its ret is less
// than the other's call.
type entry[Op any] struct {
	// id is the caller's own name for the operation.
	id        int
	call, ret int
	op        Op
	taken     reading
}

func newEntry[Op any](id, call, ret int, unknown bool, op Op) entry[Op] {
	if unknown {
		ret = never
	}
	return entry[Op]{id: id, call: call, ret: ret, op: op}
}

// reading is the way in which a projection has weakened an operation.
type reading uint8

const (
	asItWas reading = iota
	asWrite
	filtered
	afterGap
	asUnanswered
)

// String is what a label adds to own up to it.
func (r reading) String() string {
	return [...]string{
		asWrite: " (taken as a write)", filtered: " (other elements left out)",
		afterGap: " (after operations that are left out)", asUnanswered: " (taken as unanswered)",
	}[r]
}

// history is the operations on one object, sorted by call. An order or a subset
// of a history is a list of places in it.
type history[Op any] []entry[Op]

func (h history[Op]) pick(places []int) history[Op] {
	picked := make(history[Op], len(places))
	for i, place := range places {
		picked[i] = h[place]
	}
	return picked
}

// calledBy returns the subset of operations that began by the deadline.
func (h history[Op]) calledBy(deadline int) (subset []int) {
	for place := 0; place < len(h) && h[place].call <= deadline; place++ {
		subset = append(subset, place)
	}
	return subset
}

// firstReturns gives the earliest return in each tail of an order, the empty one too.
func (h history[Op]) firstReturns(order []int) []int {
	first := make([]int, len(order)+1)
	first[len(order)] = never
	for i := len(order) - 1; i >= 0; i-- {
		first[i] = min(first[i+1], h[order[i]].ret)
	}
	return first
}

// inversion returns two operations that the order puts the wrong way round in real time, or nil.
func (h history[Op]) inversion(order []int) []int {
	latest := none
	for _, place := range order {
		if latest == none || h[place].call > h[latest].call {
			latest = place
		} else if h[place].ret < h[latest].call {
			return []int{latest, place}
		}
	}
	return nil
}

// tidy turns a list of places into a subset.
func tidy(places []int) []int {
	places = slices.DeleteFunc(places, func(place int) bool { return place == none })
	slices.Sort(places)
	return slices.Compact(places)
}

// byAnswer orders operations by their returns, with those that had none first.
func byAnswer[Op any](a, b entry[Op]) int { return a.ret%never - b.ret%never }
