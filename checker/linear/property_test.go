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
	"github.com/faultline/faultline/workloads"
)

var cases = flag.Uint64("cases", 10_000, "random histories for each property test")

// smallRecord is of the register workload half of the time.
func smallRecord(r *rand.Rand) (*record.Record, []int) {
	s := shape{
		operations: 1 + r.IntN(16), clients: 1 + r.IntN(5), keys: 1 + r.IntN(4)/3,
		unknownPercent: []int{0, 10, 35}[r.IntN(3)], values: []int{0, 0, 0, 3}[r.IntN(4)], swapPercent: 30 * r.IntN(4),
	}
	if r.IntN(2) == 0 {
		// Plain porcupine tries every order of appends, so these must be shorter.
		s.workload, s.operations = []string{workloads.Append, workloads.Set, workloads.Bank}[r.IntN(3)], 1+r.IntN(10)
	}
	return generate(r, s)
}

// corrupt changes one operation, which may or may not leave the history valid.
func corrupt(r *rand.Rand, rec *record.Record) {
	h, workload := rec.History, rec.Plan.Workload.Name
	o, other := &h[r.IntN(len(h))], h[r.IntN(len(h))]
	values := slices.Clone(o.Result.Values)
	switch {
	case r.IntN(8) == 0:
		o.Result = record.Result{}
	case r.IntN(6) == 0:
		o.Call = r.IntN(h[len(h)-1].Call + 2)
		o.Return = o.Call + r.IntN(6)
	case o.Op.Kind == plan.CAS && r.IntN(3) == 0:
		o.Op.Old = other.Op.Value
	case o.Op.Kind == plan.CAS:
		o.Result.Outcome = []record.Outcome{record.OK, record.Failed, record.OK}[o.Result.Outcome]
	case o.Op.Kind == plan.Transfer && r.IntN(2) == 0:
		o.Op.Old, o.Op.To = other.Op.Old, other.Op.To
	case o.Op.Kind == plan.Write || o.Op.Kind == plan.Append:
	case len(values) > 0 && r.IntN(2) == 0:
		i, j := r.IntN(len(values)), r.IntN(len(values))
		values[i], values[j] = values[j], values[i]
		o.Result.Values = values[r.IntN(2):]
	case workload == workloads.Bank || other.Op.Kind == plan.Read:
		o.Result = record.Result{Outcome: record.OK, Values: other.Result.Values}
	case workload == workloads.Register:
		o.Result = record.Result{Outcome: record.OK, Values: []int64{other.Op.Value}}
	default:
		o.Result = record.Result{Outcome: record.OK, Values: append(values, other.Op.Value)}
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
			corrupt(r, rec)
		}
		hint(r, rec, applied)
		want := map[bool]finding.Verdict{true: finding.Pass, false: finding.Violation}[plainPorcupine(rec.Plan.Workload.Name, rec.History)]
		f := Checker(Options{}).Run(rec)
		var example []record.Operation
		for _, id := range f.Operations {
			example = append(example, rec.History[id])
		}
		if f.Verdict != want || plainPorcupine(rec.Plan.Workload.Name, example) != (want == finding.Pass) {
			t.Fatalf("seed %d: want %s, got %s: %s\n%s\n%s", seed, want, f.Verdict, f.Summary, f.Detail, dump(rec.History))
		}
		seen[want]++
	}
	if t.Log(seen); min(seen[finding.Pass], seen[finding.Violation]) < *cases/5 {
		t.Errorf("the verdicts are lopsided: %v", seen)
	}
}

