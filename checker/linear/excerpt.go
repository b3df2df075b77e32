package linear

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/workloads"
)

// registerExcerpt is a projection on the two places where a hint goes wrong: the
// first answer that it cannot explain, and the write which that answer saw. It
// spares a long history the study of all its values.
func registerExcerpt(h history[storeOp], hint []int) history[storeOp] {
	var held int64
	wrong := slices.IndexFunc(hint, func(place int) (illegal bool) {
		next, legal := workloads.StepRegister(held, h[place].op.Op, h[place].op.Result)
		held = next
		return !legal
	})
	if wrong == none {
		return nil
	}
	seen, _ := needs(h[hint[wrong]].op)
	written := slices.IndexFunc(hint, func(place int) bool { return writes(h[place].op) && h[place].op.Op.Value == seen })
	reach := min(100, len(h)/2)
	near := slices.Concat(hint[max(0, wrong-reach):wrong+1], hint[max(0, written):min(written+1+reach, len(hint))])
	return withWriters(h, near)
}

// withWriters projects the history on some operations and on every write of a
// value that they need. Refusals are left out, since they depend on other writes.
func withWriters(h history[storeOp], chosen []int) (projection history[storeOp]) {
	needed := map[int64]bool{}
	for _, place := range chosen {
		if value, ok := needs(h[place].op); ok {
			needed[value] = true
		}
	}
	for place := range h {
		if o := h[place].op; writes(o) && needed[o.Op.Value] {
			chosen = append(chosen, place)
		}
	}
	for _, e := range h.pick(tidy(chosen)) {
		if e.op.Op.Kind == plan.CAS && writes(e.op) && !needed[e.op.Op.Old] {
			e = takenAsWrite(e)
		}
		if !refused(e.op) {
			projection = append(projection, e)
		}
	}
	return projection
}
