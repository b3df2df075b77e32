package cli

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

func (d testDir) replay(args ...string) (run finding.Run, exit finding.Verdict) {
	d.Helper()
	out, exit, err := d.command(append([]string{"replay", "--json"}, args...)...)
	if err == nil {
		err = json.Unmarshal([]byte(out), &run)
	}
	if err != nil {
		d.Fatalf("replay %v: %v: %s", args, err, out)
	}
	return run, exit
}

// The files in testdata/format1 must never change: they stand for those that users have kept.
func TestFormatOneStillOpens(t *testing.T) {
	kept, err := filepath.Abs("testdata/format1")
	if err != nil {
		t.Fatal(err)
	}
	d := newTestDir(t)
	if s, err := saved.Open(d.harness, filepath.Join(kept, "plan.toml")); err != nil {
		t.Error(err)
	} else if _, err := pipeline.Simulate(t.Context(), d.harness, s.Plan); err != nil {
		t.Error(err)
	}
	before, err := folder.LoadResult(filepath.Join(kept, "run"))
	if err != nil {
		t.Fatal(err)
	}
	// The nodes may have changed since, so the replay may diverge.
	if run, _ := d.replay(before.Dir); run.Runtime != runtime.Docker || run.TraceHash != before.TraceHash || run.Ops != before.Ops || run.Commits != before.Commits {
		t.Errorf("it was %+v, and now reads as %+v", before, run)
	}
}

// savedFork simulates the scenario kauri-fork into a run folder, after an edit to its record.
func (d testDir) savedFork(edit func(*record.Record)) string {
	d.Helper()
	rec := testbed.Simulate(testbed.Plan(testbed.Load("kauri-fork"), 1))
	edit(rec)
	dir, err := pipeline.SaveRecord("saved", rec.Runtime, rec)
	if err != nil {
		d.Fatal(err)
	}
	return dir
}

func TestDivergenceIsNeverAPass(t *testing.T) {
	for _, name := range []string{runtime.Sim, runtime.Docker} {
		d := newTestDir(t)
		if run, exit := d.replay(d.savedFork(func(rec *record.Record) { rec.Runtime = name })); exit != finding.Pass || !run.Tripped("agreement") {
			t.Errorf("%s: the control replays to %s, with %+v", name, exit, run.Findings)
		}
		run, exit := d.replay(d.savedFork(func(rec *record.Record) {
			rec.Runtime, rec.Build = name, "older"
			rec.Trace[slices.IndexFunc(rec.Trace, func(e record.Event) bool { return e.Kind == record.Point && e.Actor == 4 })].Num = 99
		}))
		f := run.Findings[len(run.Findings)-1]
		if exit != finding.Inconclusive || f.Checker != "replay" || !strings.Contains(f.Summary, "on n5") || !strings.Contains(f.Detail, "point view 99") {
			t.Errorf("%s: got %s, with %+v", name, exit, f)
		}
	}
}

func TestDamagedFolderIsRefused(t *testing.T) {
	d := newTestDir(t)
	dir := d.savedFork(func(*record.Record) {})
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		whole, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		flipped := slices.Clone(whole)
		flipped[len(flipped)/2] ^= 1
		for i, content := range [][]byte{nil, whole[:len(whole)/2], flipped, whole} {
			if err := os.WriteFile(file, content, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, _, err := d.command("replay", dir); (err == nil) != slices.Equal(content, whole) {
				t.Errorf("version %d of %s: got %v", i, file, err)
			}
		}
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestATraceThatCannotBeWrittenIsAnErrorUnlessItsReaderLeft(t *testing.T) {
	d := newTestDir(t)
	dir := d.savedFork(func(*record.Record) {})
	for cause, wantError := range map[error]bool{syscall.ENOSPC: true, syscall.EPIPE: false} {
		a := &app{harness: d.harness, scenarios: testbed.Scenarios, stdout: failingWriter{cause}, stderr: io.Discard}
		root := a.root()
		root.SetArgs([]string{"replay", dir, "--trace"})
		if err := root.ExecuteContext(t.Context()); (err != nil) != wantError {
			t.Errorf("%v: got %v", cause, err)
		}
	}
}

func TestReplayRefusesABadCheckBudget(t *testing.T) {
	d := newTestDir(t)
	_, _, err := d.command("replay", d.savedFork(func(*record.Record) {}), "--check-budget", "-1")
	if err == nil || !strings.Contains(err.Error(), "--check-budget must be at least 1") {
		t.Errorf("got %v", err)
	}
}

func TestARunThatIsJudgedAgainKeepsItsOrigin(t *testing.T) {
	d := newTestDir(t)
	reruns := finding.Reruns{After: finding.Share{Failed: 1, Runs: 2}}
	before := finding.Run{Dir: d.savedFork(func(*record.Record) {}), Verdict: finding.Pass, Branch: true, Reruns: &reruns}
	if err := folder.SaveResult(&before); err != nil {
		t.Fatal(err)
	}
	d.check(finding.Pass, before.Dir)
	after, err := folder.LoadResult(before.Dir)
	if err != nil || !after.Tripped("agreement") || !after.Branch || after.Reruns == nil || *after.Reruns != reruns {
		t.Errorf("got %+v, %v", after, err)
	}
}
