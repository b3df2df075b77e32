package faults

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/nemesis"
)

// fault is one step of the plan in one run.
type fault struct {
	nemesis.Active
	request
	id    plan.FaultID
	kind  *nemesis.Kind
	phase phase
	// trigger is the node whose point started the fault.
	trigger    plan.Set
	start, end time.Duration
	// wentDown holds the nodes that died during this attempt, and isBack says that one has since reached UntilBackAt.
	wentDown plan.Set
	isBack   bool
	// untilReached says that a node has reached Until during this attempt.
	untilReached bool
	// attempts counts the times that it started again, and moved is how the last made the nodes change places.
	attempts int
	moved    []plan.ID
	// widened says that this attempt covers all traffic.
	widened bool
	// awaitsAttack says that the heal waits for the fault's first forgery or tally, if it is an attack.
	awaitsAttack bool
	// commanded says that a node was sent one of the fault's actions, and tallied that a node reported an effect.
	commanded, tallied bool
	// earlierVictims died, from firstCrash on, before the trap was last set again.
	earlierVictims plan.Set
	firstCrash     time.Duration
	// postponedTo is the deadline of a crash whose victim had just died of another.
	postponedTo time.Duration
	// newTurn says that the actions of this turn are yet to be queued.
	newTurn bool
	undo    []nemesis.Action
	// keepsWrites says that the system's disk cannot lose a write, whatever the step's Keep says.
	keepsWrites bool
	// unnoticed says that the nodes cannot notice it, so nothing is its evidence.
	unnoticed bool
	// corrupts says that only damage to a file is its evidence.
	corrupts bool
	acted    bool
	killed   bool
	evidence []record.Evidence
}

type phase uint8

const (
	waiting phase = iota
	inForce
	over
)

const never = time.Duration(math.MaxInt64)

func (f *fault) nextChange() time.Duration {
	switch {
	case f.phase == waiting:
		return f.startsBy()
	case f.phase == over:
		return never
	case f.awaitsTrap():
		return f.deadline()
	}
	return min(f.endsAt(), f.nextTurn(), f.retriesAt())
}

func (f *fault) startsBy() time.Duration {
	switch {
	case f.trigger != nil:
		return 0
	case f.When == "":
		return f.At.Std()
	}
	return f.deadline()
}

// deadline is when the fault stops waiting for its point.
func (f *fault) deadline() time.Duration {
	if f.postponedTo != 0 {
		return f.postponedTo
	}
	if f.untilReached {
		return 0
	}
	if f.Deadline == 0 {
		return (f.At + f.Plan.Duration).Std() / 2
	}
	return f.Deadline.Std()
}

func (f *fault) setTrapAgain() {
	if f.earlierVictims == nil {
		f.firstCrash = f.start
	}
	f.earlierVictims = f.earlierVictims.Union(f.Victims)
	f.Victims = nil
}

// awaitsTrap reports whether the fault is a crash that still waits for a victim.
func (f *fault) awaitsTrap() bool { return f.Point != "" && f.Victims == nil }

func (f *fault) endsAt() time.Duration {
	switch {
	case f.kind.Arrival:
		return f.At.Std()
	case f.awaitsTrap() || f.verb != "" && f.Insist && !f.acted:
		return never
	case f.isBack || f.untilReached && f.Point == "":
		return f.start
	case f.For == 0:
		return never
	}
	return f.start + f.For.Std()
}

func (f *fault) nextTurn() time.Duration {
	if f.Every == 0 {
		return never
	}
	return f.start + time.Duration(f.Turn+1)*f.Every.Std()
}

// retriesAt is when an insisting fault that has not acted starts again. Each
// attempt is shorter than the last, so that many fit before the heal.
func (f *fault) retriesAt() time.Duration {
	if f.acted || f.phase != inForce || f.Point != "" || f.verb != "" {
		return never
	}
	if !f.Insist {
		return f.repeatsAt()
	}
	wait := f.Plan.Duration.Std() / time.Duration(10+5*min(f.attempts, 8))
	return min(f.start+wait, f.endsAt())
}

// keepPercent is the share of a killed node's unsynced writes that survive.
func (f *fault) keepPercent() uint64 {
	if f.keepsWrites {
		return 100
	}
	return uint64(f.Keep)
}

func (f *fault) summary() string {
	if f.phase == waiting {
		return string(f.Kind) + ", which never started"
	}
	text := f.kind.Describe(&f.Active) + f.describeLoss()
	if f.widened {
		text += ", widened to all traffic"
	}
	if f.Permanent {
		text += ", for good"
	} else if f.killed && f.keepsWrites && !f.kind.Needs.Has(plan.DiskFaults) {
		text += ", losing no write"
	}
	return text
}

// markedNodes returns the nodes that a report marks for the fault.
func (f *fault) markedNodes() plan.Set {
	if f.Victims != nil {
		return f.Victims
	}
	return f.Targets
}

// chance is named by the fault's own fields, so that removing another fault leaves it alone.
func (f *fault) chance(purpose, detail string) *rand.Rand {
	return f.Plan.TimingStream(purpose, detail, string(f.Kind), f.At.String())
}

// count adds to the fault's evidence.
func (f *fault) count(what string, times uint64) {
	i := slices.IndexFunc(f.evidence, func(e record.Evidence) bool { return e.What == what })
	if i >= 0 {
		f.evidence[i].Count += times
	} else if times > 0 {
		f.evidence = append(f.evidence, record.Evidence{What: what, Count: times})
	}
}
