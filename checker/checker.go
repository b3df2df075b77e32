// Package checker judges records. Each checker is a pure function of one, and
// keeps its own quorum, certificate and store logic: a bug in a node must not
// also be a bug in its judge.
package checker

import (
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/panics"
)

// Checker judges one property.
type Checker struct {
	// Name appears in findings, and in a control's expect.
	Name string
	// Needs is what the system must support. On one that does not, Check is never called and the verdict is "not judged".
	Needs plan.Capabilities
	// Check must give its finding a Verdict. It need not fill in Checker or Assumption.
	Check func(*record.Record) finding.Finding
	// Violations is optional, and lists all that Check could have reported.
	// It is called only if Check's finding is known, which would otherwise hide the rest.
	Violations func(*record.Record) []finding.Finding
}

// Others returns the record's violations besides first, which Run returned. A checker that cannot list them says so.
func (c Checker) Others(rec *record.Record, first finding.Finding) (others []finding.Finding) {
	if c.Violations == nil {
		return []finding.Finding{c.complete(NotJudged("This checker stops at its first violation, which is a known one, so it may have missed others."), rec)}
	}
	var all []finding.Finding
	if p := panics.Catch(func() { all = c.Violations(rec) }); p != nil {
		all = []finding.Finding{c.failed("panic", p.Error())}
	}
	for _, f := range all {
		if f.Cause != first.Cause || f.Summary != first.Summary {
			others = append(others, c.complete(f, rec))
		}
	}
	return others
}

// Run checks the record, and labels a violation with the assumption that the plan
// had broken, if any. If Check panics or gives no valid verdict, the finding is an error.
func (c Checker) Run(rec *record.Record) finding.Finding {
	var f finding.Finding
	if p := panics.Catch(func() { f = c.Check(rec) }); p != nil {
		f = c.failed("panic", p.Error())
		f.Detail = p.Stack
	}
	return c.complete(f, rec)
}

func (c Checker) complete(f finding.Finding, rec *record.Record) finding.Finding {
	switch f.Verdict {
	case finding.Pass, finding.NotJudged, finding.Inconclusive, finding.Error:
	case finding.Violation:
		f.Assumption = rec.Guarantee.Broken
	case "":
		f = c.failed("no verdict", "returned a finding without a Verdict; for a pass, return checker.Passed")
	default:
		f = c.failed("unknown verdict", fmt.Sprintf("returned the verdict %.40q, which package finding does not define", f.Verdict))
	}
	f.Checker = c.Name
	return f
}

func (c Checker) failed(cause, what string) finding.Finding {
	return finding.Finding{Verdict: finding.Error, Cause: cause, Summary: fmt.Sprintf("The checker %s %s.", c.Name, what)}
}

// Passed returns a pass that says what was examined.
func Passed(format string, args ...any) finding.Finding {
	return finding.Finding{Verdict: finding.Pass, Summary: fmt.Sprintf(format, args...)}
}

// NotJudged returns the finding of a checker that had nothing to judge, with the reason.
// It is shown beside the run's verdict, since the reader would assume that the property was checked.
func NotJudged(format string, args ...any) finding.Finding {
	return finding.Finding{Verdict: finding.NotJudged, Summary: fmt.Sprintf(format, args...)}
}

// NotApplicable is NotJudged for a reason that is routine, such as a plan without
// a restart. It is shown only where all checkers are listed.
func NotApplicable(format string, args ...any) finding.Finding {
	f := NotJudged(format, args...)
	f.Cause = finding.NotApplicable
	return f
}

// Round shortens a time for a sentence.
func Round(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
