package servertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailureKeepsLogsAndData(t *testing.T) {
	t.Parallel()
	run := newFixture(t).run(t, testCase{
		bug: "complains", steps: step("kill", "n2", "at = '1s'; for = '100ms'"), exit: 1, checker: "crash", says: "and kept running: panic: recovered",
	})
	for file, want := range map[string]string{"logs/n2.log": " line 4999\n", "data/n1/log": "k", "report.html": `href="data/n1"`} {
		text, err := os.ReadFile(filepath.Join(run.Dir, file))
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v", file, want, err)
		}
	}
	_, err := os.Lstat(filepath.Join(run.Dir, "data/n2/link"))
	if err == nil || !strings.Contains(strings.Join(run.Notes, " "), `leaves out "link"`) {
		t.Errorf("the link was copied, or no note says that it was not: %v", run.Notes)
	}
}

func TestAGapInAGaplessLog(t *testing.T) {
	t.Parallel()
	newFixture(t).run(t, testCase{bug: "skips", exit: 1, checker: "chain", says: "lacks the entry of height 3"})
}
