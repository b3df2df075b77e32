package shrink

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/nemesis"
)

func (w *work) dropFaults() {
	w.thin(func(p *plan.Plan) int { return len(p.Faults) },
		func(p *plan.Plan, from, to int) { p.Faults = slices.Delete(p.Faults, from, to) })
}

// dropExpectations removes claims that the other passes would make false.
func (w *work) dropExpectations() {
	w.try(func(p *plan.Plan) {
		for i := range p.Faults {
			p.Faults[i].Expect = ""
		}
	})
}

// pinFaults replaces what the run was left to decide with what it did decide.
func (w *work) pinFaults() {
	pinBoth := func(p *plan.Plan, i int) {
		pinAim(p, &p.Faults[i], &w.outcome.Faults[i])
		pinStart(&p.Faults[i], &w.outcome.Faults[i])
	}
	w.try(func(p *plan.Plan) {
		for i := range p.Faults {
			pinBoth(p, i)
		}
	})
	for i := range w.best.Faults {
		w.try(func(p *plan.Plan) { pinBoth(p, i) }, func(p *plan.Plan) {
			if did := &w.outcome.Faults[i]; did.Moved == nil {
				pinAim(p, &p.Faults[i], did)
			}
		})
	}
}

// pinAim aims the fault at the nodes that it struck in the end.
func pinAim(p *plan.Plan, f *plan.Fault, did *record.Fault) {
	isRole := func(name string) bool {
		_, isNode := p.Find(name)
		return !isNode && name != nemesis.RoleAll
	}
	if did.Moved != nil {
		*f, _ = nemesis.Renamed(*f, renamer(func(name string) string {
			if id, isNode := p.Find(name); isNode {
				return p.Name(did.Moved[id])
			}
			return name
		}))
	}
	if f.Insist = false; did.Targets.Len() > 0 && (f.Point != "" || slices.ContainsFunc(f.Target, isRole)) {
		f.Target = p.Names(did.Targets)
	}
}

func pinStart(f *plan.Fault, did *record.Fault) {
	// A crash's point is what it is about, and no time can stand for it.
	if did.Started && f.Point == "" {
		f.At, f.When, f.Deadline = max(f.At, plan.Duration(did.Start)), "", 0
	}
}

// simplifyFaults clears each key that a fault can do without, and thins its lists.
func (w *work) simplifyFaults() {
	for i := range w.best.Faults {
		var edits []func(*plan.Plan)
		for _, simplify := range []func(*plan.Fault){
			func(f *plan.Fault) { f.Permanent = false },
			func(f *plan.Fault) { f.At = 0 },
			func(f *plan.Fault) { f.For = 0 },
			func(f *plan.Fault) { f.Jitter = 0 },
			func(f *plan.Fault) { f.Keep = 0 },
			func(f *plan.Fault) {
				if len(f.Target) > 0 {
					f.Groups = nil
				}
			},
			func(f *plan.Fault) {
				if f.Kind == nemesis.Flap && len(f.Splits) == 0 {
					f.Kind, f.Every = nemesis.Partition, 0
				}
			},
		} {
			edits = append(edits, func(p *plan.Plan) { simplify(&p.Faults[i]) })
		}
		w.try(edits...)
		w.thinNames(func(p *plan.Plan) *[]string { return (*[]string)(&p.Faults[i].Target) })
		w.thinNames(func(p *plan.Plan) *[]string { return &p.Faults[i].Links })
		w.thinNames(func(p *plan.Plan) *[]string { return &p.Faults[i].Splits })
	}
}

// thinNames never empties the list, since a fault with no target strikes everyone.
func (w *work) thinNames(list func(*plan.Plan) *[]string) {
	w.thin(func(p *plan.Plan) int { return len(*list(p)) }, func(p *plan.Plan, from, to int) {
		if names := list(p); to-from < len(*names) {
			*names = slices.Concat((*names)[:from], (*names)[to:])
		}
	})
}
