package totals

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

func write(value int64, outcome record.Outcome) record.Operation {
	return record.Operation{Op: plan.Op{Kind: plan.Write, Value: value}, Result: record.Result{Outcome: outcome}}
}

func read(values ...int64) record.Operation {
	return record.Operation{Result: record.Result{Outcome: record.OK, Values: values}}
}

// inTurn runs one operation a second, each answered by n1.
func inTurn(history ...record.Operation) *record.Record {
	for i := range history {
		op := &history[i]
		op.Call = 2 * i
		op.Return = 2*i + 1
		op.End = time.Duration(i+1) * time.Second
		op.AnsweredBy = []plan.ID{0}
	}
	return &record.Record{Plan: &plan.Plan{Nodes: []plan.Node{{Name: "n1"}}}, History: history, Header: record.Header{Healed: time.Minute}}
}

func TestCounts(t *testing.T) {
	const ok = record.OK
	overlapping := inTurn(write(1, ok), read())
	overlapping.History[0].Return = 5
	lagging := inTurn(write(1, ok), read(1), read())
	lagging.Healed = 0
	for name, c := range map[string]struct {
		rec  *record.Record
		look study
		want finding.Totals
	}{
		"a list": {
			inTurn(write(1, ok), write(2, ok), write(3, ok), write(4, record.Unknown), read(2, 2), read(1, 1, 1), write(5, ok)), studyList,
			finding.Totals{Acknowledged: 4, Lost: 2, Stale: 1, Duplicated: 2, LostFrom: 2 * time.Second, LostUntil: 3 * time.Second, LostBy: []string{"n1"}},
		},
		"a read that overlaps":              {overlapping, studyList, finding.Totals{Acknowledged: 1}},
		"a member that lags after the heal": {lagging, studyList, finding.Totals{Acknowledged: 1, Stale: 1}},
		"a register": {
			inTurn(write(1, ok), write(2, ok), read(1), write(3, ok), write(4, ok), write(5, record.Failed), read(3)), studyRegister,
			finding.Totals{Acknowledged: 4, Lost: 1, Overwritten: 1, LostFrom: 5 * time.Second, LostUntil: 5 * time.Second, LostBy: []string{"n1"}},
		},
		"a register whose write shows later": {
			inTurn(write(1, ok), write(2, ok), read(1), read(2), write(3, ok), read(3)), studyRegister, finding.Totals{Acknowledged: 3, Stale: 1},
		},
		"an unknown write that lands late": {inTurn(write(1, record.Unknown), write(2, ok), read(1)), studyRegister, finding.Totals{Acknowledged: 1}},
	} {
		if diff := cmp.Diff(&c.want, count(c.rec, c.look)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestALossOutranksAnEarlierStaleRead(t *testing.T) {
	judge := OfLists(func(*record.Record, linear.Options) finding.Finding {
		return finding.Finding{Verdict: finding.Violation, Cause: "stale read"}
	})
	for want, last := range map[string]record.Operation{"stale read": read(1, 2), "lost write": read(1)} {
		got := judge(inTurn(write(1, record.OK), read(), write(2, record.OK), last), linear.Options{}).Cause
		if got != want {
			t.Errorf("a last read of %v gives %q, want %q", last.Result.Values, got, want)
		}
	}
}

// A pass over the writes for each read would take minutes here.
func TestALongListThatLosesEverything(t *testing.T) {
	const writes = 200_000
	var history []record.Operation
	for value := range int64(writes) {
		history = append(history, write(value+1, record.OK), read())
	}
	got := count(inTurn(history...), studyList)
	if got.Lost != writes {
		t.Errorf("got %v", got)
	}
}
