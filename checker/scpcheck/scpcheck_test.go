package scpcheck

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/nodetest"
	"github.com/faultline/faultline/internal/nodetest/scptest"
)

// build makes a record of seven nodes, of which five are a quorum and three block,
// from lines such as these. All is on slot 1.
//
//	n2,n3 tell BODY     n1 receives the statement from each
//	n2 forged BODY      the same, under a wrong signature
//	n1 says BODY        the node sends it
//	n1 relays BODY      the node passes it along a route, under a wrong signature
//	n1 decides t5
//	n1 restarts
//	n1 trusts SET
func build(t *testing.T, lines ...string) *record.Record {
	t.Helper()
	p := nodetest.Plan(7)
	keys := sig.NewDirectory(p, p.Crypto)
	rec := &record.Record{Plan: p, Header: record.Header{Crypto: p.Crypto, Guarantee: record.Guarantee{Progress: plan.FirstN(7), Within: time.Second}}}
	for _, line := range lines {
		who, rest, _ := strings.Cut(line, " ")
		verb, text, _ := strings.Cut(rest, " ")
		for id := range p.SetOf(strings.Split(who, ",")).All() {
			message := func(signer plan.ID) []byte {
				return scptest.Message(scptest.Statement(t, p, id, 1, text), keys.Keyring(signer%7))
			}
			e := record.Event{Actor: id}
			switch verb {
			case "tell":
				e = record.Event{Kind: record.Receive, Peer: id, Data: message(id)}
			case "forged":
				e = record.Event{Kind: record.Receive, Peer: id, Data: message(id + 1)}
			case "says":
				e.Kind = record.Send
				e.Peer = (id + 1) % 7
				e.Data = message(id)
			case "relays":
				routed, _ := statement.Decode(message(id + 1))
				routed.Route = []plan.ID{(id + 1) % 7}
				e.Kind = record.Send
				e.Peer = routed.Route[0]
				e.Data = routed.Encode()
			case "decides":
				e.Kind = record.Decide
				e.Num = 1
				e.Data = record.Entry{ID: scptest.Value(t, text).Hash()}.Encode()
			case "restarts":
				e.Kind = record.Boot
				e.Num = 1
			case "trusts":
				e.Kind = record.Configure
				e.Data = []byte(text)
			default:
				t.Fatalf("cannot read %q", line)
			}
			rec.Trace = append(rec.Trace, e)
		}
	}
	if err := rec.Index(); err != nil {
		t.Fatal(err)
	}
	return rec
}

// expect checks that a record gives a violation with that cause, or for "" a pass.
func expect(t *testing.T, c checker.Checker, rec *record.Record, cause string) finding.Finding {
	t.Helper()
	want := finding.Violation
	if cause == "" {
		want = finding.Pass
	}
	f := c.Run(rec)
	if f.Verdict != want || f.Cause != cause {
		t.Errorf("got %s %q (%s), want %s %q", f.Verdict, f.Cause, f.Summary, want, cause)
	}
	return f
}

func expectNotJudged(t *testing.T, c checker.Checker, rec *record.Record) {
	t.Helper()
	f := c.Run(rec)
	if f.Verdict != finding.NotJudged || f.Summary == "" {
		t.Errorf("%s: got %s (%s), want it not judged, with a reason", c.Name, f.Verdict, f.Summary)
	}
}

const (
	tooFew    = "n2,n3 tell "
	blocking  = "n2,n3,n4 tell "
	quorum    = "n2,n3,n4,n5 tell "
	nominated = quorum + "NOMINATE X=[t5] Y=[t5]"
	confirm   = "CONFIRM b=(1,t5) p=1 c=1 h=1"
)

