package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/record"
)

// checkerBehaviour tells userChecker what to do.
const checkerBehaviour = "FAULTLINE_TEST_CHECKER"

// userChecker is one of the checkers of the program that the tests launch.
var userChecker = checker.Checker{Name: "users", Violations: userViolations, Check: func(*record.Record) finding.Finding {
	switch os.Getenv(checkerBehaviour) {
	case "panic":
		panic("out\n::error::of\x1b[31m range")
	case "silent":
		return finding.Finding{}
	case "one", "two":
		return userViolations(nil)[0]
	case "idle":
		return checker.NotJudged("Nothing was locked.")
	}
	return checker.Passed("All is well.")
}}

func userViolations(*record.Record) []finding.Finding {
	all := []finding.Finding{
		{Verdict: finding.Violation, Cause: "first", Summary: "The first rule was broken."},
		{Verdict: finding.Violation, Cause: "second", Summary: "The second rule was broken."},
	}
	if os.Getenv(checkerBehaviour) == "one" {
		return all[:1]
	}
	return all
}

func withChecker(behaviour string) string {
	return "export " + checkerBehaviour + "=" + behaviour + "; "
}

const shortRun = "run scp --runtime sim --nodes 4 --faults none --duration 500ms --seed 1"

func TestABrokenCheckerIsAnErrorInEveryCommand(t *testing.T) {
	saved := briefRun(t, "--duration 500ms --seed 1", 0)
	planFile := filepath.Join(saved, folder.PlanFile)
	steersLog := regexp.MustCompile(`(?m)^\s*::|\x1b`)
	for _, behaviour := range []string{"panic", "silent"} {
		for _, line := range []string{
			shortRun, shortRun + " --seeds 3", "run scp-fork --runtime sim --seed 1", "twins --protocol scp --scenarios 2",
			"replay " + saved, "replay " + planFile, "replay " + saved + " --node n1", "shrink " + saved, "shrink " + planFile, "check " + saved,
		} {
			p := launch(t, withChecker(behaviour), line, t.TempDir()).exits(4, userChecker.Name)
			if steersLog.Match(p.output.Bytes()) {
				t.Errorf("%s prints the panic's control characters:\n%q", line, p.output)
			}
		}
	}
}

func TestABrokenCheckerIsAnErrorInContainers(t *testing.T) {
	if exec.Command("docker", "info").Run() != nil {
		t.Skip("no Docker engine answers")
	}
	out := t.TempDir()
	launch(t, withChecker("panic"), shortRun+" --runtime docker", out).exits(4, "Running in containers", userChecker.Name+": ")
	launch(t, withChecker("silent"), "replay "+folder.Latest(out), out).exits(4, userChecker.Name+": ")
}

func TestWhatWasNotJudgedIsShownBesideTheVerdict(t *testing.T) {
	out := t.TempDir()
	idle := withChecker("idle")
	launch(t, idle, shortRun, out).exits(0, "users not judged", "Nothing was locked.")
	launch(t, idle, "replay "+folder.Latest(out), out).exits(0, "users not judged", "Nothing was locked.")
	launch(t, idle, "check "+folder.Latest(out), out).exits(0, "users not judged", "Nothing was locked.")
	launch(t, idle, shortRun+" --seeds 25", out).exits(0, "not judged", "users in 25 runs")
}

func TestAControlOnAFullDiskIsAnErrorAndLinksNoReport(t *testing.T) {
	p := launch(t, "ulimit -f 8; ", "run scp-fork --runtime sim --seed 1", t.TempDir()).exits(4, "file too large")
	if regexp.MustCompile(`Report:|as expected`).Match(p.output.Bytes()) {
		t.Error(p.output)
	}
}

func TestCheckSaysThatItReplacesADamagedResult(t *testing.T) {
	dir := briefRun(t, "--duration 500ms --seed 1", 0)
	testbed.Must(0, os.WriteFile(filepath.Join(dir, "result.json"), []byte("{"), 0o666))
	launch(t, "", "check "+dir, t.TempDir()).exits(0, "result.json is damaged", "written again")
}
