package jepsen

import (
	"cmp"
	"slices"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// search looks for a linearization of operations that it has translated.
type search func(*linear.Import, linear.Options) finding.Finding

// linearizable judges by the search that translate returns. gather, if not nil, finds the evidence for a violation's cause.
func linearizable(translate func(*Model, []operation) (search, error), gather func(e *evidence, example, all []operation)) preparer {
	return func(h *wholeHistory) (judge, error) {
		operations := slices.DeleteFunc(slices.Clone(h.operations), func(o operation) bool { return o.void })
		imported := importOperations(operations)
		search, err := translate(h.model, operations)
		return func(o linear.Options) (Result, error) {
			result := Result{Finding: search(imported, o)}
			var example []operation
			for _, id := range result.Operations {
				example = append(example, operations[id])
				result.Counterexample = append(result.Counterexample, operations[id].public())
			}
			switch {
			case result.Verdict == finding.Violation && gather != nil:
				e := &evidence{model: h.model}
				gather(e, example, h.operations)
				e.explain(&result.Finding)
			case len(operations) == 0 && slices.ContainsFunc(h.operations, h.isRightRefusal):
				summary := "The history is linearizable: no operation took effect, and the register rightly refused a cas from a value that it never held."
				result.Finding = finding.Finding{Verdict: finding.Pass, Summary: summary}
			case result.Verdict == finding.Pass && !slices.ContainsFunc(operations, observes):
				result.Verdict = finding.NotJudged
			}
			result.Checker = linear.Name
			return result, nil
		}, err
	}
}

// isRightRefusal reports whether an operation is a cas that an unwritten register must refuse, and that failed
// with no error. That is an answer of the store, which a cluster that nobody could reach does not give.
func (h *wholeHistory) isRightRefusal(o operation) bool {
	return o.f == "cas" && !o.hasError && o.argument.isPair() && o.argument.items[0].String() != h.model.initial.String()
}

// observes reports whether an operation's answer depends on what its key held.
func observes(o operation) bool {
	return o.outcome == record.Failed || o.outcome == record.OK && !isBlindWrite(o.f)
}

func importOperations(operations []operation) *linear.Import {
	im := &linear.Import{
		Calls:  make([]linear.Call, len(operations)),
		Label:  func(id int) string { return operations[id].label() },
		Source: func(id int) string { return operations[id].source() },
	}
	var keys numbering
	for id := range operations {
		o := &operations[id]
		o.Key = keys.number(o.key)
		im.Calls[id] = o.Call
		if o.logged > 0 {
			im.Hint = append(im.Hint, id)
		}
	}
	slices.SortFunc(im.Hint, func(a, b int) int { return cmp.Compare(operations[a].logged, operations[b].logged) })
	im.Keys = keyNames(&keys)
	return im
}

func keyNames(keys *numbering) []string {
	names := []string{"the only key"}
	for key := range len(keys.texts) {
		names = append(names, "key "+keys.text(key+1))
	}
	return names
}