// Each step is justified by the last thing heard, and not by the near misses.
func TestJustified(t *testing.T) {
	const prepared, voted = "PREPARE b=(1,t5) p=(1,t5)", "PREPARE b=(1,t5) p=(1,t5) c=1 h=1"
	for _, c := range []struct {
		given, enough, step, cause string
		misses                     []string
	}{
		{"", quorum + "NOMINATE X=[t5]", "says NOMINATE X=[t5] Y=[t5]", "accept nomination", []string{blocking + "NOMINATE X=[t5]", quorum + "NOMINATE X=[t6]"}},
		{"", blocking + "NOMINATE Y=[t5]", "says NOMINATE X=[t5] Y=[t5]", "accept nomination", []string{tooFew + "NOMINATE Y=[t5]", blocking + "NOMINATE Y=[t6 t5]"}},
		{"", nominated, "says PREPARE b=(1,t5)", "ballot value", []string{blocking + "NOMINATE Y=[t5]", quorum + "NOMINATE Y=[t6]"}},
		{"", quorum + prepared, "says PREPARE b=(1,t5)", "ballot value", []string{blocking + prepared}},
		{nominated, quorum + "PREPARE b=(2,t5)", "says " + prepared, "accept prepared", []string{blocking + "PREPARE b=(1,t5)", quorum + "PREPARE b=(1,t6)"}},
		{nominated, blocking + "PREPARE b=(3,t7) p=(3,t7) p'=(2,t6)", "says PREPARE b=(1,t5) p=(3,t7) p'=(2,t6)", "accept prepared", []string{blocking + "PREPARE b=(3,t7) p=(3,t7) p'=(1,t6)"}},
		{nominated, quorum + prepared, "says " + voted, "confirm prepared", []string{blocking + prepared, quorum + "PREPARE b=(1,t5)"}},
		{blocking + prepared, quorum + "PREPARE b=(2,t7) p=(2,t7) p'=(1,t6)", "says " + voted, "confirm prepared", []string{
			quorum + "PREPARE b=(2,t7) p=(2,t7) p'=(1,t4)", quorum + "PREPARE b=(2,t7) p=(2,t7)",
		}},
		{quorum + "PREPARE b=(3,t7) p=(3,t7) p'=(2,t6)", "n6 tell PREPARE b=(1,t9)", "says PREPARE b=(3,t9)", "ballot value", []string{"n6 tell PREPARE b=(1,t8)"}},
		{"", quorum + voted, "says " + confirm, "accept commit", []string{blocking + voted, quorum + prepared + " h=1"}},
		{"", blocking + confirm, "says " + confirm, "accept commit", []string{
			tooFew + confirm, "n2,n3,n4 forged " + confirm, "n1,n2,n3 tell " + confirm,
			blocking + "CONFIRM b=(2,t5) p=2 c=2 h=2", blocking + confirm + " trusting 0 of (n1)",
		}},
		{"", blocking + "CONFIRM b=(1,t5) p=2 c=1 h=1", "says CONFIRM b=(1,t5) p=2 c=1 h=1", "accept prepared", []string{blocking + confirm}},
		{"", quorum + confirm, "says EXTERNALIZE c=(1,t5) h=1", "confirm commit", []string{blocking + confirm, quorum + voted, quorum + confirm + " trusting 2 of (n2, n7)"}},
		{"", quorum + "EXTERNALIZE c=(1,t5) h=1 trusting 2 of (n2, n7)", "says EXTERNALIZE c=(1,t5) h=inf", "confirm commit", []string{quorum + confirm}},
		{"", quorum + confirm, "decides t5", "decision", []string{blocking + confirm, quorum + "CONFIRM b=(1,t6) p=1 c=1 h=1"}},
		{tooFew + confirm + " trusting 2 of (n2, n3)", "n1 trusts 3 of (n1, n2, n3)", "decides t5", "decision", []string{"n1 trusts 3 of (n1, 2 of (n2, n3), n4)", "n2 trusts 1 of (n2)"}},
		{nominated, quorum + "PREPARE b=(2,t6)", "says PREPARE b=(3,t5)", "counter", []string{blocking + "PREPARE b=(2,t6)", quorum + "PREPARE b=(1,t6)"}},
		{nominated, blocking + "PREPARE b=(9,t6)", "says PREPARE b=(9,t5)", "counter", []string{tooFew + "PREPARE b=(9,t6)", blocking + "PREPARE b=(8,t6)"}},
		{nominated, quorum + "PREPARE b=(1,t5) p=(9,t5)", "says PREPARE b=(9,t5) p=(9,t5)", "counter", []string{blocking + "PREPARE b=(1,t5) p=(9,t5)"}},
		{"", quorum + confirm, "says CONFIRM b=(2,t5) p=1 c=1 h=1", "counter", []string{blocking + confirm}},
		{"", quorum + "CONFIRM b=(2,t5) p=1 c=1 h=1", "says CONFIRM b=(3,t5) p=1 c=1 h=1", "counter", []string{quorum + confirm}},
	} {
		t.Run(c.cause, func(t *testing.T) {
			step := "n1 " + c.step
			cause := "unjustified " + c.cause
			expect(t, justified, build(t, c.given, c.enough, "n1 restarts", step), "")
			late := justified.Run(build(t, c.given, step, c.enough))
			if late.Verdict != finding.Violation {
				t.Error("what came later justified the step")
			}
			for _, miss := range c.misses {
				f := justified.Run(build(t, c.given, miss, step))
				if f.Verdict != finding.Violation || !slices.Equal(f.Nodes, []plan.ID{0}) {
					t.Errorf("%q justified %q", miss, step)
				}
			}
			expect(t, justified, build(t, c.given, c.misses[0], step), cause)
		})
	}
}

