package faults

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/nemesis"
)

// AwaitAttacks lets attacks be StillIdle too. It needs a runtime that can confirm a forged message.
func (x *Executor) AwaitAttacks() {
	for _, f := range x.faults {
		f.awaitsAttack = x.plan.WidenIdleFaults && f.kind.Byzantine
	}
}

// isIdle reports whether the fault is one that the plan's WidenIdleFaults applies to, and not known to have acted.
func (f *fault) isIdle() bool {
	if !f.Plan.WidenIdleFaults || f.Permanent || f.acted || f.phase != inForce {
		return false
	}
	return f.retriesAt() != never || f.disturbsLinks() || f.awaitsAttack && f.kind.Demand(&f.Active).Attacking.Len() > 0
}

func (f *fault) disturbsLinks() bool {
	return len(f.Splits) > 0 || len(f.kind.Demand(&f.Active).Links) > 0
}

// repeatsAt is when a fault on all links starts again if the nodes have been silent for all its time.
func (f *fault) repeatsAt() time.Duration {
	if f.Plan.WidenIdleFaults && f.For != 0 && len(f.Target)+len(f.Links)+len(f.Groups)+len(f.Splits) == 0 && f.disturbsLinks() {
		return f.endsAt()
	}
	return never
}

// widen returns the rules as they would act on every message of every link.
func (f *fault) widen(rules []nemesis.LinkRule) []nemesis.LinkRule {
	rules = slices.Clone(rules)
	if len(rules) == 0 && !f.acted {
		// The present split cuts nothing.
		rules = []nemesis.LinkRule{{LossPercent: 100}}
	}
	for i := range rules {
		rule := &rules[i]
		rule.From = f.Everyone()
		rule.To = f.Everyone()
		for _, percent := range []*int{&rule.LossPercent, &rule.DuplicatePercent, &rule.ReorderPercent} {
			if *percent > 0 {
				*percent = 100
			}
		}
		if rule.Rounds.Period > 0 {
			rule.Rounds = runtime.Rounds{}
			rule.LossPercent = 100
		}
		if rule.Selective != nil {
			selective := *rule.Selective
			selective.Selection = runtime.Selection{Percent: 100}
			rule.Selective = &selective
		}
	}
	return rules
}

// StillIdle lists the faults that Overtime would keep in force, unless they are confirmed to have acted.
func (x *Executor) StillIdle() (faults []plan.FaultID) {
	for _, f := range x.faults {
		if f.isIdle() {
			faults = append(faults, f.id)
		}
	}
	return faults
}

// Overtime comes before Heal where nodes have been down or silent for the rest of the plan, as in a long back-off.
// It ends the faults but those StillIdle, which stay to meet the start of the recovery.
func (x *Executor) Overtime(now time.Duration) []runtime.Action {
	x.due = never
	x.healed = true
	for _, f := range x.faults {
		switch {
		case !f.isIdle():
			x.lift(f, now)
		case f.disturbsLinks():
			f.widened = true
		case f.Insist:
			// Its node may be gone for good.
			x.retry(f, now)
		}
	}
	return append(x.reconcile(), x.operate(now)...)
}

func (f *fault) noteTally() {
	f.tallied = true
	f.acted = f.acted || f.awaitsAttack
}

// noteMissed lets a fault try again whose only node ran into a trap just before the fault's pause or action reached it.
func (x *Executor) noteMissed(down *record.Event) {
	for _, f := range x.faults {
		paused := slices.Contains(x.state.nodes[down.Actor].pausedBy, f) && f.start == down.At
		unheard := f.commanded && !f.tallied && f.verb == ""
		if x.plan.WidenIdleFaults && (paused || unheard) && f.Targets.Len() == 1 && f.Targets.Has(down.Actor) {
			f.acted = false
		}
	}
}

// postponeMissedKills is for a crash whose deadline came just as its victim ran into another's trap, and which
// would be over before that node is back. It waits for the node.
func (x *Executor) postponeMissedKills(down *record.Event, by *fault) {
	for _, f := range x.state.nodes[down.Actor].downBy {
		if x.plan.WidenIdleFaults && f.TrapMissed && f.killed && f.start == down.At && f.For != 0 && f.For <= by.For {
			f.Victims = nil
			f.TrapMissed = false
			f.killed = false
			f.postponedTo = down.At + (by.For + ms).Std()
		}
	}
}
