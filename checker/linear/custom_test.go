package linear_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// lists is a porcupine model of the tests' own store, whose state holds slices.
func lists(partition func([]porcupine.Operation) [][]porcupine.Operation) porcupine.Model {
	return porcupine.Model{
		Partition: partition,
		Init:      func() any { return [2][]int64{} },
		Step: func(state, input, output any) (bool, any) {
			held, op, got := state.([2][]int64), input.(plan.Op), output.(record.Result)
			want := apply(&held[op.Key], op)
			return got.Outcome == record.Unknown || got.Outcome == want.Outcome && slices.Equal(got.Values, want.Values), held
		},
	}
}

func TestAPorcupineModelGetsPorcupinesVerdicts(t *testing.T) {
	violations := uint64(0)
	for seed := range *cases / 5 {
		r := plan.Stream(seed, "custom")
		rec, applied := smallRecord(r)
		for range r.IntN(4) {
			corrupt(r, rec)
		}
		hint(r, rec, applied)
		model := lists(nil)
		if seed%2 == 0 {
			model = lists(linear.ByKey)
		}
		f := linear.Porcupine(model)(rec, linear.Options{Independent: true})
		valid := plainPorcupine("append", rec.History)
		if valid && f.Verdict != finding.Pass && f.Verdict != finding.NotJudged || !valid && f.Verdict != finding.Violation {
			t.Fatalf("seed %d: %s: %s\n%s", seed, f.Verdict, f.Summary, dump(rec.History))
		}
		if !valid {
			violations++
		}
	}
	if violations < *cases/50 {
		t.Errorf("only %d histories were invalid", violations)
	}
}

func TestAModelThatRefusesUnknownOutcomesRaisesNoAlarm(t *testing.T) {
	model := lists(nil)
	step := model.Step
	model.Step = func(state, input, output any) (bool, any) {
		legal, next := step(state, input, output)
		return legal && output.(record.Result).Outcome != record.Unknown, next
	}
	f := linear.Porcupine(model)(parse(t, "1-2 write k0 5 = ?", "3-4 read k0 = 5"), linear.Options{})
	if f.Verdict != finding.Error {
		t.Errorf("%s: %s", f.Verdict, f.Summary)
	}
}

func TestAPartitionMustHoldEachOperationOnce(t *testing.T) {
	type history = []porcupine.Operation
	for name, partition := range map[string]func(history) []history{
		"repeats the read": func(h history) []history { return []history{h, h[1:]} },
		"drops the append": func(h history) []history { return []history{nil, h[1:]} },
		"drops Metadata":   func(h history) []history { return []history{{h[0], {Input: h[1].Input, Output: h[1].Output}}} },
	} {
		t.Run(name, func(t *testing.T) {
			staleRead := parse(t, "1-2 append k0 5 = ok", "3-4 read k0 = ok")
			f := linear.Porcupine(lists(partition))(staleRead, linear.Options{})
			if f.Verdict != finding.Error || !strings.Contains(f.Summary, "Partition") {
				t.Errorf("%s: %s", f.Verdict, f.Summary)
			}
		})
	}
}

func TestOnlyOurStoreMustShowTheBooksWithATransfer(t *testing.T) {
	const pay60 = "1-2 transfer k0 a0 a1 60 = ok"
	for _, c := range []struct {
		want  finding.Verdict
		lines []string
	}{
		{finding.Pass, []string{pay60, "3-4 transfer k0 a0 a2 60 = failed", "5-6 read k0 = 1 0 40 160 100 100"}},
		{finding.Pass, []string{"1-2 transfer k0 a0 a1 60 = 1 0 40 160 100 100", "3-4 transfer k0 a0 a2 60 = failed"}},
		{finding.Violation, []string{pay60, "3-4 read k0 = ok"}},
		{finding.Violation, []string{pay60, "3-4 transfer k0 a0 a2 60 = ok"}},
		{finding.Violation, []string{pay60, "3-4 transfer k0 a0 a2 10 = failed"}},
		{finding.Violation, []string{pay60, "3-4 read k0 = 1 0 100 160 100 100"}},
		{finding.Violation, []string{pay60, "3-4 transfer k0 a0 a2 10 = 1 0 90 100 110 100"}},
		{finding.Violation, []string{"1-3 transfer k0 a0 a1 5 cheque 7 = ok", "2-4 transfer k0 a0 a2 5 cheque 7 = ok"}},
	} {
		rec := parse(t, c.lines...)
		rec.Plan.Workload.Name = "bank"
		for log, want := range map[record.LogKind]finding.Verdict{record.NoLog: c.want, record.OwnLog: c.want, record.StoreLog: finding.Violation} {
			rec.Guarantee.Log = log
			f := judge(rec, linear.Options{Independent: true})
			if f.Verdict != want {
				t.Errorf("%q with the log %q: %s: %s", c.lines, log, f.Verdict, f.Summary)
			}
		}
	}
}

func TestALongBankWithoutBooksIsDecided(t *testing.T) {
	for seed := range uint64(10) {
		rec, _ := generate(plan.Stream(seed), shape{workload: "bank", operations: 1000, clients: 10, keys: 5, unknownPercent: 5, swapPercent: 25})
		rec.Guarantee.Log = record.NoLog
		for i := range rec.History {
			if rec.History[i].Op.Kind == plan.Transfer {
				rec.History[i].Result.Values = nil
			}
		}
		f := judge(rec, linear.Options{})
		if f.Verdict != finding.Pass {
			t.Errorf("seed %d: %s: %s", seed, f.Verdict, f.Summary)
		}
		makeStale(rec)
		f = judge(rec, linear.Options{})
		if f.Verdict != finding.Violation {
			t.Errorf("seed %d, with a stale read: %s: %s", seed, f.Verdict, f.Summary)
		}
	}
}
