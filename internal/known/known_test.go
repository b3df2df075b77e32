package known

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
)

var names = Names{
	Protocols: []string{"raft", "paxos"}, Checkers: []string{"crash", "liveness", "activity"}, Faults: []string{"kill", "pause"},
	CheckSetting: func(_, _, _ string) error { return nil },
}

func load(t *testing.T, text string) (List, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "known.txt")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Load(path, names)
}

var (
	panicked = finding.Finding{Checker: "crash", Verdict: finding.Violation, Cause: "panic: a/b => c # d ~ \x1b\te", Detail: "raft.go:12"}
	stall    = finding.Finding{Checker: "liveness", Verdict: finding.Violation, Cause: "stall", Detail: "n1 is a candidate"}
	idle     = finding.Finding{Checker: "activity", Verdict: finding.Inconclusive, Cause: "idle"}
	broken   = finding.Finding{Checker: "crash", Verdict: finding.Error, Cause: "panic"}
)

var raftRun = finding.Run{Protocol: "raft", Settings: plan.Settings{"pipeline": "true"}, Faults: map[string]int{"kill": 1}}

func uncovered(list List, findings ...finding.Finding) (checkers []string) {
	for _, f := range findings {
		if list.Covering(&raftRun, f, findings) == "" {
			checkers = append(checkers, f.Checker)
		}
	}
	return checkers
}

func TestWhatAnEntryCovers(t *testing.T) {
	for _, c := range []struct {
		text     string
		findings []finding.Finding
		left     []string
	}{
		{"liveness: stall", []finding.Finding{panicked, stall}, []string{"crash"}},
		{"\ufeff# Open bugs\r\n\r\n  raft/liveness:  stall\t# since v1\r\n", []finding.Finding{stall}, nil},
		{"liveness", []finding.Finding{stall}, nil},
		{"paxos/liveness", []finding.Finding{stall}, []string{"liveness"}},
		{"liveness: laggard", []finding.Finding{stall}, []string{"liveness"}},
		{`liveness: stall ~ n\d is a candidate`, []finding.Finding{stall}, nil},
		{"liveness ~ leader", []finding.Finding{stall}, []string{"liveness"}},
		{"crash => liveness: stall => activity", []finding.Finding{panicked, stall, idle}, nil},
		{"crash => liveness: stall", []finding.Finding{stall}, []string{"liveness"}},
		{"liveness: stall ~ candidate @ pipeline=true fault=pause|kill => activity", []finding.Finding{stall, idle}, nil},
		{"liveness @ pipeline=false", []finding.Finding{stall}, []string{"liveness"}},
		{"liveness @ pipeline=true fault=pause => activity", []finding.Finding{stall, idle}, []string{"liveness", "activity"}},
		{"activity", []finding.Finding{idle}, []string{"activity"}},
		{"liveness => crash", []finding.Finding{stall, broken}, []string{"crash"}},
	} {
		list, err := load(t, c.text)
		if left := uncovered(list, c.findings...); err != nil || !slices.Equal(left, c.left) {
			t.Errorf("%q leaves %v, want %v; error: %v", c.text, left, c.left, err)
		}
	}
}

func TestThePrintedLineCoversItsRunAndNoOtherPanic(t *testing.T) {
	run := finding.Run{Protocol: "raft", Findings: []finding.Finding{panicked, stall, idle}}
	list, err := load(t, LineFor(&run))
	if left := uncovered(list, run.Findings...); err != nil || left != nil {
		t.Fatalf("%q leaves %v; error: %v", LineFor(&run), left, err)
	}
	other := panicked
	other.Cause = "panic: a/b"
	if left := uncovered(list, other, stall); len(left) != 2 {
		t.Errorf("another panic and its stall are hidden; left: %v", left)
	}
}

func TestBadEntriesAreRefusedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"liveness @":          `no condition follows`,
		"liveness @ pipeline": `"pipeline" is not a condition`,
		"crash @ fault=kil":   `fault "kil"`,
		"livenes: stall":      `"liveness"`,
		"rafts/liveness":      `protocol "rafts"`,
		"liveness:":           "no cause",
		": stall":             "name is missing",
		"crash =>":            "name is missing",
		"crash ~":             "no regular expression",
		"crash ~ (":           "missing closing )",
		`{"cause":"stall"}`:   "CHECKER: CAUSE",
	} {
		_, err := load(t, "# Open bugs\n"+text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "known.txt: line 2") {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestAnExpressionSeesTheTotals(t *testing.T) {
	list, err := load(t, "liveness ~ , 0 lost")
	if err != nil {
		t.Fatal(err)
	}
	for lost, wantLeft := range []int{0, 1} {
		f := stall
		f.Totals = &finding.Totals{Acknowledged: 5, Lost: lost}
		left := uncovered(list, f)
		if len(left) != wantLeft {
			t.Errorf("with %d lost it leaves %v", lost, left)
		}
	}
}

func TestNoBreakSpacesCountAsSpaces(t *testing.T) {
	list, err := load(t, "liveness:\u00a0stall\u00a0#\u00a0open\n")
	if err != nil || len(uncovered(list, stall)) > 0 {
		t.Errorf("got %v (%v)", list, err)
	}
}
