package reports_test

import (
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/reports"
)

const (
	maxPageBytes = 5_000_000
	markup       = `"'></title></script></pre><img src=x onerror=window.hit=1>`
)

var tag = regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>|<[^>]*>`)

// words returns what a reader sees from the element with that id to the end of its section.
func words(t *testing.T, page, id string) string {
	t.Helper()
	_, rest, found := strings.Cut(page, `id="`+id+`"`)
	if !found {
		t.Fatalf("the page has no #%s", id)
	}
	for _, end := range []string{"</header>", "</section>", `<details id="trace">`} {
		rest, _, _ = strings.Cut(rest, end)
	}
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString("<"+rest, " "))), " ")
}

func wantInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing or out of order in:\n%.3000s", phrase, text)
		}
	}
}

func wantNone(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q should not appear", phrase)
		}
	}
}

func TestForkReport(t *testing.T) {
	page := forked().page(t)
	for id, phrases := range map[string][]string{
		"summary": {
			"violation", "n1 and n2 decided differently at height 21.", "failed the agreement checker", "No engine answered",
			"n1, n2 height 21 0.196 s", "n4 shows two faces", "in force", "cuts n1 off", "in force", "kills n3", "ended 0.147 s before",
			"Outside: too many nodes lie", "Byzantine n4", "faultline run by-hand --seed 7",
		},
		"evidence": {"height 20", "cc140000", "aa150000", "decided by n1", "bb150000", "bb160000", "decided by n2, n3", "- left + right"},
		"sequence": {
			"n4 → n1 propose left", "n1 decide height 21", "n4 → n3 forged propose right",
			"n1 → n2 dropped by fault 3 vote left", "n3 → n2 vote right", "n2 decide height 21",
		},
		"faults":   {"processes killed: 1", "conflicting messages delivered: 1,200", "had no effect", "slows n2 never began"},
		"checkers": {"agreement violation", "progress pass All nodes committed"},
		"nodes":    {"n1", "locked on 19", "entered view 1"},
		"plan":     {"scenario = 'by-hand'"},
	} {
		t.Run(id, func(t *testing.T) { wantInOrder(t, words(t, page, id), phrases...) })
	}
	wantNone(t, words(t, page, "evidence"), "ee150000")
	wantNone(t, words(t, page, "summary"), "slows n2")
	if page != forked().page(t) {
		t.Error("one record gave two pages")
	}
}

func TestPassReport(t *testing.T) {
	page := calm().page(t)
	wantInOrder(t, words(t, page, "summary"), "pass", "Every checker held over 20 commits and 21 operations.", "Inside:")
	wantNone(t, page, `id="evidence"`, `id="steps"`, `class="marker violation"`, `class="cut"`, "@font-face")
}

func TestTimelineDrawsEachMarkOnItsRow(t *testing.T) {
	f := calm()
	f.Ended = 1000 * ms
	page := f.page(t)
	rows := strings.Split(page, `class="row node"`)[1:]
	// n3 is down from 46 to 49 ms, and enters view 1 at 139 ms.
	wantInOrder(t, rows[2], ">n3<", `class="down"`, "M4600,", "L4900,", `class="commit"`, `class="view"`, `d="M13900,20000L13900,20000"`)
	wantNone(t, rows[0], `class="down"`, `class="view"`)
	if commits := strings.Count(rows[0], "M"); commits != 20 {
		t.Errorf("n1's row has %d commits, want 20", commits)
	}
	wantInOrder(t, page, "--a:4.6%;--b:4.9%", `class="bar unknown"`, `class="quantile p50"`, `class="marker heal" style="--a:10%"`)
}

func TestLatencyQuantilesLeaveOutUnknownOutcomes(t *testing.T) {
	f := newFixture(1)
	for i := range 100 {
		f.operate(plan.Op{}, record.Result{Outcome: record.OK}, 0)
		f.Trace[len(f.Trace)-1].At = f.Trace[len(f.Trace)-2].At + ms*time.Duration(i+1)
	}
	f.operate(plan.Op{}, record.Result{})
	f.Ended = 40_000 * ms
	wantInOrder(t, f.page(t), `{"outcomes":[1,100,0],"quantiles":[50000000,95000000,99000000]}`)
}

func TestStaleReadReport(t *testing.T) {
	page := stale(`<p id="inner">`).page(t)
	wantInOrder(t, words(t, page, "evidence"), "c1 write k0 20 ok", "n1, n2", "c1 read k0 ok [4]", "n3")
	wantInOrder(t, page, `sandbox="allow-scripts"`, `srcdoc="&lt;p id=&#34;inner&#34;&gt;"`)
	wantInOrder(t, words(t, page, "sequence"), "invoke #22 read k0", "complete #22 ok [4], answered by n3")
}

func TestViewerThatCannotBeShownIsExplained(t *testing.T) {
	wantInOrder(t, stale(strings.Repeat(`"`, 300_000)).page(t), "view is left out")
	f := stale("")
	f.run.Findings[0].Page = func() (string, error) { return "", errors.New("no room") }
	wantInOrder(t, f.page(t), "could not be drawn: no room")
}

