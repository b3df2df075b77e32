package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// examination drives the probe's cluster. After the first failure its methods do nothing.
type examination struct {
	ctx     context.Context
	cluster runtime.Cluster
	failure error
}

func (x *examination) apply(action runtime.Action) {
	if x.failure == nil {
		x.failure = x.cluster.Apply(x.ctx, action)
	}
}

// disturb puts the rule on the link from the first node to the second.
func (x *examination) disturb(rule runtime.LinkRule) {
	rule.Fault, rule.From, rule.To = trialFault, plan.SetOf(0), plan.SetOf(1)
	x.apply(runtime.SetLinks{Rules: []runtime.LinkRule{rule}})
	x.awaitEvidence()
}

func (x *examination) awaitEvidence() {
	x.expect("the fault had no effect", func(record.Event) (acted bool) {
		acted, x.failure = x.cluster.Acted(x.ctx, trialFault)
		return acted
	})
}

// watch reports whether wanted news comes in time.
func (x *examination) watch(wait time.Duration, wanted func(record.Event) bool) bool {
	for deadline := x.cluster.Now() + wait; x.failure == nil && x.cluster.Now() < deadline; {
		e, news, err := x.cluster.Next(x.ctx, deadline)
		if x.failure = err; news && wanted(e) {
			return true
		}
	}
	return false
}

func (x *examination) expect(complaint string, wanted func(record.Event) bool) {
	if !x.watch(trialWait, wanted) && x.failure == nil {
		x.failure = errors.New(complaint)
	}
}

// freshMessage matches the arrival of a message that is sent from now on.
func (x *examination) freshMessage(to plan.ID) func(record.Event) bool {
	now := x.cluster.Now()
	return func(e record.Event) bool { return isPoint(e, to, heardPoint) && time.Duration(e.Num) > now }
}

// hear waits for a fresh message to reach the actor, and returns the time that it took.
func (x *examination) hear(to plan.ID) (took time.Duration) {
	fresh := x.freshMessage(to)
	x.expect(fmt.Sprintf("no message reached %v within %v", to, trialWait), func(e record.Event) bool {
		took = e.At - time.Duration(e.Num)
		return fresh(e)
	})
	return took
}

func (x *examination) expectSilence(to plan.ID, complaint string) {
	if x.watch(4*trialDelay, x.freshMessage(to)) {
		x.failure = errors.New(complaint)
	}
}
