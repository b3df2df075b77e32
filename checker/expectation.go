package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Expectation judges the steps that expect progress or a halt. It looks at the
// second half of each: in the first, what was under way lands and leaders change.
var Expectation = Checker{Name: "expectation", Check: checkExpectations}

func checkExpectations(rec *record.Record) finding.Finding {
	judged := 0
	for i, fault := range rec.Faults {
		expect := rec.Plan.Faults[i].Expect
		if expect == "" || !fault.Started {
			continue
		}
		judged++
		end := min(fault.End, rec.Healed)
		middle := (fault.Start + end) / 2
		grown := firstGrowth(rec, middle, end)
		f := finding.Finding{Verdict: finding.Violation, Cause: "expected " + string(expect), At: middle}
		switch pace := usualPace(rec); {
		case end-middle < 2*pace && (expect == plan.ExpectHalt || grown == nil):
			f.Verdict, f.Cause = finding.Inconclusive, "short step"
			f.Summary = fmt.Sprintf("Step %d (%s) is too short to judge: commits come about every %v, so give it at least %v.", i+1, fault.Summary, Round(pace), Round(4*pace))
			return f
		case expect == plan.ExpectProgress && grown == nil:
			f.Summary = fmt.Sprintf("Step %d (%s) expects progress, but nothing new was committed from %v to %v.", i+1, fault.Summary, Round(middle), Round(end))
			return unlessStarved(rec, f, fault.Start, end)
		case expect == plan.ExpectHalt && grown != nil:
			f.Summary = fmt.Sprintf("Step %d (%s) expects a halt, but %s committed height %d at %v.", i+1, fault.Summary, rec.Plan.Name(grown.Node), grown.Height, Round(grown.At))
			f.Nodes, f.Height, f.At, f.Events = []plan.ID{grown.Node}, grown.Height, grown.At, []int{grown.Event}
			return unlessStarved(rec, f, fault.Start, end)
		}
	}
	return Passed("%d steps expected progress or a halt, and got it.", judged)
}

// firstGrowth returns the first honest decision in the span of a height that no honest node had reached.
func firstGrowth(rec *record.Record, from, to time.Duration) *record.Decision {
	var top uint64
	for i := range rec.Decisions {
		if d := &rec.Decisions[i]; rec.Honest(d.Node) && d.Height > top {
			if top = d.Height; from <= d.At && d.At < to {
				return d
			}
		}
	}
	return nil
}

// usualPace returns the median time that the log took to grow by one entry.
func usualPace(rec *record.Record) time.Duration {
	var gaps []time.Duration
	var top record.Decision
	for i := range rec.Decisions {
		if d := &rec.Decisions[i]; rec.Honest(d.Node) && d.Height > top.Height {
			gaps, top = append(gaps, d.At-top.At), *d
		}
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2]
}
