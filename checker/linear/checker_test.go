package linear_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/workloads/register"
)

func TestAccepts(t *testing.T) {
	for name, lines := range map[string][]string{
		"read during a write":         {"1-9 write k0 5 = ok", "2-3 read k0 = ok", "4-5 read k0 = 5"},
		"keys are apart":              {"1-2 write k0 5 = ok", "3-4 read k1 = ok"},
		"unknown write lands late":    {"1-2 write k0 5 = ?", "3-4 write k0 6 = ok", "5-6 read k0 = 6", "7-8 read k0 = 5"},
		"unknown write never lands":   {"1-2 write k0 5 = ?", "3-4 read k0 = ok"},
		"unseen write spoils a swap":  {"1-2 write k0 5 = ?", "3-4 write k0 6 = ok", "5-6 cas k0 6 7 = failed"},
		"unseen swap spoils a swap":   {"1-2 write k0 6 = ok", "3-4 cas k0 6 8 = ?", "5-6 cas k0 6 7 = failed"},
		"refusal orders two writes":   {"1-3 write k0 5 = ok", "2-4 write k0 6 = ok", "5-6 cas k0 6 7 = failed"},
		"a value is written again":    {"1-2 write k0 5 = ok", "3-4 write k0 6 = ok", "5-6 write k0 5 = ok", "7-8 read k0 = 5"},
		"unknown write hides another": {"1-2 write k0 4 = ?", "3-4 write k0 4 = ok", "5-7 cas k0 4 2 = ok", "6-8 write k0 3 = ok", "9-10 read k0 = 2"},
		"a chain of unknown outcomes": {"1-2 write k0 5 = ?", "3-4 cas k0 5 6 = ?", "5-6 read k0 = 6"},
	} {
		if f := judge(parse(t, lines...), linear.Options{Independent: true}); f.Verdict != finding.Pass {
			t.Errorf("%s: %s: %s", name, f.Verdict, f.Summary)
		}
	}
}

func TestRejects(t *testing.T) {
	for _, c := range []struct {
		cause   string
		example []int
		lines   []string
	}{
		{"stale read", []int{0, 2, 4}, []string{"1-2 write k0 5 = ok", "3-4 read k0 = 5", "5-6 write k0 6 = ok", "7-8 write k0 7 = ok", "9-10 read k0 = 5"}},
		{"stale read", []int{0, 1}, []string{"1-2 write k0 5 = ok", "3-4 read k0 = ok"}},
		{"stale read", []int{0, 1, 2}, []string{"1-9 write k0 5 = ?", "2-3 read k0 = 5", "4-5 read k0 = ok"}},
		{"stale read", []int{1, 2, 3}, []string{"1-2 write k0 4 = ok", "3-4 cas k0 4 5 = ok", "5-6 cas k0 5 6 = ok", "7-8 read k0 = 5"}},
		{"no legal order", []int{0, 1, 2}, []string{"0-4 write k0 2 = ok", "3-10 read k0 = 3", "5-5 cas k0 0 3 = ?"}},
		{"value never written", []int{1}, []string{"1-2 write k0 5 = ok", "3-4 read k0 = 9"}},
		{"value never written", []int{1}, []string{"1-2 cas k0 4 5 = failed", "3-4 read k0 = 5"}},
		{"value from the future", []int{0, 1}, []string{"1-2 read k0 = 5", "3-4 write k0 5 = ok"}},
		{"impossible answer", []int{0}, []string{"1-2 write k0 5 = failed"}},
		{"impossible answer", []int{1}, []string{"1-2 write k0 5 = ok", "3-4 read k0 = 5 5"}},
		{"impossible answer", []int{0}, []string{"3-4 read k0 = 0"}},
		{"two compare-and-sets from one value", []int{0, 1, 2}, []string{"1-2 write k0 5 = ok", "3-6 cas k0 5 6 = ok", "4-7 cas k0 5 7 = ok"}},
		{"compare-and-set from a stale value", []int{0, 1, 2}, []string{"1-2 write k0 5 = ok", "3-4 write k0 6 = ok", "5-6 cas k0 5 7 = ok"}},
		{"wrongly refused compare-and-set", []int{1, 2}, []string{"1-2 write k0 4 = ok", "3-4 write k0 5 = ok", "5-6 cas k0 5 6 = failed"}},
		{"wrongly refused compare-and-set", []int{1, 2, 3}, []string{"1-2 write k0 4 = ?", "3-4 write k0 5 = ok", "5-6 cas k0 5 6 = failed", "7-8 read k0 = 5"}},
		{"no legal order", []int{0, 1}, []string{"1-4 cas k0 5 6 = ok", "2-3 cas k0 6 5 = ok"}},
		{"stale read", []int{0, 1, 2}, []string{"1-2 write k0 5 = ok", "3-4 write k0 6 = ok", "5-6 read k0 = 5", "7-8 write k0 5 = ok"}},
	} {
		rec := parse(t, c.lines...)
		commit(rec, 0, []int{0, 1, 2, 3, 4}[:len(c.lines)])
		f := judge(rec, linear.Options{Independent: true})
		t.Log(f.Summary)
		if f.Verdict != finding.Violation || f.Cause != c.cause || !slices.Equal(f.Operations, c.example) {
			t.Errorf("%q: %s (%s) on %v, want %s on %v", c.lines, f.Verdict, f.Cause, f.Operations, c.cause, c.example)
		}
	}
}

