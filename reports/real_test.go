package reports_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/faulttest"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/protocol/builtin"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/reports"
)

// stall takes three of seven nodes away, and demands progress all the same.
const stall = `protocol = "kauri"
duration = "3s"
[[step]]
fault = "kill"
target = "n7"
[[step]]
fault = "partition"
at = "1s"
target = ["n2", "n5"]
expect = "progress"`

func TestMain(m *testing.M) { faulttest.Main(m, builtin.SCP(), builtin.Kauri()) }

// realPage returns the report of a built-in scenario, or of a scenario's text.
func realPage(t testing.TB, scenario string) string {
	t.Helper()
	if strings.Contains(scenario, "=") {
		file := filepath.Join(t.TempDir(), "scenario.toml")
		if err := os.WriteFile(file, []byte(scenario), 0o600); err != nil {
			t.Fatal(err)
		}
		scenario = file
	}
	run := faulttest.Try(t, scenario, "--seed", "1", "--out", t.TempDir()).Runs[0]
	page, err := os.ReadFile(filepath.Join(run.Dir, "report.html"))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func pageOf(t testing.TB, in reports.Input) string {
	t.Helper()
	var page strings.Builder
	if err := reports.WriteRun(&page, in); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestRealForksShowEachCulpritsMessages(t *testing.T) {
	for name, message := range map[string]string{"scp-fork": "slot", "kauri-fork": "v1h"} {
		page := realPage(t, name)
		wantInOrder(t, words(t, page, "summary"), "Outside:", "proven Byzantine by their own signatures : n1, n2, n3")
		wantInOrder(t, words(t, page, "proofs"), "n1", message, "step", message, "step", "n2", message, "n3", message)
		if rows := strings.Count(page, `<g class="other-branch"`); rows < 2 || rows > 5 {
			t.Errorf("%s: %d rows are on the other branch", name, rows)
		}
	}
}

func TestStallShowsTheTreeWithItsCuts(t *testing.T) {
	page := realPage(t, stall)
	wantInOrder(t, words(t, page, "network"), "The tree of view 1", "cut: n1 → n2 and n2 → n1", "leads view 1 n2, n5", "partition n1, n3, n4, n6, n7", "n7 0 down")
	if links, cut := strings.Count(page, "<line "), strings.Count(page, `class="severed"`); links != 6 || cut != 4 {
		t.Errorf("%d of %d links are cut, want 4 of 6", cut, links)
	}
	wantInOrder(t, words(t, page, "sequence"), "dropped by fault 2")
}

func TestTrustGraphFollowsQuorumChanges(t *testing.T) {
	page := realPage(t, `protocol = "scp"
nodes = 4
duration = "1s"
[[step]]
fault = "quorum-change"
target = "n1"
quorum = "3 of (n1, n2, n3)"`)
	wantInOrder(t, words(t, page, "network"), "The trust graph", "needs 3 of (n1, n2, n3) quorum-change", "needs 3 of (n1, n2, n3, n4)")
	if arrows := strings.Count(page, "marker-end"); arrows != 1 {
		t.Errorf("only n4's trust in n1 is one-sided, but there are %d arrows", arrows)
	}
}

func TestLargeTreeKeepsThePathToItsFaultyNodes(t *testing.T) {
	page := realPage(t, "protocol = 'kauri'\nnodes = 100\nduration = '200ms'\n[[step]]\nfault = 'kill'\ntarget = 'n99'")
	wantInOrder(t, words(t, page, "network"), "n99 0 down", "Only 32 of 100 nodes")
	if links := strings.Count(page, "<line "); links != 31 {
		t.Errorf("32 nodes are joined by %d links", links)
	}
}

func TestShrunkPlanIsShownAndLinked(t *testing.T) {
	in := forked().input(t)
	in.Shrunk, in.Run.Dir, in.Run.Shrunk = calm().Plan, "out/first", "out/small #1"
	in.Run.Replay = "faultline replay out/first"
	page := pageOf(t, in)
	wantInOrder(t, words(t, page, "summary"), "1 fault on 4 nodes", "Replay exactly faultline replay out/first")
	wantInOrder(t, page, `href="../small%20%231/report.html"`)
	wantInOrder(t, words(t, page, "shrunk"), "fault = 'kill'")
	in.Run.Shrunk = "elsewhere/small"
	wantNone(t, pageOf(t, in), "its report")
}

func BenchmarkRealRuns(b *testing.B) {
	for _, run := range []string{"kauri --duration 2s", "kauri-fork", "scp", "kauri --duration 300s", "kauri --nodes 200 --byzantine 90 --duration 5s"} {
		b.Run(run, func(b *testing.B) {
			words := strings.Fields(run + " --seed 1 --out " + b.TempDir())
			result := faulttest.Try(b, words[0], words[1:]...).Runs[0]
			proto := map[string]protocol.Protocol{"scp": builtin.SCP(), "kauri": builtin.Kauri()}[result.Protocol]
			rec := faulttest.Record(b, result)
			in := reports.Input{
				Record: rec, Run: result, Structure: proto.Structure,
				Describe: func(e record.Event) string { return proto.Describe(rec.Plan, e.Data) },
			}
			for b.Loop() {
				pageOf(b, in)
			}
			b.ReportMetric(float64(len(rec.Trace)), "events")
		})
	}
}
