package reports_test

import (
	"io"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/scenario"
	"github.com/faultline/faultline/harness/sim"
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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func builtin(name string) string { return string(must(scenario.Source(name))) }

// simulated runs a scenario's text, and returns what its report is drawn from.
func simulated(t testing.TB, text string) reports.Input {
	h := &harness.Harness{Protocols: protocol.List{protocol.SCP(), protocol.Kauri()}}
	p := must(must(scenario.Parse([]byte(text))).Plan(h.Protocols, 1))
	proto := must(h.Protocols.Find(p.Protocol))
	rec := must(h.Execute(t.Context(), sim.New(h.Program), p, nil))
	return reports.Input{
		Record: rec, Run: must(h.Judge(rec, harness.Scrutiny{})), Structure: proto.Structure,
		Describe: func(e record.Event) string { return proto.DescribeMessage(p, e) },
	}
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
		page := pageOf(t, simulated(t, builtin(name)))
		wantInOrder(t, words(t, page, "summary"), "Outside:", "convicted by their own signatures : n1, n2, n3")
		wantInOrder(t, words(t, page, "proofs"), "n1", message, "step", message, "step", "n2", message, "n3", message)
		if lanes := strings.Count(page, `<g class="rival"`); lanes < 2 || lanes > 5 {
			t.Errorf("%s: %d lanes are on the other branch", name, lanes)
		}
	}
}

func TestStallShowsTheTreeWithItsCuts(t *testing.T) {
	page := pageOf(t, simulated(t, stall))
	wantInOrder(t, words(t, page, "network"), "The tree of view 1", "cut: n1 → n2 and n2 → n1", "leads view 1 n2, n5", "partition n1, n3, n4, n6, n7", "n7 0 down")
	if links, cut := strings.Count(page, "<line "), strings.Count(page, `class="severed"`); links != 6 || cut != 4 {
		t.Errorf("%d of %d links are cut, want 4 of 6", cut, links)
	}
	wantInOrder(t, words(t, page, "sequence"), "dropped by fault 2")
}

func TestTrustGraphFollowsQuorumChanges(t *testing.T) {
	page := pageOf(t, simulated(t, `protocol = "scp"
nodes = 4
duration = "1s"
[[step]]
fault = "quorum-change"
target = "n1"
quorum = "3 of (n1, n2, n3)"`))
	wantInOrder(t, words(t, page, "network"), "The trust graph", "needs 3 of (n1, n2, n3) quorum-change", "needs 3 of (n1, n2, n3, n4)")
	if arrows := strings.Count(page, "marker-end"); arrows != 1 {
		t.Errorf("only n4's trust in n1 is one-sided, but there are %d arrows", arrows)
	}
}

func TestLargeTreeKeepsThePathToItsFaultyNodes(t *testing.T) {
	page := pageOf(t, simulated(t, "protocol = 'kauri'\nnodes = 100\nduration = '200ms'\n[[step]]\nfault = 'kill'\ntarget = 'n99'"))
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

func BenchmarkForkReport(b *testing.B) {
	in := simulated(b, builtin("kauri-fork"))
	for b.Loop() {
		if err := reports.WriteRun(io.Discard, in); err != nil {
			b.Fatal(err)
		}
	}
}