func TestAnUnjustifiedStepHidesNoLaterOne(t *testing.T) {
	rec := build(t, "n1 says NOMINATE X=[t5] Y=[t5]", "n1 decides t6")
	others := justified.Others(rec, expect(t, justified, rec, "unjustified accept nomination"))
	if len(others) != 1 || others[0].Cause != "unjustified decision" {
		t.Errorf("got %+v", others)
	}
}

func TestOnlyAnHonestNodesOwnStatementsAreJudged(t *testing.T) {
	byzantine := build(t, "n1 says "+confirm, "n1 says CONFIRM b=(2,t6) p=2 c=2 h=2")
	byzantine.Guarantee.Byzantine = plan.SetOf(0)
	byzantine.Guarantee.Progress = plan.SetOf(1, 2, 3, 4, 5, 6)
	framed := build(t, "n1 relays "+confirm, "n1 relays CONFIRM b=(2,t6) p=2 c=2 h=2")
	for _, c := range Checkers() {
		expectNotJudged(t, c, byzantine)
		expectNotJudged(t, c, framed)
	}
}

func TestConsistent(t *testing.T) {
	const voted = "PREPARE b=(1,t5) p=(1,t5) c=1 h=1"
	for _, c := range []struct {
		cause  string
		shared []string
	}{
		{"", []string{"NOMINATE X=[t5]", "PREPARE b=(1,t5)", "NOMINATE X=[t5 t6] Y=[t6]", voted, voted, confirm, "EXTERNALIZE c=(1,t5) h=1"}},
		{"", []string{voted, "PREPARE b=(1,t5) p=(1,t6) p'=(1,t5) h=1", "PREPARE b=(2,t6) p=(2,t6) p'=(1,t5) c=2 h=2"}},
		{"", []string{voted, "PREPARE b=(2,t5) p=(2,t7) p'=(1,t6) h=1"}},
		{"", []string{"PREPARE b=(4,t6)", confirm}},
		{"ill-formed statement", []string{"PREPARE b=(1,t5) p=(1,t5) c=1"}},
		{"ill-formed statement", []string{"PREPARE b=(1,t5) trusting 2 of (n1)"}},
		{"accepted nominee is not among the votes", []string{"NOMINATE X=[t5] Y=[t6]"}},
		{"h is above b", []string{"PREPARE b=(1,t5) p=(2,t5) h=2"}},
		{"h is not accepted as prepared", []string{"PREPARE b=(1,t6) p=(1,t5) h=1"}},
		{"h is not accepted as prepared", []string{"CONFIRM b=(2,t5) p=1 c=1 h=2"}},
		{"ballot state went back", []string{"CONFIRM b=(2,t5) p=2 c=2 h=2", "CONFIRM b=(3,t5) p=3 c=1 h=3"}},
		{"ballot state went back", []string{"PREPARE b=(1,t6) p=(1,t6) p'=(1,t5)", "PREPARE b=(2,t6) p=(1,t6)"}},
		{"c outlives the abort of h", []string{"PREPARE b=(1,t5) p=(2,t6) p'=(1,t5) c=1 h=1"}},
		{"nominee withdrawn", []string{"NOMINATE X=[t5]", "NOMINATE X=[t6]"}},
		{"commit accepted for two values", []string{confirm, "CONFIRM b=(2,t6) p=2 c=2 h=2"}},
		{"ballot state went back", []string{confirm, "PREPARE b=(2,t5)"}},
		{"ballot state went back", []string{"PREPARE b=(2,t5)", "PREPARE b=(1,t5)"}},
		{"ballot state went back", []string{"PREPARE b=(1,t5) p=(1,t5)", "PREPARE b=(2,t5)"}},
		{"commit accepted after its abort", []string{"PREPARE b=(2,t6) p=(2,t6)", confirm}},
		{"vote to commit after a vote to abort", []string{"PREPARE b=(1,t6)", "PREPARE b=(2,t5) p=(2,t5) c=1 h=2"}},
		{"vote to commit withdrawn", []string{voted, "PREPARE b=(2,t6) p=(1,t5)"}},
	} {
		var lines []string
		for _, body := range c.shared {
			lines = append(lines, "n1 says "+body, "n1 restarts")
		}
		t.Run(c.cause, func(t *testing.T) { expect(t, consistent, build(t, lines...), c.cause) })
	}
}

