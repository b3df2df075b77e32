package register

import (
	"slices"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/plan"
)

// checkpointEvery is the number of answers between the points to which a scan can go back.
const checkpointEvery = 16

// scan goes through a history's answers in order of time, and keeps the states that
// explain them so far. An operation takes effect as late as it can: at its own answer,
// or just before another operation that is answered then.
type scan struct {
	h      linear.History[linear.Operation]
	budget *linear.Budget
	// answers lists the answered operations by return, and requestOf and slotOf go by place.
	answers   []int
	requestOf []*request
	slotOf    []uint8
	values    []valueInfo
	// unknownWrites are the plain writes of which some have an unknown outcome.
	unknownWrites []*request

	// next is the first answer that is not yet explained, and called the first place that has not begun.
	next, called int
	// open lists the answered operations that have begun and not returned, by return.
	open                     []int
	openWrites, openRefusals slots
	states                   []state
	checkpoints              []checkpoint

	// merged says that an optimistic run has let a state apply fewer unknown operations than any order does.
	merged bool
	// work counts what is not yet charged to the budget.
	work int
	// These are reused from answer to answer.
	seen, explained []state
	level           []int
}

type role uint8

const (
	// reading covers a compare-and-set that leaves the value as it was.
	reading role = iota
	refusing
	writing
	swapping
)

// request is what interchangeable operations have in common. Values are places in scan.values.
type request struct {
	role       role
	old, value int
	open       slots
	unknown    pool
}

// pool is some operations with an unknown outcome, by call. Once begun they stay
// available, so a state need only count how many it has applied.
type pool struct {
	places  []int
	counter int
}

type valueInfo struct {
	// These are the open operations that expect the value.
	reads, refusals, swaps slots
	// Of the operations with an unknown outcome, unknownSwaps expect the value,
	// unknownWrite (if not nil) is its plain write, and unknown holds all that write it.
	unknownSwaps []*request
	unknownWrite *request
	unknown      pool
}

type checkpoint struct {
	called int
	open   []int
	states []state
}

// newScan returns nil for a history that is beyond the budget or mostOpen. It must hold no impossible answer.
func newScan(h linear.History[linear.Operation], b *linear.Budget) *scan {
	if !b.Spend(len(h)) {
		return nil
	}
	sc := &scan{h: h, budget: b, answers: byReturn(h, h.CalledBy(linear.Never))}
	counters := sc.groupRequests()
	if !sc.assignSlots() {
		return nil
	}
	sc.checkpoints = []checkpoint{{states: []state{{applied: make([]int32, counters)}}}}
	sc.rewind(0)
	return sc
}

func (sc *scan) groupRequests() (counters int) {
	numbers := map[int64]int{0: 0}
	sc.values = make([]valueInfo, 1)
	number := func(value int64) int {
		n, known := numbers[value]
		if !known {
			n = len(sc.values)
			numbers[value] = n
			sc.values = append(sc.values, valueInfo{})
		}
		return n
	}
	addTo := func(s *pool, place int) {
		if s.places == nil {
			s.counter = counters
			counters++
		}
		s.places = append(s.places, place)
	}
	requests := map[[3]int]*request{}
	sc.requestOf = make([]*request, len(sc.h))
	for place, e := range sc.h {
		role, old, value := roleOf(e.Op)
		key := [3]int{int(role), number(old), number(value)}
		r := requests[key]
		if r == nil {
			r = &request{role: role, old: key[1], value: key[2]}
			requests[key] = r
		}
		sc.requestOf[place] = r
		if e.Return != linear.Never || !r.changes() {
			continue
		}
		if r.unknown.places == nil && role == writing {
			sc.unknownWrites = append(sc.unknownWrites, r)
			sc.values[r.value].unknownWrite = r
		} else if r.unknown.places == nil {
			sc.values[r.old].unknownSwaps = append(sc.values[r.old].unknownSwaps, r)
		}
		addTo(&r.unknown, place)
		addTo(&sc.values[r.value].unknown, place)
	}
	return counters
}

func roleOf(o linear.Operation) (r role, old, value int64) {
	old, observes := needs(o)
	switch {
	case refused(o):
		return refusing, o.Op.Old, 0
	case o.Op.Kind == plan.Write:
		return writing, 0, o.Op.Value
	case observes && old != leaves(o):
		return swapping, old, o.Op.Value
	}
	return reading, old, old
}

func (r *request) changes() bool { return r.role == writing || r.role == swapping }

// allows reports whether a read or a refusal can happen while the register holds the value.
func (r *request) allows(value int) bool {
	return r.role == reading && r.old == value || r.role == refusing && r.old != value
}