func TestAViolationHidesNoneOnAnotherKey(t *testing.T) {
	rec := parse(t, "1-2 write k0 5 = ok", "3-4 read k0 = ok", "5-6 read k1 = 9")
	c := linear.Checker(workloadOf(rec.Plan).Model, linear.Options{})
	first := c.Run(rec)
	others := c.Others(rec, first)
	if first.Cause != "stale read" || len(others) != 1 || others[0].Cause != "value never written" {
		t.Errorf("the first is %q, and the others are %+v", first.Cause, others)
	}
}

func TestAViolationHidesNoneOnTheSameKey(t *testing.T) {
	for _, test := range []struct{ lines, causes []string }{
		{[]string{"1-2 write k0 5 = ok", "3-4 read k0 = ok", "5-6 read k0 = 5"}, nil},
		{[]string{"1-2 write k0 5 = ok", "3-4 read k0 = ok", "5-6 read k0 = ok", "7-8 read k0 = 9"}, []string{"stale read", "stale read"}},
		{[]string{"1-2 write k0 5 = ok", "3-4 read k0 = ok", "5-6 cas k0 5 6 = failed"}, []string{"wrongly refused compare-and-set"}},
		// The forgiven compare-and-set need not have written.
		{[]string{"1-2 write k0 5 = ok", "3-4 write k0 6 = ok", "5-6 cas k0 5 7 = ok", "7-8 read k0 = 6"}, nil},
	} {
		rec := parse(t, test.lines...)
		c := linear.Checker(workloadOf(rec.Plan).Model, linear.Options{})
		first := c.Run(rec)
		var causes []string
		for _, f := range c.Others(rec, first) {
			causes = append(causes, f.Cause)
		}
		slices.Sort(causes)
		if first.Verdict != finding.Violation || !slices.Equal(causes, test.causes) || c.Run(rec).Summary != first.Summary {
			t.Errorf("%q: after %q come %q, want %q", test.lines, first.Cause, causes, test.causes)
		}
	}
}

func TestASearchForOtherViolationsThatRunsOutIsNoPass(t *testing.T) {
	found := linear.Further(10, linear.Options{Budget: 30}, func() (finding.Finding, bool) { return finding.Finding{Verdict: finding.Violation}, true })
	if len(found) != 4 || found[3].Verdict != finding.Inconclusive {
		t.Errorf("got %+v", found)
	}
}

func TestFindingTellsTheStory(t *testing.T) {
	rec := parse(t, "1-2 write k0 5 = ok", "3-4 write k0 6 = ok", "5-6 read k0 = 5", "7-8 write k1 777 = ok")
	got := judge(rec, linear.Options{})
	want := "Client c3 read k0 as 5 at 6s (answered by n2), which was stale: c2's write of 6 had completed at 4s, before it began."
	if diff := cmp.Diff([]any{want, []plan.ID{1}, "6s"}, []any{got.Summary, got.Nodes, got.At.String()}); diff != "" {
		t.Error(diff)
	}
	rec.Plan.Nodes[1].Name, rec.Plan.Clients[0].Name = "<img src=x>", "</script><img src=y>"
	page, err := got.Page()
	if err != nil || !strings.Contains(page, "write k0 6") || strings.Contains(page, "write k1") {
		t.Fatalf("the page does not show just the counterexample (error %v)", err)
	}
	if strings.Contains(page, "<img") || strings.Contains(page, `\u003cimg`) || !strings.Contains(page, `lt;img src=x`) {
		t.Error("a name reached the page as markup")
	}
}

