package checker

import (
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Search is a Check that can go on past a violation. It shows each one to stopsAt, and returns it if that says true.
// If it goes on without the node that was at fault, it also shows NodeSkipped.
type Search func(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding

// NodeSkipped is the finding of a Search that cannot judge all that a node does after its violation.
func NodeSkipped() finding.Finding {
	return NotJudged("This checker cannot judge all that a node does after its known violation, so it may have missed others.")
}

// Searching returns the checker whose Check and Violations are both the search.
func Searching(name string, needs plan.Capabilities, search Search) Checker {
	check := func(rec *record.Record) finding.Finding {
		return search(rec, func(finding.Finding) bool { return true })
	}
	violations := func(rec *record.Record) (all []finding.Finding) {
		search(rec, func(f finding.Finding) bool {
			isRepeat := f.Verdict == finding.NotJudged && slices.ContainsFunc(all, func(other finding.Finding) bool { return other.Summary == f.Summary })
			if !isRepeat {
				all = append(all, f)
			}
			return false
		})
		return all
	}
	return Checker{Name: name, Needs: needs, Check: check, Violations: violations}
}
