package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// Expectation judges the steps that expect progress or a halt. It looks at the
// second half of each: in the first, what was under way lands and leaders change.
var Expectation = Checker{Name: "expectation", Check: checkExpectations, Violations: unmetSteps}

func checkExpectations(rec *record.Record) finding.Finding {
	if !slices.ContainsFunc(rec.Plan.Faults, func(f plan.Fault) bool { return f.Expect != "" }) {
		return NotApplicable("No step expects progress or a halt.")
	}
	worst := finding.Finding{Verdict: finding.Pass}
	steps := judgeSteps(rec)
	// A step that cannot be judged must not hide a later one that failed.
	for _, f := range steps {
		if f.Verdict.Severity() > worst.Verdict.Severity() {
			worst = f
		}
	}
	switch {
	case len(steps) == 0:
		return NotJudged("No step that expects progress or a halt began.")
	case worst.Verdict != finding.Pass:
		return worst
	}
	return Passed("%s expected progress or a halt, and got it.", plural.Of(len(steps), "step"))
}

func unmetSteps(rec *record.Record) []finding.Finding {
	return slices.DeleteFunc(judgeSteps(rec), func(f finding.Finding) bool { return f.Verdict == finding.Pass })
}

func judgeSteps(rec *record.Record) (steps []finding.Finding) {
	growth := logGrowth(rec)
	for i, fault := range rec.Faults {
		if rec.Plan.Faults[i].Expect != "" && fault.Started {
			steps = append(steps, judgeStep(rec, i, growth))
		}
	}
	return steps
}

func judgeStep(rec *record.Record, i int, growth []*record.Decision) finding.Finding {
	fault := rec.Faults[i]
	expect := rec.Plan.Faults[i].Expect
	step := fmt.Sprintf("Step %d (%s)", i+1, fault.Summary)
	end := min(fault.End, rec.Healed)
	middle := (fault.Start + end) / 2
	first := slices.IndexFunc(growth, func(d *record.Decision) bool { return middle <= d.At && d.At < end })
	f := finding.Finding{Verdict: finding.Violation, Cause: "expected " + string(expect), At: middle}
	pace := usualPace(growth)
	switch {
	case rec.Outgrown != "" && end >= rec.Ended:
		return finding.Finding{Verdict: finding.Inconclusive, Cause: "ended early", Summary: step + " was still in force when the run was stopped."}
	case end-middle < 2*pace && (expect == plan.ExpectHalt || first < 0):
		f.Verdict = finding.Inconclusive
		f.Cause = "short step"
		f.Summary = fmt.Sprintf("%s is too short to judge: commits come about every %v, so give it at least %v.", step, Round(pace), Round(4*pace))
		return f
	case expect == plan.ExpectProgress && first < 0:
		f.Summary = fmt.Sprintf("%s expects progress, but nothing new was committed from %v to %v.", step, Round(middle), Round(end))
	case expect == plan.ExpectHalt && first >= 0:
		grown := growth[first]
		f.Summary = fmt.Sprintf("%s expects a halt, but %s committed height %d at %v.", step, rec.Plan.Name(grown.Node), grown.Height, Round(grown.At))
		if grown.Node.IsClient() {
			f.Summary = fmt.Sprintf("%s expects a halt, but a write of %s succeeded at %v.", step, rec.Plan.Name(grown.Node), Round(grown.At))
		}
		f.Nodes = []plan.ID{grown.Node}
		f.Height = grown.Height
		f.At = grown.At
		f.Events = []int{grown.Event}
	default:
		return finding.Finding{Verdict: finding.Pass}
	}
	return unlessStarved(rec, f, fault.Start, end)
}

// logGrowth returns each honest decision of a height that no honest node had reached.
// Without a log, or with one whose times are late, the writes that succeeded take their place.
func logGrowth(rec *record.Record) (growth []*record.Decision) {
	if rec.Guarantee.Log == record.NoLog || rec.Guarantee.Polled {
		for i := range rec.History {
			op := &rec.History[i]
			if wrote(*op) {
				growth = append(growth, &record.Decision{Node: op.Client, At: op.End, Event: op.Return})
			}
		}
		slices.SortFunc(growth, func(a, b *record.Decision) int { return a.Event - b.Event })
		return growth
	}
	var top uint64
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		if rec.Honest(d.Node) && d.Height > top {
			growth = append(growth, d)
			top = d.Height
		}
	}
	return growth
}

// usualPace returns the median time that the log took to grow by one entry.
func usualPace(growth []*record.Decision) time.Duration {
	if len(growth) == 0 {
		return 0
	}
	gaps := make([]time.Duration, len(growth))
	var before time.Duration
	for i, d := range growth {
		gaps[i] = d.At - before
		before = d.At
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2]
}