// assignSlots gives operations that are open together different slots, if there are enough.
func (sc *scan) assignSlots() bool {
	sc.slotOf = make([]uint8, len(sc.h))
	free := make([]uint8, mostOpen)
	for slot := range free {
		free[slot] = uint8(slot)
	}
	returned := sc.answers
	for place, e := range sc.h {
		if e.Return == linear.Never {
			continue
		}
		for ; len(returned) > 0 && sc.h[returned[0]].Return < e.Call; returned = returned[1:] {
			free = append(free, sc.slotOf[returned[0]])
		}
		if len(free) == 0 || e.Return < e.Call {
			return false
		}
		sc.slotOf[place] = free[len(free)-1]
		free = free[:len(free)-1]
	}
	return true
}

func (sc *scan) slot(place int) slots { return oneSlot(int(sc.slotOf[place])) }

// run explains the answers before end. If it fails, next is the one that it could
// not explain, and the scan must be rewound before it runs again.
func (sc *scan) run(end int, e effort) bool {
	for ; sc.next < end; sc.next++ {
		if sc.next == len(sc.checkpoints)*checkpointEvery {
			sc.checkpoints = append(sc.checkpoints, checkpoint{sc.called, slices.Clone(sc.open), slices.Clone(sc.states)})
		}
		answer := sc.answers[sc.next]
		for ; sc.called < len(sc.h) && sc.h[sc.called].Call <= sc.h[answer].Return; sc.called++ {
			if sc.h[sc.called].Return != linear.Never {
				sc.begin(sc.called)
			}
		}
		sc.explain(answer, e)
		if !sc.budget.Spend(1) || len(sc.states) == 0 {
			return false
		}
		sc.open = slices.Delete(sc.open, 0, 1)
		sc.mark(answer, slots.without)
	}
	return true
}

// rewind goes back to the last checkpoint at or before an answer.
func (sc *scan) rewind(answer int) {
	last := min(max(0, answer)/checkpointEvery, len(sc.checkpoints)-1)
	sc.checkpoints = sc.checkpoints[:last+1]
	c := sc.checkpoints[last]
	for _, place := range sc.open {
		sc.mark(place, slots.without)
	}
	for _, place := range c.open {
		sc.mark(place, slots.with)
	}
	sc.next = last * checkpointEvery
	sc.called = c.called
	sc.open = slices.Clone(c.open)
	sc.states = slices.Clone(c.states)
}

func (sc *scan) begin(place int) {
	at := len(sc.open)
	for at > 0 && sc.h[sc.open[at-1]].Return > sc.h[place].Return {
		at--
	}
	sc.open = slices.Insert(sc.open, at, place)
	sc.mark(place, slots.with)
	r := sc.requestOf[place]
	slot := sc.slot(place)
	for i := range sc.states {
		s := &sc.states[i]
		if r.changes() {
			s.usable = s.usable.with(slot)
		}
		if !r.allows(s.value) {
			s.required = s.required.with(slot)
		}
	}
}

// mark adds an operation to the sets of open ones, or takes it out.
func (sc *scan) mark(place int, change func(slots, slots) slots) {
	r := sc.requestOf[place]
	expected := &sc.values[r.old]
	slot := sc.slot(place)
	r.open = change(r.open, slot)
	switch r.role {
	case reading:
		expected.reads = change(expected.reads, slot)
	case refusing:
		expected.refusals = change(expected.refusals, slot)
		sc.openRefusals = change(sc.openRefusals, slot)
	case writing:
		sc.openWrites = change(sc.openWrites, slot)
	case swapping:
		expected.swaps = change(expected.swaps, slot)
	}
}

// order spells out a linearization, after a run to the end. A state records only the changes
// that it chose. Reads go wherever they first fit, and other writes just before a chosen one.
func (sc *scan) order() []int {
	var moves []*move
	chosen := make([]bool, len(sc.h))
	for m := sc.states[0].last; m != nil; m = m.earlier {
		moves = append(moves, m)
		chosen[m.place] = true
	}
	order := make([]int, 0, len(sc.h))
	var waiting []int
	var value, called int
	release := func(fits func(*request) bool) {
		waiting = slices.DeleteFunc(waiting, func(place int) bool {
			if !fits(sc.requestOf[place]) {
				return false
			}
			order = append(order, place)
			return true
		})
	}
	catchUp := func(now int) {
		for ; called < len(sc.h) && sc.h[called].Call <= now; called++ {
			switch {
			case chosen[called] || sc.h[called].Return == linear.Never:
			case sc.requestOf[called].allows(value):
				order = append(order, called)
			default:
				waiting = append(waiting, called)
			}
		}
	}
	for _, m := range slices.Backward(moves) {
		catchUp(m.at)
		if sc.requestOf[m.place].role == writing {
			release(func(r *request) bool { return r.role == writing })
		}
		order = append(order, m.place)
		value = sc.requestOf[m.place].value
		release(func(r *request) bool { return r.allows(value) })
	}
	catchUp(linear.Never)
	return order
}
