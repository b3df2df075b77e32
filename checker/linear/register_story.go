package linear

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/faultline/faultline/harness/plan"
)

// registerStory words a counterexample on a register.
type registerStory struct {
	story
	// unique says that no value of the example is written twice in it.
	unique bool
}

func (s registerStory) diagnose() diagnosis {
	d := diagnosis{culprit: s.culprit()}
	if absurd(d.culprit.op) {
		return s.blame(d.culprit, "impossible answer", "an answer that no register gives")
	}
	d.deed = s.deed(d.culprit)
	d.cause, d.why = s.flaw(d.culprit)
	return d
}

// culprit picks the answer to blame: an absurd one, a refusal, or else the last observation.
func (s registerStory) culprit() entry[storeOp] {
	rank := func(e entry[storeOp]) int {
		switch {
		case absurd(e.op):
			return 3
		case refused(e.op) && s.unique:
			return 2
		case e.ret != never && e.op.Op.Kind != plan.Write:
			return 1
		}
		return 0
	}
	return slices.MaxFunc(s.example, func(a, b entry[storeOp]) int {
		if rank(a) != rank(b) {
			return rank(a) - rank(b)
		}
		return a.call - b.call
	})
}

// flaw returns the kind of violation and the clause that ends its sentence.
func (s registerStory) flaw(culprit entry[storeOp]) (cause, why string) {
	value, observes := needs(culprit.op)
	writer := slices.IndexFunc(s.whole, func(e entry[storeOp]) bool { return writes(e.op) && e.op.Op.Value == value })
	switch {
	case observes && value != 0 && writer == none:
		return "value never written", fmt.Sprintf("but no operation wrote %d", value)
	case observes && value != 0 && s.whole[writer].call > culprit.ret:
		early := s.whole[writer]
		return "value from the future", fmt.Sprintf("before %s began at %v", s.noun(early), brief(early.op.Start))
	case !s.unique:
	case refused(culprit.op) && s.loneRefusal():
		return "wrongly refused compare-and-set", "though the key was " + valueText(culprit.op.Op.Old) + " throughout"
	case observes:
		if cause, why = s.overwritten(culprit, value); cause != "" {
			return cause, why
		}
	}
	return "no legal order", fitsNoOrder(s.example)
}

// loneRefusal reports whether the example holds one refusal, and at most one write.
func (s registerStory) loneRefusal() bool {
	refusals, writers := 0, 0
	for _, e := range s.example {
		if refused(e.op) {
			refusals++
		} else if writes(e.op) {
			writers++
		}
	}
	return refusals == 1 && writers <= 1
}

// overwritten looks for the operation that shows the value to have been gone.
func (s registerStory) overwritten(culprit entry[storeOp], value int64) (cause, why string) {
	for _, newer := range s.example {
		if newer.id == culprit.id || newer.ret == never || refused(newer.op) {
			continue
		}
		consumes := newer.op.Op.Kind == plan.CAS && newer.op.Op.Old == value
		if consumes && writes(culprit.op) {
			return "two compare-and-sets from one value", fmt.Sprintf("though %s also succeeded, at %v", s.noun(newer), brief(newer.op.End))
		}
		if newer.ret < culprit.call && leaves(newer.op) != value && (consumes || s.came(value, leaves(newer.op))) {
			cause = "stale read"
			if writes(culprit.op) {
				cause = "compare-and-set from a stale value"
			}
			return cause, fmt.Sprintf("which was stale: %s had completed at %v, before it began", s.noun(newer), brief(newer.op.End))
		}
	}
	return "", ""
}

// came reports whether the example shows the register holding one value before another.
func (s registerStory) came(first, second int64) bool {
	for _, a := range s.example {
		for _, b := range s.example {
			if a.ret < b.call && !refused(a.op) && !refused(b.op) && leaves(a.op) == first && leaves(b.op) == second {
				return true
			}
		}
	}
	return first == 0
}

// leaves returns what the register holds once the operation has taken effect.
func leaves(o storeOp) int64 {
	if writes(o) {
		return o.Op.Value
	}
	value, _ := needs(o)
	return value
}

// deed says what the client was told.
func (s registerStory) deed(e entry[storeOp]) string {
	o := &s.rec.History[e.id]
	switch {
	case o.Op.Kind == plan.Read:
		return fmt.Sprintf("read k%d as %s", o.Op.Key, valueText(leaves(o)))
	case refused(o):
		return fmt.Sprintf("failed to swap k%d from %s to %d", o.Op.Key, valueText(o.Op.Old), o.Op.Value)
	}
	return fmt.Sprintf("swapped k%d from %s to %d", o.Op.Key, valueText(o.Op.Old), o.Op.Value)
}

func (s registerStory) noun(e entry[storeOp]) string {
	o := &s.rec.History[e.id]
	client := s.rec.Plan.Name(o.Client)
	if o.Op.Kind == plan.CAS {
		return fmt.Sprintf("%s's swap from %s to %d", client, valueText(o.Op.Old), o.Op.Value)
	}
	return fmt.Sprintf("%s's %v of %s", client, o.Op.Kind, valueText(leaves(o)))
}

func valueText(value int64) string {
	if value == 0 {
		return "empty"
	}
	return strconv.FormatInt(value, 10)
}
