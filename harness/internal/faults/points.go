package faults

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/nemesis"
)

// generalPoints follow from what any system reports.
var generalPoints = []string{nemesis.PointNewHeight, nemesis.PointAnswer}

func (x *Executor) hearPoint(e *record.Event) {
	r := x.roles[string(e.Data)]
	if r != nil {
		r.claim(e.Actor, e.Num)
	}
	for _, f := range x.faults {
		if f.When == string(e.Data) && f.awaitsPoint(e.At) {
			f.trigger = plan.SetOf(e.Actor)
			x.due = 0
		}
		if f.phase == inForce && f.wentDown.Has(e.Actor) && f.UntilBackAt == string(e.Data) {
			f.isBack = true
			x.due = 0
		}
	}
}

func (x *Executor) hearDecision(e *record.Event) {
	if e.Num > x.height && !x.corrupt.Has(e.Actor) {
		x.height = e.Num
		x.reachGeneralPoint(nemesis.PointNewHeight, e, plan.SetOf(e.Actor))
	}
}

func (x *Executor) hearCompletion(e *record.Event) {
	result, answeredBy, err := record.DecodeCompletion(e.Data)
	if err == nil && result.Outcome == record.OK {
		x.reachGeneralPoint(nemesis.PointAnswer, e, plan.SetOf(answeredBy...))
	}
}

func (x *Executor) reachGeneralPoint(name string, e *record.Event, nodes plan.Set) {
	for _, f := range x.faults {
		if f.When == name && f.awaitsPoint(e.At) && !slices.Contains(x.ownPoints, name) {
			// A server's client may not know who answered, and nil would read as no trigger.
			f.trigger = append(plan.Set{}, nodes...)
			x.due = 0
		}
	}
}
