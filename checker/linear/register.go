package linear

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/workloads"
)

// register is the model of one key that starts out holding the value.
func register(holding int64) *model[int64, storeOp] {
	m := storeModel(holding, workloads.StepRegister)
	m.excerpt = registerExcerpt
	m.study = func(h history[storeOp]) study[storeOp] { return studyRegister(h) }
	return m
}

// writes reports whether the operation did or may put its value in the register.
func writes(o storeOp) bool { return o.Op.Kind != plan.Read && o.Result.Outcome != record.Failed }

// refused reports whether the operation is a failed compare-and-set.
func refused(o storeOp) bool { return o.Op.Kind == plan.CAS && o.Result.Outcome == record.Failed }

// needs returns the value that the register must hold for the operation to take effect.
func needs(o storeOp) (value int64, ok bool) {
	if o.Op.Kind == plan.Read {
		return workloads.RegisterValue(o.Result)
	}
	return o.Op.Old, o.Op.Kind == plan.CAS && !refused(o)
}

// absurd reports whether the result is wrong whatever the register holds.
func absurd(o storeOp) bool {
	held, ok := needs(o)
	if !ok {
		held = o.Op.Old + 1
	}
	_, legal := workloads.StepRegister(held, o.Op, o.Result)
	return !legal
}

// registerStudy knows which operations may have written each value.
type registerStudy struct {
	h history[storeOp]
	// firstWriter and nextWriter link the writers of each value, by call.
	firstWriter map[int64]int
	nextWriter  []int
	// unique says that no two operations write one value, and none writes 0.
	unique bool
	// chains is nil unless the values are unique and guess has run.
	chains *chains
	kept   []bool
}

func studyRegister(h history[storeOp]) *registerStudy {
	s := &registerStudy{
		h: h, firstWriter: make(map[int64]int, len(h)/2), nextWriter: make([]int, len(h)),
		unique: true, kept: make([]bool, len(h)),
	}
	for place := len(h) - 1; place >= 0; place-- {
		if o := h[place].op; writes(o) {
			s.nextWriter[place] = s.writerOf(o.Op.Value)
			s.firstWriter[o.Op.Value] = place
			s.unique = s.unique && s.nextWriter[place] == none && o.Op.Value != 0
		}
	}
	return s
}

func (s *registerStudy) writerOf(value int64) int {
	if place, ok := s.firstWriter[value]; ok {
		return place
	}
	return none
}

func (s *registerStudy) guess(b *budget) (order, suspects []int) {
	if order, suspects = s.analyse(); order == nil {
		return nil, suspects
	}
	order, stuck := s.chains.mend(s.chains.weave(order), b)
	if stuck != none {
		return nil, s.around(stuck)
	}
	return order, nil
}

// analyse orders everything but the failed compare-and-sets, or finds operations
// that have no order. With repeated values it finds only what nobody had written.
func (s *registerStudy) analyse() (order, suspects []int) {
	for place := range s.h {
		if o := s.h[place].op; absurd(o) {
			return nil, []int{place}
		}
	}
	if !s.unique {
		return nil, s.unwritten()
	}
	s.chains = newChains(s)
	order, suspects = s.chains.order()
	return order, tidy(suspects)
}

// unwritten returns an operation that saw a value before any write of it began, or nil.
func (s *registerStudy) unwritten() []int {
	for place, e := range s.h {
		if value, ok := needs(e.op); ok && value != 0 && e.ret != never {
			if w := s.writerOf(value); w == none || s.h[w].call > e.ret {
				return []int{place}
			}
		}
	}
	return nil
}

// project drops or weakens each operation whose explanation may lie outside the
// subset. Take a linearization of the whole history and strike out the rest: a
// read that stays still follows its write, so what is left is a linearization.
func (s *registerStudy) project(subset []int) history[storeOp] {
	for _, place := range subset {
		s.kept[place] = true
	}
	projection := make(history[storeOp], 0, len(subset))
	for _, place := range subset {
		switch e := s.h[place]; {
		case absurd(e.op) || s.explained(place):
			projection = append(projection, e)
		case writes(e.op):
			projection = append(projection, takenAsWrite(e))
		}
	}
	for _, place := range subset {
		s.kept[place] = false
	}
	return projection
}

func takenAsWrite(e entry[storeOp]) entry[storeOp] {
	weakened := *e.op
	weakened.Op.Kind, weakened.Op.Old = plan.Write, 0
	e.op, e.taken = &weakened, asWrite
	return e
}

// explained reports whether every write that could account for the operation's result is kept.
func (s *registerStudy) explained(place int) bool {
	e := &s.h[place]
	if refused(e.op) {
		for spoiler := range s.spoilers(place) {
			if !s.kept[spoiler] {
				return false
			}
		}
		// The last sight of the expected value rules writes out, so a reader needs to see it.
		last := s.lastSight(e.op.Op.Old)
		return last == none || s.kept[last]
	}
	if value, ok := needs(e.op); ok {
		// A unique value keeps its write even if that came too late, to show as much.
		for w := s.writerOf(value); w != none && (s.unique || s.h[w].call <= e.ret); w = s.nextWriter[w] {
			if !s.kept[w] {
				return false
			}
		}
	}
	return true
}
