package faults

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/nemesis"
)

// GeneralPoints follow from what any system reports.
var GeneralPoints = []string{nemesis.PointNewHeight, nemesis.PointAnswer}

func (x *Executor) observePoint(e *record.Event) {
	r := x.role(string(e.Data))
	if r != nil {
		r.claim(e.Actor, e.Num)
	}
	for _, f := range x.faults {
		if f.waitsFor(string(e.Data), e.At) {
			x.pointReached(f, plan.SetOf(e.Actor))
		}
		if f.phase == inForce && f.wentDown.Has(e.Actor) && f.UntilBackAt == string(e.Data) {
			f.isBack = true
			x.due = 0
		}
	}
}

func (x *Executor) observeDecision(e *record.Event) {
	if e.Num > x.height && !x.corrupt.Has(e.Actor) {
		x.height = e.Num
		x.reachGeneralPoint(nemesis.PointNewHeight, e, plan.SetOf(e.Actor))
	}
}

func (x *Executor) observeCompletion(e *record.Event) {
	result, answeredBy, err := record.DecodeCompletion(e.Data)
	if err == nil && result.Outcome == record.OK {
		x.reachGeneralPoint(nemesis.PointAnswer, e, plan.SetOf(answeredBy...))
	}
}

func (x *Executor) reachGeneralPoint(name string, e *record.Event, nodes plan.Set) {
	for _, f := range x.faults {
		if f.waitsFor(name, e.At) && !slices.Contains(x.ownPoints, name) {
			x.pointReached(f, nodes)
		}
	}
}

// waitsFor reports whether the point starts the fault or ends it.
func (f *fault) waitsFor(point string, now time.Duration) bool {
	if f.phase == waiting {
		return f.When == point && f.trigger == nil && now >= f.At.Std()
	}
	return f.phase == inForce && f.Until == point && point != ""
}

func (x *Executor) pointReached(f *fault, nodes plan.Set) {
	x.due = 0
	if f.phase == inForce {
		f.untilReached = true
		return
	}
	// A server's client may not know who answered, and nil would read as no trigger.
	f.trigger = append(plan.Set{}, nodes...)
}
