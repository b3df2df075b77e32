// Package linear checks that what the clients saw is linearizable.
//
// Each key is judged alone. A pass rests on an order of its operations that
// replays through the model, or on porcupine's search; a violation rests on
// porcupine, or on a Refuter where porcupine gives up. The committed log, a model's
// own analysis and the pruned search only say where to look.
//
// Give it a model with Porcupine. NewObject is the faster way, for a state that
// is comparable, and the rest of the package is for writing an Analysis.
package linear

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// Name is the checker's name in findings and in a control's expect.
const Name = "linearizability"

// defaultBudget keeps a search within about 256 MB.
const defaultBudget = 4_000_000

// Options tune the checker. The zero value is ready to use.
type Options struct {
	// Independent also runs porcupine on each whole key with no hints, as a check on the checker.
	Independent bool
	// Budget bounds each search of a key, in steps of the model, so that a verdict
	// does not depend on the machine's load. Zero means the default.
	Budget int
}

// crossCheckBudget is the budget of the search without hints. It is less than the
// whole, since no verdict waits on it and unknown appends would always use it up.
func (o Options) crossCheckBudget(operations int) *Budget {
	const share, stepsPerOperation = 20, 200
	return &Budget{min(o.Budget, o.Budget/share+stepsPerOperation*operations)}
}

// Judge decides whether a record's history fits one model.
type Judge func(*record.Record, Options) finding.Finding

// Checker returns the linearizability checker for a model, which may be nil.
func Checker(judge Judge, o Options) checker.Checker {
	check := func(rec *record.Record) finding.Finding {
		if judge == nil {
			return checker.NotApplicable("The workload has checkers of its own, and no sequential model.")
		}
		return judge(rec, o)
	}
	all := func(rec *record.Record) []finding.Finding { return violations(judge, rec, o) }
	return checker.Checker{Name: Name, Check: check, Violations: all}
}

// input is a history to judge, and the way to word it.
type input[Op any] struct {
	keys   []*keyHistory[Op]
	name   func(key int64) string
	labels labels[Op]
	// explain sums up the counterexample of one key.
	explain func(k *keyHistory[Op], example History[Op]) finding.Finding
}

// check reports the violation that came first.
func check[State comparable, Op any](m *Model[State, Op], in input[Op], o Options) finding.Finding {
	o.Budget = cmp.Or(o.Budget, defaultBudget)
	var total summary
	var earliest *finding.Finding
	for _, k := range in.keys {
		d := m.decide(k.history, k.hint, o.Budget)
		total.operations += len(k.history)
		if slices.ContainsFunc(k.history, func(e Entry[Op]) bool { return e.Return != Never }) {
			total.answered++
		}
		total.settled[d.method]++
		if d.verdict == undecided {
			total.undecided = append(total.undecided, in.name(k.key))
		}
		// One violation is reported, so a cross-check of further ones would be wasted.
		if o.Independent && d.method != bySearch && earliest == nil {
			second := m.search(k.history, o.crossCheckBudget(len(k.history)))
			switch second {
			case undecided:
				total.unconfirmed = append(total.unconfirmed, in.name(k.key))
			case d.verdict:
			default:
				return disagreement(in.name(k.key), second)
			}
		}
		if d.verdict != invalid {
			continue
		}
		f := m.violation(in.explain(k, d.example), d.example, in.labels)
		if earliest == nil || f.At < earliest.At {
			earliest = &f
		}
		if earliest.At == 0 {
			break
		}
	}
	if earliest != nil {
		return *earliest
	}
	return total.finding(o)
}

func disagreement(key string, plain verdict) finding.Finding {
	says := map[verdict]string{valid: "accepts what the checker rejected", invalid: "rejects what the checker accepted"}
	return finding.Finding{
		Verdict: finding.Error, Cause: "the checker disagrees with porcupine",
		Summary: fmt.Sprintf("On %s plain porcupine %s, which is a bug in Faultline.", key, says[plain]),
	}
}
