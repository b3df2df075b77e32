package jepsen

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
)

// unknownValue is the cause where a write with neither an answer nor a value could explain a violation.
const unknownValue = "unknown value"

func describeUnknownValue(c *call) string {
	return fmt.Sprintf("The history fits no order, but process %d's operation on line %d has neither an answer nor a value, "+
		"so it may have written what was read. Put what each operation writes into its invocation.", c.Process, c.line)
}

// lacksValue reports whether the operation may have written anything.
func lacksValue(o operation) bool {
	return o.Unknown && isBlindWrite(o.f) && o.argument.kind == nilKind
}

// allowingUnknownValues withholds a violation that an unanswered write without a value could explain.
// The keys that have no such write are then judged alone.
func allowingUnknownValues(prepare preparer) preparer {
	return func(h *wholeHistory) (judge, error) {
		if !slices.ContainsFunc(h.operations, lacksValue) {
			return prepare(h)
		}
		// earliest holds the first such write of each key, by the key's JSON, which is what a counterexample has.
		earliest := map[string]call{}
		for _, o := range slices.Backward(h.operations) {
			if lacksValue(o) {
				earliest[string(o.public().Key)] = o.call
			}
		}
		others := h.with(slices.DeleteFunc(slices.Clone(h.operations), func(o operation) bool {
			_, found := earliest[string(o.public().Key)]
			return found
		}))
		whole, err := prepare(h)
		return func(o linear.Options) (Result, error) {
			result, err := whole(o)
			for _, shown := range result.Counterexample {
				write, found := earliest[string(shown.Key)]
				if found && result.Verdict == finding.Violation && write.line <= shown.LastLine {
					return violationOr(others, prepare, o, unknownValue, describeUnknownValue(&write))
				}
			}
			return result, err
		}, err
	}
}

// doubtUnknownSteps withholds a violation that an unanswered transaction without steps could explain.
func (t *transactions) doubtUnknownSteps(f finding.Finding) finding.Finding {
	isCertain := func(a finding.Anomaly) bool { return a.Name != "garbage-read" }
	if f.Verdict != finding.Violation || slices.ContainsFunc(f.Anomalies, isCertain) {
		return f
	}
	for id := range t.calls {
		c := &t.calls[id]
		overlaps := func(shown int) bool { return c.line <= t.calls[shown].lastLine }
		if c.Unknown && len(t.steps[id]) == 0 && slices.ContainsFunc(f.Operations, overlaps) {
			return finding.Finding{Checker: f.Checker, Verdict: finding.Inconclusive, Cause: unknownValue, Summary: describeUnknownValue(c)}
		}
	}
	return f
}
