package nemesis

import (
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// instance is one planned fault in one run.
type instance struct {
	*plan.Fault
	aim
	id    plan.FaultID
	kind  *kind
	plan  *plan.Plan
	stage stage
	// trigger is the node whose point set the fault off.
	trigger    plan.Set
	start, end time.Duration
	// turn counts the times that Every has passed, and attempts those that it started again.
	turn, attempts int
	acted          bool
	// moved is how the last attempt made the nodes change places.
	moved []plan.ID
	// victims are the nodes that a crash took down.
	victims    plan.Set
	trapMissed bool
	evidence   []record.Evidence
}

type stage uint8

const (
	waiting stage = iota
	inForce
	over
)

const never = time.Duration(math.MaxInt64)

func (f *instance) nextChange() time.Duration {
	switch {
	case f.stage == waiting:
		return f.startsBy()
	case f.stage == over:
		return never
	case f.trapped():
		return f.deadline()
	}
	return min(f.endsAt(), f.nextTurn(), f.doubtedAt())
}

func (f *instance) startsBy() time.Duration {
	switch {
	case f.trigger != nil:
		return 0
	case f.When == "":
		return f.At.Std()
	}
	return f.deadline()
}

// deadline is when the fault stops waiting for its point.
func (f *instance) deadline() time.Duration {
	if f.Deadline == 0 {
		return (f.At + f.plan.Duration).Std() / 2
	}
	return f.Deadline.Std()
}

// trapped reports whether the fault is a crash that still waits for a victim.
func (f *instance) trapped() bool { return f.Point != "" && f.victims == nil }

func (f *instance) endsAt() time.Duration {
	switch {
	case f.kind.arrival:
		return f.At.Std()
	case f.For == 0 || f.trapped():
		return never
	}
	return f.start + f.For.Std()
}

func (f *instance) nextTurn() time.Duration {
	if f.Every == 0 {
		return never
	}
	return f.start + time.Duration(f.turn+1)*f.Every.Std()
}

// doubtedAt is when an insisting fault that has not acted starts again. Each
// attempt is shorter than the last, so that many fit before the heal.
func (f *instance) doubtedAt() time.Duration {
	if !f.Insist || f.acted || f.stage != inForce || f.Point != "" {
		return never
	}
	patience := f.plan.Duration.Std() / time.Duration(10+5*min(f.attempts, 8))
	return min(f.start+patience, f.endsAt())
}

func (f *instance) everyone() plan.Set { return plan.FirstN(len(f.plan.Nodes)) }

func (f *instance) targetsOrAll() plan.Set {
	if len(f.Target) == 0 {
		return f.everyone()
	}
	return f.targets
}

func (f *instance) summary() string {
	switch {
	case f.stage == waiting:
		return string(f.Kind) + ", which never started"
	case f.Permanent:
		return f.kind.describe(f) + ", for good"
	}
	return f.kind.describe(f)
}

// touched returns the nodes that the fault singles out.
func (f *instance) touched() plan.Set {
	if f.victims != nil {
		return f.victims
	}
	return f.targets
}

func (f *instance) names(nodes plan.Set) string { return strings.Join(f.plan.Names(nodes), ", ") }

func (f *instance) describeGroups(groups []plan.Set) string {
	sides := make([][]string, len(groups))
	for i, group := range groups {
		sides[i] = f.plan.Names(group)
	}
	return FormatSplit(sides)
}

func (f *instance) describeSplits() string {
	splits := make([]string, len(f.splits))
	for i, split := range f.splits {
		splits[i] = "(" + f.describeGroups(split) + ")"
	}
	return strings.Join(splits, ", ")
}

// chance is named by the fault's own fields, so that removing another fault leaves it alone.
func (f *instance) chance(purpose, detail string) *rand.Rand {
	return f.plan.TimingStream(purpose, detail, string(f.Kind), f.At.String())
}