func TestIntactNodesAcceptNothingContradictory(t *testing.T) {
	for other, cause := range map[string]string{
		"PREPARE b=(2,t6)":                    "",
		"PREPARE b=(2,t5) p=(2,t5) p'=(1,t4)": "",
		"PREPARE b=(1,t5) p=(1,t6)":           "contradictory accepts",
		"PREPARE b=(3,t5) p=(3,t5) p'=(2,t4)": "contradictory accepts",
		"CONFIRM b=(1,t4) c=1 h=1":            "contradictory accepts",
	} {
		expect(t, intactness, build(t, "n2 says "+other, "n1 says "+confirm), cause)
		rec := build(t, "n1 says "+confirm, "n2 says "+other)
		expect(t, intactness, rec, cause)
		rec.Guarantee.Progress.Remove(1)
		expect(t, intactness, rec, "")
	}
}

func TestWhatOneIntactNodeConfirmsAllDo(t *testing.T) {
	const others, prepared = "n2,n3,n4,n5,n6,n7 says ", "PREPARE b=(1,t5) p=(1,t5)"
	for _, c := range []struct{ first, rest, cause string }{
		{"EXTERNALIZE c=(1,t5) h=1", confirm, "confirmation never spread"},
		{prepared + " h=1", prepared, "confirmation never spread"},
		{prepared + " h=1", prepared + " h=1", ""},
		{prepared + " h=1", "PREPARE b=(1,t6) p=(1,t5)", ""},
	} {
		rec := build(t, "n1 says "+c.first, others+c.rest)
		expect(t, intactness, rec, "")
		rec.Ended = time.Minute
		expect(t, intactness, rec, c.cause)
	}
}

func TestAccountability(t *testing.T) {
	const rival = "CONFIRM b=(1,t6) p=1 c=1 h=1"
	lies := []string{
		"n5,n6 tell " + confirm, "n5,n6 says " + rival,
		"n3 tell " + confirm, "n3 forged " + rival,
		"n4 tell " + confirm, "n4 tell PREPARE b=(3,t6)",
	}
	fork := []string{"n1 decides t5", "n2 decides t6"}
	expectNotJudged(t, accountability, build(t, lies...))

	rec := build(t, slices.Concat(lies, fork)...)
	f := expect(t, accountability, rec, "fork with culprits")
	if !slices.Equal(f.Nodes, []plan.ID{4, 5}) || len(f.Events) != 4 {
		t.Fatalf("accused %v with the events %v", f.Nodes, f.Events)
	}
	for i, want := range []string{"n5 slot 1 " + confirm, "n5 slot 1 " + rival, "n6 slot 1 " + confirm, "n6 slot 1 " + rival} {
		got := statement.Describe(rec.Plan, rec.Trace[f.Events[i]].Data)
		if got != want {
			t.Errorf("exhibit %d is %q, want %q", i, got, want)
		}
	}

	unproven := build(t, slices.Concat(lies[2:], fork)...)
	unproven.Guarantee.Byzantine = plan.SetOf(2, 3)
	if f := expect(t, accountability, unproven, "fork without proof"); len(f.Nodes) > 0 {
		t.Errorf("accused %v without proof", f.Nodes)
	}
}

// The rules share one pass, in which each must go on after another has stopped.
func TestOneRulesViolationHidesNoOthers(t *testing.T) {
	rec := build(t, "n1 says "+confirm, "n1 says PREPARE b=(2,t5)", "n2 says CONFIRM b=(1,t6) p=1 c=1 h=1").Sharing()
	expect(t, justified, rec, "unjustified accept commit")
	expect(t, consistent, rec, "ballot state went back")
	expect(t, intactness, rec, "contradictory accepts")
}
