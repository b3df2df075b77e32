package linear

import (
	"iter"

	"github.com/faultline/faultline/harness/plan"
)

// A failed compare-and-set says only what the register did not hold, so it
// belongs to no chain. This file finds such refusals a place, or the reason that
// they have none.

// spoilers yields the writes of which one must be the cause of a refusal, unless
// the refusal came before the expected value did.
func (s *registerStudy) spoilers(refusal int) iter.Seq[int] {
	e := &s.h[refusal]
	spoils := func(int) bool { return true }
	if s.chains != nil {
		spoils = s.chains.couldReplace(e.op.Op.Old, e.ret)
	}
	return func(yield func(int) bool) {
		for place := 0; place < len(s.h) && s.h[place].call <= e.ret; place++ {
			if writes(s.h[place].op) && spoils(place) && !yield(place) {
				return
			}
		}
	}
}

// couldReplace tells the writes that could be the very next after a value, by a
// deadline. A unique value never comes back, so that write alone explains a refusal.
func (c *chains) couldReplace(value int64, deadline int) func(place int) bool {
	v := c.versionOf(value)
	if v == none {
		return func(int) bool { return false }
	}
	heldUntil, successor := c.span(v).lastCall, c.versions[v].successor
	return func(place int) bool {
		switch op := c.h[place].op.Op; {
		case place == v || heldUntil > deadline:
			return false
		case successor != none:
			return place == successor
		case op.Kind == plan.CAS:
			return op.Old == value
		}
		return c.span(place).firstReturn >= heldUntil
	}
}

// lastSight returns the last operation to begin of those that write or read a unique value.
func (s *registerStudy) lastSight(value int64) int {
	if s.chains == nil || s.chains.versionOf(value) == none {
		return none
	}
	return s.chains.span(s.chains.versionOf(value)).last
}

// around lists a refusal with all that bears on it.
func (s *registerStudy) around(refusal int) []int {
	places := []int{refusal}
	if v := s.chains.versionOf(s.h[refusal].op.Op.Old); v != none {
		places = append(places, s.chains.evidence(v)...)
	}
	for spoiler := range s.spoilers(refusal) {
		places = append(places, s.chains.evidence(spoiler)...)
	}
	return tidy(places)
}

// weave puts each refusal into an order of the other operations, as early as
// real time and its expected value allow. One that fits nowhere goes as late as
// real time allows, for mend to deal with.
func (c *chains) weave(order []int) []int {
	woven := make([]int, 0, len(c.h))
	firstReturn := c.h.firstReturns(order)
	var waiting []int
	var held int64
	called := 0
	for slot := 0; slot <= len(order); slot++ {
		for ; called < len(c.h) && c.h[called].call <= firstReturn[slot]; called++ {
			if refused(c.h[called].op) {
				waiting = append(waiting, called)
			}
		}
		nextCall := never
		if slot < len(order) {
			nextCall = c.h[order[slot]].call
		}
		woven, waiting = c.release(woven, waiting, held, nextCall)
		if slot < len(order) {
			woven = append(woven, order[slot])
			if o := c.h[order[slot]].op; writes(o) {
				held = o.Op.Value
			}
		}
	}
	return woven
}

// release moves to the order the waiting refusals that are legal now or cannot
// wait past the next call, unless one that stays must come before them.
func (c *chains) release(order, waiting []int, held int64, nextCall int) (longer, left []int) {
	left = waiting[:0]
	staysUntil := never
	for _, place := range waiting {
		e := &c.h[place]
		if e.ret < nextCall || e.op.Op.Old != held && e.call <= staysUntil {
			order = append(order, place)
		} else {
			left, staysUntil = append(left, place), min(staysUntil, e.ret)
		}
	}
	return order, left
}
