package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/testbed"
)

func knownFlag(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "known.txt")
	testbed.Must(0, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o666))
	return " --known " + path
}

func TestAKnownFindingFailsNoCommand(t *testing.T) {
	out := t.TempDir()
	broken := withChecker("one")
	launch(t, broken, shortRun, out).exits(1, "add to a --known file: scp/users: first")
	saved := testbed.Must(filepath.EvalSymlinks(folder.Latest(out)))
	known := knownFlag(t, "scp/users: first", "kauri/liveness: stall")
	for _, line := range []string{shortRun, "replay " + saved, "replay " + saved + " --seeds 2", "check " + saved, "twins --protocol scp --scenarios 2"} {
		launch(t, broken, line+known, t.TempDir()).exits(0, "1 known finding", "matched nothing: kauri/liveness: stall")
	}
	launch(t, broken, shortRun+" --seeds 25 --fail-fast"+known, out).exits(0, "Known, in 25 runs: scp/users: first", known+" --runtime sim --seed 1\n")
	launch(t, broken, "shrink "+saved+known, out).exits(2, "1 known finding")
	if result := testbed.Must(folder.LoadResult(saved)); !result.Tripped(userChecker.Name) {
		t.Errorf("the folder has lost its violation: %+v", result)
	}
}

func TestAKnownFindingHidesNoOtherOfItsChecker(t *testing.T) {
	out := t.TempDir()
	known := knownFlag(t, "users: first")
	launch(t, withChecker("two"), shortRun+known, out).exits(1, "users: The second rule", "users, known: The first rule", "file: users: first => users: second")
	launch(t, withChecker("two"), "shrink "+folder.Latest(out)+known, out).exits(1, "users: The second rule", "plan.toml"+known)
}

func TestAKnownViolationHidesNoOtherInAFile(t *testing.T) {
	event := func(process int, stage, f, value string) string {
		return fmt.Sprintf("{:process %d, :type :%s, :f :%s, :value %s}\n", process, stage, f, value)
	}
	read := func(value string) string { return event(1, "invoke", "read", "nil") + event(1, "ok", "read", value) }
	invented := event(0, "invoke", "write", "5") + event(0, "ok", "write", "5") + read("9") + read("5")
	file := filepath.Join(t.TempDir(), "history.edn")
	line := "check --model cas-register " + file + knownFlag(t, "linearizability ~ saw 9")
	testbed.Must(0, os.WriteFile(file, []byte(invented), 0o666))
	launch(t, "", line, t.TempDir()).exits(0, "1 known finding")
	testbed.Must(0, os.WriteFile(file, []byte(invented+read("nil")), 0o666))
	launch(t, "", line, t.TempDir()).exits(1, "saw 9", "lines 7 to 8")
}

func TestACampaignListsKnownFindingsApart(t *testing.T) {
	before := filepath.Join(t.TempDir(), "before")
	launch(t, withChecker("one"), shortRun+" --seeds 2 --shrink-budget 0s", before).exits(1)
	out := filepath.Join(t.TempDir(), "campaign")
	line := "campaign --runtime sim --seed 1 --seeds 1 --baseline " + before
	launch(t, withChecker("one"), line+knownFlag(t, "users: first", "crash: hang"), out).exits(0, "besides 1 known bug", "now known")
	for _, page := range []string{"index.html", "junit.xml", "summary.md"} {
		text := string(testbed.Must(os.ReadFile(filepath.Join(out, page))))
		if !strings.Contains(text, "Known, in ") || !strings.Contains(text, "matched nothing: crash: hang") {
			t.Errorf("%s does not list the entries:\n%s", page, text)
		}
	}
	launch(t, withChecker("one"), line+" --resume", out).exits(2, "the same build and flags")
}

func TestCheckersPicksTheJudges(t *testing.T) {
	broken := withChecker("one")
	launch(t, broken, shortRun+" --checkers general", t.TempDir()).exits(0, "left them out: accountability, scp-consistent, scp-intact, scp-justified, scp-obliged, users.")
	launch(t, broken, shortRun+" --seeds 2 --shrink-budget 0s --checkers agreement,users", t.TempDir()).exits(1, "--checkers agreement,users --runtime sim")
	launch(t, "", "run scp-fork --runtime sim --seed 1 --checkers liveness", t.TempDir()).exits(0, "as expected")
	launch(t, "", shortRun+" --checkers kauri-rules", t.TempDir()).exits(3, "None of the checkers")
	launch(t, "", shortRun+" --checkers agrement", t.TempDir()).exits(2, `"agreement"`)
	launch(t, "", shortRun+knownFlag(t, "agrement: fork"), t.TempDir()).exits(2, "known.txt: line 1", `"agreement"`)
	launch(t, "", shortRun+knownFlag(t, "liveness @ fanuot=2"), t.TempDir()).exits(2, "known.txt: line 1", `did you mean "fanout"`)
	launch(t, "", shortRun+knownFlag(t, "liveness @ fanout=2"), t.TempDir()).exits(0, "matched nothing")
}