func TestLogIsAProofAcrossGapsAndLiars(t *testing.T) {
	rec, applied := generate(plan.Stream(1), shape{operations: 300, clients: 5, keys: 2, unknownPercent: 5, swapPercent: 30})
	commit(rec, 0, applied)
	rec.Decisions = slices.Delete(rec.Decisions, 3, 6)
	commit(rec, 1, applied[:100])
	slices.Reverse(applied)
	commit(rec, 2, slices.Repeat(applied, 2))
	rec.Guarantee.Byzantine = plan.SetOf(2)
	if f := judge(rec, linear.Options{Budget: 1}); f.Verdict != finding.Pass || !strings.Contains(f.Summary, "2 keys by the committed log") {
		t.Errorf("%s: %s", f.Verdict, f.Summary)
	}
	if f := judge(rec, linear.Options{Budget: 1, Independent: true}); f.Verdict != finding.Pass || !strings.Contains(f.Summary, "spent its budget on k0") {
		t.Errorf("%s: %s", f.Verdict, f.Summary)
	}
}

func TestSpentBudgetIsInconclusive(t *testing.T) {
	rec, _ := generate(plan.Stream(1), shape{operations: 300, clients: 5, keys: 1, values: 3, swapPercent: 30})
	f := judge(rec, linear.Options{Budget: 500})
	if f.Verdict != finding.Inconclusive || !strings.Contains(f.Summary, "k0") || !strings.Contains(f.Summary, "--check-budget") {
		t.Errorf("%s: %s", f.Verdict, f.Summary)
	}
	if f := judge(rec, linear.Options{}); f.Verdict != finding.Pass {
		t.Errorf("with the default budget: %s", f.Summary)
	}
}

// unsound drops the writes that reads depend on.
type unsound linear.History[linear.Operation]

func (unsound) Guess(*linear.Budget) (order, suspects []int) { return nil, []int{1} }
func (u unsound) Project(subset []int) linear.History[linear.Operation] {
	return linear.History[linear.Operation](u).Pick(subset)
}

func TestIndependentSearchCatchesAnUnsoundAnalysis(t *testing.T) {
	m := register.Model(0)
	m.Excerpt = nil
	m.Analyse = func(h linear.History[linear.Operation]) linear.Analysis[linear.Operation] { return unsound(h) }
	rec := parse(t, "1-2 write k0 5 = ok", "3-4 read k0 = 5")
	if f := m.Check(rec, linear.Options{Independent: true}); f.Verdict != finding.Error {
		t.Errorf("%s: %s", f.Verdict, f.Summary)
	}
}

func TestNothingToJudgeIsNoPass(t *testing.T) {
	for name, f := range map[string]finding.Finding{
		"no model":     linear.Checker(nil, linear.Options{}).Run(parse(t, "1-2 append k0 5 = ok")),
		"no operation": judge(parse(t), linear.Options{}),
		"no answer":    judge(parse(t, "1-2 write k0 5 = ?"), linear.Options{}),
	} {
		if f.Verdict != finding.NotJudged {
			t.Errorf("%s: %s: %s", name, f.Verdict, f.Summary)
		}
	}
}

func TestLongHistoriesNeedNoLog(t *testing.T) {
	for _, clients := range []int{2, 5, 16, 32} {
		s := shape{operations: 20_000, clients: clients, keys: 1, unknownPercent: 5, swapPercent: 25}
		rec, _ := generate(plan.Stream(uint64(clients)), s)
		if f := judge(rec, linear.Options{}); f.Verdict != finding.Pass {
			t.Errorf("%d clients: %s", clients, f.Summary)
		}
		read := makeStale(rec)
		if f := judge(rec, linear.Options{}); f.Cause != "stale read" || len(f.Operations) > 10 || !slices.Contains(f.Operations, read) {
			t.Errorf("%d clients: %s\n%s", clients, f.Summary, f.Detail)
		}
	}
}

func TestWriteLostInALongChainOfSwaps(t *testing.T) {
	var lines []string
	for i := range 900 {
		lines = append(lines, fmt.Sprintf("%d-%d cas k0 %d %d = ok", 10*i, 10*i+1, i, i+1))
	}
	f := judge(parse(t, append(lines, "5005-5006 write k0 9999 = ok")...), linear.Options{})
	if f.Verdict != finding.Violation || !slices.Equal(f.Operations, []int{500, 900, 501}) {
		t.Errorf("%s\n%s", f.Summary, f.Detail)
	}
}
