package checker

import (
	"regexp"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

func TestFindingsAboutServers(t *testing.T) {
	crash := CrashOn([]*regexp.Regexp{regexp.MustCompile("^(panic: |FAILURE)")})
	line := func(node plan.ID, text string) record.Event { return event(13*second, record.Log, node, text) }
	gap := func(node plan.ID) record.Event {
		return record.Event{Kind: record.Point, Actor: node, Num: 3, Data: []byte(record.GapPoint)}
	}
	death := event(14*second, record.Panic, n1, "the process ended by itself")
	for _, c := range []struct {
		checker Checker
		events  []record.Event
		// says is empty for a pass.
		says string
	}{
		{crash, []record.Event{line(n1, "no FAILURE"), line(n3, "FAILURE"), line(c1, "FAILURE")}, ""},
		{crash, []record.Event{line(n2, "FAILURE 7"), death}, "n2 logged a fatal error at 13s, and kept running: FAILURE 7"},
		{crash, []record.Event{line(n1, "FAILURE 7"), death}, "and died at 14s: FAILURE 7"},
		{crash, []record.Event{line(n1, "FAILURE 7"), event(13*second, record.Down, n1, ""), death}, "kept running"},
		{crash, []record.Event{line(n1, "no room"), death}, "Its last line was: no room"},
		{crash, []record.Event{line(n1, "panic: x"), event(14*second, record.Panic, n1, "it died of a panic: x")}, "n1 panicked at 13s: it died of a panic: x."},
		{Chain, []record.Event{gap(n3)}, ""},
		{Chain, []record.Event{gap(n2)}, "n2's log lacks the entry of height 3"},
	} {
		rec := sound()
		rec.Guarantee.Polled = true
		rec.Trace = append(rec.Trace, c.events...)
		if err := rec.Index(); err != nil {
			t.Fatal(err)
		}
		f := c.checker.Run(rec)
		if (f.Verdict == finding.Violation) != (c.says != "") || !strings.Contains(f.Summary, c.says) {
			t.Errorf("got %s, %q; want %q", f.Verdict, f.Summary, c.says)
		}
	}
}

func TestAWaitIsDatedFromTheLastAnswer(t *testing.T) {
	rec := sound()
	rec.Trace = append(rec.Trace[:7],
		record.Event{Kind: record.Invoke, At: 11 * second, Actor: c1, Num: 2, Data: record.AppendOp(nil, plan.Op{})},
		record.Event{Kind: record.Complete, At: 12 * second, Actor: c1, Num: 2, Data: record.EncodeCompletion(record.Result{Outcome: record.OK}, nil)},
	)
	if err := rec.Index(); err != nil {
		t.Fatal(err)
	}
	f := Liveness.Run(rec)
	if !strings.Contains(f.Summary, "c1 got no answer from 12s to 17s") {
		t.Errorf("got %q", f.Summary)
	}
}

func TestAWaitSaysWhenTheAnswersStopped(t *testing.T) {
	rec := sound()
	rec.History = []record.Operation{{Client: c1, End: 3 * second, Result: record.Result{Outcome: record.OK}}}
	got := describeWait(rec, []plan.ID{c1}, rec.Healed+rec.Guarantee.Within)
	if !strings.Contains(got, "No client had been answered since 3s.") {
		t.Errorf("got %q", got)
	}
}