// probe holds a model to its duties on one valid history. It returns what went
// wrong, and whether the subset would have looked invalid without the projection.
func probe[State comparable, Op any](r *rand.Rand, m *model[State, Op], h history[Op]) (flaw string, naiveAlarm bool) {
	s, subset := m.study(h), tidy(r.Perm(len(h))[r.IntN(len(h)):])
	s.guess(&budget{defaultBudget})
	if m.search(s.project(subset), &budget{never}) != valid {
		flaw = fmt.Sprint("the projection of ", subset, " is invalid")
	}
	if m.excerpt != nil && m.search(m.excerpt(h, r.Perm(len(h))), &budget{never}) != valid {
		flaw = "an excerpt is invalid"
	}
	if v, order, _ := m.scout(h, &budget{defaultBudget}); v != valid || !m.replays(h, order) {
		flaw = "the scout finds no order"
	}
	return flaw, m.search(h.pick(subset), &budget{never}) == invalid
}

// textAction takes a register's or a list's operation as one on a string.
type textAction struct{ storeOp }

func (a textAction) ReadOnly() bool { return observes(a.storeOp) }

func (a textAction) Apply(state string) (string, bool) {
	var held []int64
	for _, value := range state {
		held = append(held, int64(value))
	}
	got := apply(&held, a.Op)
	return runes(held), a.Result.Outcome == record.Unknown || got.Outcome == a.Result.Outcome && slices.Equal(got.Values, a.Result.Values)
}

func (a textAction) Leaves() (string, bool) {
	if a.Op.Kind == plan.Read {
		return runes(a.Result.Values), true
	}
	return runes([]int64{a.Op.Value}), a.Op.Kind != plan.Append && !a.ReadOnly()
}

func runes(values []int64) (text string) {
	for _, value := range values {
		text += string(rune(value))
	}
	return text
}

// A counterexample proves something only if no valid history has an invalid projection.
func TestProjectionsOfValidHistoriesAreValid(t *testing.T) {
	naiveAlarms := map[string]uint64{}
	for seed := range *cases {
		r := plan.Stream(seed, "project")
		rec, _ := smallRecord(r)
		for _, k := range splitByKey(rec) {
			var flaw string
			var alarm bool
			kind := rec.Plan.Workload.Name
			switch {
			case kind == workloads.Bank:
				flaw, alarm = probe(r, bank(), k.history)
			case r.IntN(3) == 0:
				actions := make(history[Action], len(k.history))
				for i, e := range k.history {
					actions[i] = entry[Action]{call: e.call, ret: e.ret, op: textAction{e.op}}
				}
				kind = "window"
				flaw, alarm = probe(r, actionModel("", nil), actions)
			case kind == workloads.Register:
				flaw, alarm = probe(r, register(0), k.history)
			default:
				flaw, alarm = probe(r, growing(kind == workloads.Append), k.history)
			}
			if flaw != "" {
				t.Fatalf("seed %d, %s, k%d: %s\n%s", seed, kind, k.key, flaw, dump(rec.History))
			}
			if alarm {
				naiveAlarms[kind]++
			}
		}
	}
	for _, kind := range append(workloads.Names(), "window") {
		if naiveAlarms[kind] < *cases/100 {
			t.Errorf("only %d subsets of %s were invalid before projection, so the test has no teeth", naiveAlarms[kind], kind)
		}
	}
}

// Refusals and banks aside, the study of unique values must leave nothing to a search.
func TestUniqueValuesNeedNoSearch(t *testing.T) {
	for seed := range *cases {
		r := plan.Stream(seed, "settle")
		rec, _ := smallRecord(r)
		for range r.IntN(4) {
			corrupt(r, rec)
		}
		rec.History = slices.DeleteFunc(rec.History, func(o record.Operation) bool { return refused(&o) })
		unique := !slices.ContainsFunc(splitByKey(rec), func(k *keyHistory[storeOp]) bool { return !studyRegister(k.history).unique })
		if !unique || rec.Plan.Workload.Name == workloads.Bank {
			continue
		}
		for _, k := range splitByKey(rec) {
			method := register(0).decide(k.history, nil, defaultBudget).method
			if workload := rec.Plan.Workload.Name; workload != workloads.Register {
				method = growing(workload == workloads.Append).decide(k.history, nil, defaultBudget).method
			}
			if method > byStudy {
				t.Fatalf("seed %d: k%d went to a search\n%s", seed, k.key, dump(rec.History))
			}
		}
	}
}