func TestStallShowsItsNodesLastSteps(t *testing.T) {
	f := calm()
	f.violate(finding.Finding{Checker: "progress", Summary: "n1 is stuck.", Nodes: []plan.ID{0}, At: f.Ended, Detail: "n1: view 3"})
	page := f.page(t)
	wantInOrder(t, words(t, page, "evidence"), "n1: view 3")
	wantInOrder(t, words(t, page, "sequence"), "n4 → n1 propose 20", "n1 decide height 20")
}

func TestRunWithLittleToShow(t *testing.T) {
	var page strings.Builder
	failure := finding.Finding{Checker: "harness", Verdict: finding.Error, Summary: "The engine went away."}
	if err := reports.WriteRun(&page, reports.Input{Run: finding.Run{Verdict: finding.Error, Findings: []finding.Finding{failure}}}); err != nil {
		t.Fatal(err)
	}
	wantInOrder(t, words(t, page.String(), "summary"), "error", "The engine went away.")

	f := newFixture(0)
	f.violate(finding.Finding{Checker: "agreement", Summary: "Nothing happened.", At: ms})
	wantNone(t, f.page(t), "NaN%", "Inf%", `id="steps"`)
}

func TestFindingOutsideTheRecordIsRefused(t *testing.T) {
	for _, v := range []finding.Finding{{Checker: "odd", Events: []int{1 << 20}}, {Checker: "odd", Operations: []int{-1}}} {
		f := calm()
		f.violate(v)
		if err := reports.WriteRun(io.Discard, f.input(t)); err == nil || !strings.Contains(err.Error(), "the odd finding cites") {
			t.Errorf("got %v for %+v", err, v)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	f := hostile(markup)
	page := f.page(t)
	wantNone(t, page+index(t, f.run), "<img", "ZgotmplZ")
	for _, id := range []string{"summary", "timeline", "evidence", "network", "sequence", "trace", "faults", "checkers", "nodes"} {
		wantInOrder(t, words(t, page, id), markup)
	}
}

// busy has every node decide and log, and the client operate, over and over. A fork lies half-way.
func busy(nodes, operations int, text string) (f *fixture, place int) {
	f = newFixture(nodes)
	f.Trace = make([]record.Event, 0, 3*operations)
	for i := range 1000 {
		f.fault(plan.FaultKind(fmt.Sprint("kind", i%9)), text, ms*time.Duration(i*20), ms*time.Duration(i*20+10), record.Evidence{What: text})
	}
	for i := range operations {
		f.operate(plan.Op{Kind: plan.Write, Value: 1}, record.Result{Outcome: record.Outcome(i % 3)}, 0)
		if i%10 == 0 {
			node, height := plan.ID(i/10%nodes), uint64(i/10/nodes+1)
			f.decide(node, height, 0xcc)
			f.add(record.Event{Kind: record.Point, Actor: node, Num: height, Data: []byte("view")})
			f.note([]record.Kind{record.Down, record.Boot}[height%2], node, "")
			f.deliver(plan.ID((i/10+1)%nodes), node, text, 0)
			f.note(record.Log, node, text)
		}
		if i == operations/2 {
			f.decide(0, 1<<30, 0xaa)
			place = f.decide(plan.ID(nodes-1), 1<<30, 0xbb)
		}
	}
	for node := range plan.ID(nodes) {
		f.note(record.Dump, node, strings.Repeat(text, 100))
	}
	f.violate(finding.Finding{
		Checker: "agreement", Summary: text, Nodes: []plan.ID{0, plan.ID(nodes - 1)}, Height: 1 << 30, Detail: strings.Repeat(text, 10_000),
		Page: func() (string, error) { return strings.Repeat("x", 1<<20), nil },
	})
	return f, place
}

func TestLargeRunsStaySmall(t *testing.T) {
	for _, c := range []struct {
		name              string
		nodes, operations int
		text              string
		cuts              []string
	}{
		{"a million operations", 7, 1_000_000, "vote for the block", []string{"the rows leave out"}},
		{"400 nodes with long texts", 400, 100_000, strings.Repeat("<&>", 200), []string{"50 of 400 nodes", "100 of 400 nodes"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, place := busy(c.nodes, c.operations, c.text)
			page := f.page(t)
			if t.Logf("%d bytes", len(page)); len(page) > maxPageBytes {
				t.Errorf("the page has %d bytes", len(page))
			}
			var places []string
			for i := place - 400; i <= place+100; i++ {
				places = append(places, fmt.Sprintf(" %d ", i))
			}
			wantInOrder(t, words(t, page, "trace"), places...)
			wantInOrder(t, words(t, page, "timeline"), fmt.Sprint("n", c.nodes), "200 of 1,000 fault bands")
			wantInOrder(t, page, "bytes cut", "200 of 1,000 faults", "Only lines")
			wantInOrder(t, page, c.cuts...)
		})
	}
}

func BenchmarkMillionOperations(b *testing.B) {
	f, _ := busy(7, 1_000_000, "vote for the block")
	in := f.input(b)
	for b.Loop() {
		if err := reports.WriteRun(io.Discard, in); err != nil {
			b.Fatal(err)
		}
	}
}

func TestACheckerThatJudgedNothingIsNotShownAsAPass(t *testing.T) {
	f := calm()
	f.run.NotJudged = []finding.Finding{{Checker: "liveness", Verdict: finding.NotJudged, Summary: "No quorum is left."}}
	page := f.page(t)
	wantInOrder(t, words(t, page, "summary"), "pass", "liveness not judged", "No quorum is left.")
	wantNone(t, page, "Every checker held")
	wantInOrder(t, words(t, page, "checkers"), "liveness not judged No quorum is left.")
	wantInOrder(t, words(t, index(t, f.run), "runs"), "pass", "not judged: liveness")
}

func TestThePageAsksForRecoveryOnlyWhereItIsOwed(t *testing.T) {
	f := calm()
	f.Guarantee.Progress = plan.SetOf(0)
	wantInOrder(t, words(t, f.page(t), "summary"), "and recover after them")
	f.Guarantee.Progress = nil
	wantInOrder(t, words(t, f.page(t), "summary"), "no node need recover")
}

func TestAControlThatEndedInAnErrorShowsIt(t *testing.T) {
	f := forked()
	f.run.Fail(errors.New("the disk is full"))
	wantInOrder(t, words(t, f.page(t), "summary"), "counts as an error. the disk is full")
	wantInOrder(t, words(t, index(t, f.run), "runs"), "error", "the disk is full")
}
