package jepsen

import (
	"slices"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// untuple takes the keys out of the values, if those are Jepsen's [key value]
// tuples. A register can hold pairs too, so only the model can tell.
func (h *wholeHistory) untuple() error {
	first := slices.IndexFunc(h.operations, func(o operation) bool { return o.argument.isPair() && h.isTuple(o.f, o.argument) })
	if first < 0 && !h.model.takesInitial && onlyPairs(h.operations) {
		// A list or a set of pairs is never read as [key collection].
		first = slices.IndexFunc(h.operations, func(o operation) bool {
			return o.returnsValue() && o.result.isPair() && !o.result.items[0].isCollection() && o.result.items[1].isCollection()
		})
	}
	if first < 0 {
		return nil
	}
	return takeKeys(h.operations, h.operations[first].line)
}

// takeKeys reads each value as a tuple, as that on a line is known to be.
func takeKeys(operations []operation, line int) error {
	for i := range operations {
		o := &operations[i]
		switch {
		case o.f == "cas":
			o.argument = nestSwap(o.argument)
			o.result = nestSwap(o.result)
		case !o.returnsValue() || !namesNoKey(o.argument):
		case o.outcome != record.OK:
			// It has no key, and needs none.
			o.argument = value{}
			continue
		case o.result.isPair():
			o.argument = listOf(o.result.items[0], value{})
		}
		if !o.argument.isPair() {
			return malformed(o.line, "%s is not a [key value] tuple, though the value on line %d is", brief(o.argument.String()), line)
		}
		o.key = o.argument.items[0]
		o.argument = o.argument.items[1]
		switch {
		case o.result.isPair() && o.result.items[0].String() == o.key.String():
			o.result = o.result.items[1]
		case o.outcome == record.OK && o.returnsValue():
			return malformed(o.lastLine, "%s is not a [key value] tuple for the key %s", brief(o.result.String()), brief(o.key.String()))
		default:
			o.result = value{}
		}
	}
	return nil
}

// namesNoKey reports whether a read's invocation is nil or [nil nil].
func namesNoKey(v value) bool { return v.kind == nilKind || lacksVersion(v) }

// nestSwap turns [key from to] into [key [from to]].
func nestSwap(v value) value {
	if v.kind == listKind && len(v.items) == 3 {
		return listOf(v.items[0], listOf(v.items[1:]...))
	}
	return v
}

// onlyPairs reports whether all that was written and read could be [key value] tuples.
func onlyPairs(operations []operation) bool {
	return !slices.ContainsFunc(operations, func(o operation) bool {
		if o.returnsValue() {
			return o.key.kind != nilKind || o.outcome == record.OK && !o.result.isPair()
		}
		return o.f == "cas" || o.filled || o.key.kind != nilKind || !o.argument.isPair() || lacksVersion(o.argument)
	})
}

// pairsOrTuples is for a file that may show one register that holds pairs, or many registers whose reads are
// invoked without their keys. A pass of the first is one of the second too. A violation must hold for both.
func pairsOrTuples(prepare preparer) preparer {
	return func(h *wholeHistory) (judge, error) {
		if !onlyPairs(h.operations) {
			return prepare(h)
		}
		asPairs, err := prepare(h)
		return func(o linear.Options) (Result, error) {
			result, err := asPairs(o)
			if err != nil || result.Verdict != finding.Violation {
				return result, err
			}
			keyed := h.with(slices.Clone(h.operations))
			err = takeKeys(keyed.operations, keyed.operations[0].line)
			if err != nil {
				return result, err
			}
			return violationOr(keyed, prepare, o, "pairs or tuples", "The history is not linearizable if it shows one register that holds pairs, "+
				"but may be if the pairs are [key value] tuples. If they are tuples, invoke each read with [key nil]. If not, give each event the same :key.")
		}, err
	}
}

// violationOr judges a history, and gives either its violation or an inconclusive result with that cause and summary.
func violationOr(h *wholeHistory, prepare preparer, o linear.Options, cause, summary string) (Result, error) {
	judge, err := prepare(h)
	if err != nil {
		return Result{}, err
	}
	result, err := judge(o)
	if result.Verdict != finding.Violation {
		result = Result{Finding: finding.Finding{Checker: linear.Name, Verdict: finding.Inconclusive, Cause: cause, Summary: summary}}
	}
	return result, err
}
