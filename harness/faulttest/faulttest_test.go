package faulttest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/faulttest"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

func TestMain(m *testing.M) { faulttest.Main(m, append(toys(), withOwnFaults())...) }

// witness keeps what would have failed the test.
type witness struct {
	testing.TB
	failure string
}

func (w *witness) Errorf(format string, args ...any) { w.failure += fmt.Sprintf(format, args...) }

func (w *witness) Fatalf(format string, args ...any) {
	w.Errorf(format, args...)
	runtime.Goexit()
}

func failureOf(t *testing.T, test func(testing.TB)) string {
	w, done := &witness{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(w)
	}()
	<-done
	return w.failure
}

func flags(t *testing.T, more ...string) []string {
	return append([]string{"--out", t.TempDir(), "--seed", "1", "--duration", "4s"}, more...)
}

func wantAll(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func TestASoundProtocolPassesUnderItsFaults(t *testing.T) {
	r := faulttest.Run(t, string(sound), flags(t, "--seeds", "30")...)
	if len(r.Runs) != 30 || slices.ContainsFunc(r.Runs, func(run finding.Run) bool { return run.Ops.OK == 0 || len(run.Faults) != 4 }) {
		t.Errorf("got %+v", r.Runs)
	}
}

func TestEachFlawTripsItsChecker(t *testing.T) {
	for f, checker := range map[flaw]string{forgetful: "linearizability", readOnly: "liveness", forking: "agreement", lagging: "liveness", unruly: "determinism", salted: "determinism"} {
		r := faulttest.Try(t, string(f), flags(t, "--faults", "none")...)
		if r.Verdict != finding.Violation || r.Runs[0].Findings[0].Checker != checker {
			t.Errorf("%s should trip %s:\n%s", f, checker, r.Output)
		}
	}
}

func TestAFailureNamesItsSeedAndReportAndRepeats(t *testing.T) {
	var r faulttest.Result
	failure := failureOf(t, func(t2 testing.TB) { r = faulttest.Run(t2, string(forgetful), flags(t, "--seeds", "100")...) })
	run := r.Runs[0]
	report := filepath.Join(run.Dir, "report.html")
	wantAll(t, failure, "seed 1: violation", report, run.Command, "Shrunk plan:")
	if _, err := os.Stat(report); err != nil || len(r.Runs) != 1 {
		t.Errorf("%d runs, and %v", len(r.Runs), err)
	}
	// This is what the go command makes of the printed one.
	_, args, _ := strings.Cut(run.Command, "/harness/faulttest -args ")
	again, _ := exec.Command(os.Args[0], slices.Concat([]string{"-test.v=true"}, strings.Fields(args), []string{"--json", "--out", t.TempDir()})...).Output()
	wantAll(t, string(again), run.TraceHash)
	wantAll(t, failureOf(t, func(t2 testing.TB) { faulttest.Replay(t2, filepath.Join(run.Dir, "plan.toml"), "--out", t.TempDir()) }), "linearizability")
}

// The go command caches a result only if the test leaves the list of its inputs.
func TestARunOfNewSeedsIsNotCached(t *testing.T) {
	const variable = "FAULTTEST_SEED_FLAG"
	if seedFlag := os.Getenv(variable); seedFlag != "" {
		faulttest.Try(t, string(sound), seedFlag, "--out", t.TempDir(), "--duration", "1s", "--faults", "none")
		return
	}
	for seedFlag, want := range map[string]bool{"--seed=1": true, "--seeds=1": false} {
		inputs := filepath.Join(t.TempDir(), "inputs")
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.testlogfile="+inputs)
		cmd.Env = append(os.Environ(), variable+"="+seedFlag)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		_, err := os.Stat(inputs)
		if mayCache := err == nil; mayCache != want {
			t.Errorf("with %s, go test may cache the result: %v", seedFlag, mayCache)
		}
	}
}

func TestTheDeterminismCheckPointsAtAStepThatUsesMapOrder(t *testing.T) {
	r := faulttest.Try(t, string(unruly), flags(t, "--seeds", "3")...)
	for _, run := range r.Runs {
		f := run.Findings[0]
		if step := faulttest.Record(t, run).Trace[f.Events[0]]; step.Actor != 0 || step.Kind != record.Wake && step.Kind != record.Boot && step.Kind != record.Synced {
			t.Errorf("it blames %+v", step)
		}
	}
	wantAll(t, r.Output, "n1 diverged from itself at step", "send to n3")
}

func TestWhatANodePrintsIsShownAndHarmless(t *testing.T) {
	wantAll(t, faulttest.Run(t, string(noisy), flags(t, "--seeds", "2")...).Output, "printed", "logged")
}

func TestTwinsOfACrashOnlyProtocolAreOutsideItsModel(t *testing.T) {
	file := filepath.Join(t.TempDir(), "twin.toml")
	scenario := "protocol = 'sound'\nnodes = 4\n[[step]]\nfault = 'twin'\ntarget = 'n1'"
	if err := os.WriteFile(file, []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	run := faulttest.Try(t, file, flags(t)...).Runs[0]
	wantAll(t, faulttest.Record(t, run).Guarantee.Broken, "tolerates no Byzantine node")
}

func TestWithoutALogAnExpectationGoesByTheWrites(t *testing.T) {
	for step, want := range map[string]finding.Verdict{
		"target = 'n1'\nexpect = 'halt'": finding.Pass, "target = 'n1'\nexpect = 'progress'": finding.Violation,
		"target = 'n2'\nexpect = 'halt'": finding.Violation, "target = 'n2'\nexpect = 'progress'": finding.Pass,
	} {
		file := filepath.Join(t.TempDir(), "step.toml")
		if err := os.WriteFile(file, []byte("protocol = 'noisy'\n[[step]]\nfault = 'kill'\nat = '1s'\nfor = '2s'\n"+step), 0o600); err != nil {
			t.Fatal(err)
		}
		if r := faulttest.Try(t, file, flags(t)...); r.Verdict != want {
			t.Errorf("%s: want %s:\n%s", step, want, r.Output)
		}
	}
}

func TestWhatCannotApplyIsRefusedByName(t *testing.T) {
	for args, want := range map[string]string{
		"--faults crash":           `"crash" needs named points`,
		"--faults round-partition": `"round-partition" needs numbered rounds`,
		"--faults equivocate":      `"equivocate" needs a protocol that has it among its Attacks`,
		"--faults twin":            `"twin" makes a node Byzantine`,
		"--workload bank":          `cannot serve the workload "bank"`,
		"--set fanout=2":           "sound takes no settings",
	} {
		wantAll(t, failureOf(t, func(t2 testing.TB) { faulttest.Try(t2, string(sound), flags(t, strings.Fields(args)...)...) }), want)
	}
}

func TestASweepThatUsuallyStallsIsNoPass(t *testing.T) {
	file := filepath.Join(t.TempDir(), "slow.toml")
	text := "protocol = 'sound'\nswarm = true\nfaults = 'none'\nduration = '200ms'\n[machine]\nlatency = '300ms'\n"
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	r := faulttest.Try(t, file, "--seed", "1", "--seeds", "5")
	if r.Verdict != finding.Inconclusive || r.Runs[0].Verdict != finding.Pass || !strings.Contains(r.Output, "in 5 of 5 runs no operation succeeded") {
		t.Errorf("the verdict is %s:\n%s", r.Verdict, r.Output)
	}
}
