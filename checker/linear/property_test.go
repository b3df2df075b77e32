package linear

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

var cases = flag.Uint64("cases", 10_000, "random histories for each property test")

func smallRecord(r *rand.Rand) (*record.Record, []int) {
	return generate(r, shape{
		operations: 1 + r.IntN(16), clients: 1 + r.IntN(5), keys: 1 + r.IntN(4)/3,
		unknownPercent: []int{0, 10, 35}[r.IntN(3)], values: []int{0, 0, 0, 3}[r.IntN(4)], swapPercent: 30 * r.IntN(4),
	})
}

// corrupt changes one operation, which may or may not leave the history valid.
func corrupt(r *rand.Rand, h []record.Operation) {
	o, other := &h[r.IntN(len(h))], h[r.IntN(len(h))].Op.Value
	switch {
	case r.IntN(8) == 0:
		o.Result = record.Result{}
	case r.IntN(6) == 0:
		o.Call = r.IntN(h[len(h)-1].Call + 2)
		o.Return = o.Call + r.IntN(6)
	case o.Op.Kind == plan.Read:
		o.Result = apply(&other, o.Op)
	case o.Op.Kind == plan.CAS && r.IntN(3) == 0:
		o.Op.Old = other
	case o.Op.Kind == plan.CAS:
		o.Result.Outcome = []record.Outcome{record.OK, record.Failed, record.OK}[o.Result.Outcome]
	}
}

func hint(r *rand.Rand, rec *record.Record, applied []int) {
	switch r.IntN(5) {
	case 0:
	case 1:
		commit(rec, 0, r.Perm(len(rec.History)))
	case 2:
		commit(rec, 0, slices.DeleteFunc(applied, func(int) bool { return r.IntN(5) == 0 }))
	case 3:
		commit(rec, 1, r.Perm(len(rec.History)))
		fallthrough
	default:
		commit(rec, 0, applied)
	}
}

func dump(h []record.Operation) string {
	var text strings.Builder
	for _, o := range h {
		fmt.Fprintf(&text, "%d-%d %v = %v\n", o.Call, o.Return, o.Op, o.Result)
	}
	return text.String()
}

func TestAgreesWithPlainPorcupine(t *testing.T) {
	seen := map[finding.Verdict]uint64{}
	for seed := range *cases {
		r := plan.Stream(seed, "agree")
		rec, applied := smallRecord(r)
		for range r.IntN(4) {
			corrupt(r, rec.History)
		}
		hint(r, rec, applied)
		want := map[bool]finding.Verdict{true: finding.Pass, false: finding.Violation}[plainPorcupine(rec.History)]
		f := Checker(Options{}).Run(rec)
		var example []record.Operation
		for _, id := range f.Operations {
			example = append(example, rec.History[id])
		}
		if f.Verdict != want || plainPorcupine(example) != (want == finding.Pass) {
			t.Fatalf("seed %d: want %s, got %s: %s\n%s\n%s", seed, want, f.Verdict, f.Summary, f.Detail, dump(rec.History))
		}
		seen[want]++
	}
	if t.Log(seen); min(seen[finding.Pass], seen[finding.Violation]) < *cases/5 {
		t.Errorf("the verdicts are lopsided: %v", seen)
	}
}

// A counterexample proves something only if no valid history has an invalid projection.
func TestProjectionsOfValidHistoriesAreValid(t *testing.T) {
	var naiveAlarms uint64
	for seed := range *cases {
		r := plan.Stream(seed, "project")
		rec, _ := smallRecord(r)
		for _, k := range splitByKey(rec) {
			s := studyRegister(k.history)
			if _, suspects := s.analyse(); suspects != nil {
				t.Fatalf("seed %d: a valid history has the suspects %v\n%s", seed, suspects, dump(rec.History))
			}
			subset := tidy(r.Perm(len(k.history))[r.IntN(len(k.history)):])
			if projection := unwrap(s.project(subset)); !plainPorcupine(projection) {
				t.Fatalf("seed %d: the valid\n%s\nhas the invalid projection\n%s", seed, dump(rec.History), dump(projection))
			}
			if !plainPorcupine(unwrap(k.history.pick(subset))) {
				naiveAlarms++
			}
		}
	}
	if naiveAlarms < *cases/10 {
		t.Errorf("only %d subsets were invalid before projection, so the test has no teeth", naiveAlarms)
	}
}

// Without refusals the analysis must leave nothing to the search.
func TestUniqueValuesSettleAllButRefusals(t *testing.T) {
	for seed := range *cases {
		r := plan.Stream(seed, "settle")
		rec, _ := smallRecord(r)
		for range r.IntN(4) {
			corrupt(r, rec.History)
		}
		rec.History = slices.DeleteFunc(rec.History, func(o record.Operation) bool { return refused(&o) })
		for _, k := range splitByKey(rec) {
			if studyRegister(k.history).unique && register(0).decide(k.history, nil, DefaultBudget).method == bySearch {
				t.Fatalf("seed %d: k%d went to the search\n%s", seed, k.key, dump(rec.History))
			}
		}
	}
}

func unwrap(h history[storeOp]) (operations []record.Operation) {
	for _, e := range h {
		operations = append(operations, *e.op)
	}
	return operations
}
