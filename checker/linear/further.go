package linear

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// droppedAnswersNote ends the detail of a later violation, which may show a blamed operation as unanswered.
const droppedAnswersNote = "The operations blamed for earlier violations are treated as having an unknown outcome.\n"

// Further lists the violations after the first in a history of so many operations. Each call of rejudge must take
// the answer that the last violation blames as never given, and judge again; it returns false if there is none to take.
// That only makes the history demand less, so each violation is real. If the budget ends first, the last finding says so.
func Further(operations int, o Options, rejudge func() (finding.Finding, bool)) (found []finding.Finding) {
	budget := cmp.Or(o.Budget, defaultBudget)
	for spent := 0; spent < budget; spent += operations {
		f, judged := rejudge()
		if judged && (f.Verdict == finding.Inconclusive || f.Verdict == finding.Error) {
			return append(found, f)
		}
		if !judged || f.Verdict != finding.Violation {
			return found
		}
		f.Detail += droppedAnswersNote
		// A page keeps its whole history in memory.
		if slices.ContainsFunc(found, func(earlier finding.Finding) bool { return earlier.Cause == f.Cause }) {
			f.Page = nil
		}
		found = append(found, f)
	}
	return append(found, finding.Finding{
		Verdict: finding.Inconclusive, Cause: "too many violations",
		Summary: fmt.Sprintf("The search for other violations spent its budget of %d steps on %d of them; raise it with --check-budget.", budget, len(found)+1),
	})
}

// violations lists all of a record's, whatever its model.
func violations(judge Judge, rec *record.Record, o Options) []finding.Finding {
	o.Independent = false
	first := judge(rec, o)
	last := first
	return append([]finding.Finding{first}, Further(len(rec.History), o, func() (finding.Finding, bool) {
		culprit, found := blamed(rec.History, last)
		if !found {
			return finding.Finding{}, false
		}
		weaker := *rec
		weaker.History = slices.Clone(rec.History)
		weaker.History[culprit].Result = record.Result{Outcome: record.Unknown}
		weaker.History[culprit].Return = len(rec.Trace)
		rec = &weaker
		last = judge(rec, o)
		return last, true
	})...)
}

// blamed returns the operation whose answer came at the finding's time, or else the one that was answered last.
func blamed(history []record.Operation, f finding.Finding) (culprit int, found bool) {
	answered := slices.DeleteFunc(slices.Clone(f.Operations), func(id int) bool { return history[id].Result.Outcome == record.Unknown })
	if len(answered) == 0 {
		return 0, false
	}
	atThatTime := slices.DeleteFunc(slices.Clone(answered), func(id int) bool { return history[id].End != f.At })
	if len(atThatTime) > 0 {
		answered = atThatTime
	}
	return slices.MaxFunc(answered, func(a, b int) int { return history[a].Return - history[b].Return }), true
}
