package runindex

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func addRun(t *testing.T, out string, seed uint64, verdict finding.Verdict) string {
	t.Helper()
	dir := filepath.Join(out, fmt.Sprintf("%04d", seed))
	must(t, os.Mkdir(dir, 0o777))
	must(t, folder.SaveRecord(dir, &record.Record{Plan: &plan.Plan{Seed: seed}}))
	must(t, folder.SaveResult(&finding.Run{Dir: dir, Seed: seed, Verdict: verdict}))
	return dir
}

// awaitStamp waits until the index may remember the folder.
func awaitStamp(dir string) {
	for folder.StampOf(dir) == folder.NoStamp {
		time.Sleep(10 * time.Millisecond)
	}
}

func wantIndex(t *testing.T, out string, passes int, phrases ...string) {
	t.Helper()
	path, err := Save(out)
	must(t, err)
	page, err := os.ReadFile(path)
	must(t, err)
	_, rows, _ := strings.Cut(string(page), "<tbody>")
	if got := strings.Count(rows, "badge pass"); got != passes {
		t.Errorf("%d runs are listed as passes, want %d", got, passes)
	}
	for _, phrase := range phrases {
		if !bytes.Contains(page, []byte(phrase)) {
			t.Errorf("the index lacks %q", phrase)
		}
	}
}

func TestARememberedPassIsReadAgainOnceAFileChanges(t *testing.T) {
	for _, name := range []string{"plan.toml", "record.json", "trace.zst", "manifest.sha256", "result.json"} {
		out := t.TempDir()
		dir := addRun(t, out, 1, finding.Pass)
		awaitStamp(dir)
		wantIndex(t, out, 1)
		path := filepath.Join(dir, name)
		before, err := os.Stat(path)
		must(t, err)
		must(t, os.WriteFile(path, bytes.Repeat([]byte("x"), max(1, int(before.Size()))), 0o666))
		must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		awaitStamp(dir)
		wantIndex(t, out, 0, "1 error")
	}
}

func TestASwappedFolderIsReadAgain(t *testing.T) {
	out := t.TempDir()
	pass := addRun(t, out, 1, finding.Pass)
	violation := addRun(t, t.TempDir(), 1, finding.Violation)
	awaitStamp(violation)
	wantIndex(t, out, 1)
	must(t, os.RemoveAll(pass))
	must(t, os.Rename(violation, pass))
	wantIndex(t, out, 0, "1 violation")
}

func TestOldPassesNeitherHideAFailureNorCountUnseen(t *testing.T) {
	out := t.TempDir()
	addRun(t, out, 0, finding.Violation)
	oldest := addRun(t, out, 1, finding.Pass)
	var newest string
	for seed := range uint64(maxPasses) {
		newest = addRun(t, out, 2+seed, finding.Pass)
	}
	wantIndex(t, out, maxPasses, "202 runs", "200 pass", "1 older run that had passed", "./0000/report.html")
	must(t, os.Remove(filepath.Join(oldest, "trace.zst")))
	must(t, os.RemoveAll(newest))
	wantIndex(t, out, maxPasses-1, "1 error")
	must(t, os.WriteFile(filepath.Join(out, folder.IndexCacheFile), []byte(folder.IndexCacheSignature+"\njunk"), 0o666))
	wantIndex(t, out, maxPasses-1, "1 error")
}

func TestAnOldPassThatBecomesAViolationIsListed(t *testing.T) {
	out := t.TempDir()
	oldest := addRun(t, out, 0, finding.Pass)
	for seed := range uint64(maxPasses) {
		addRun(t, out, 1+seed, finding.Pass)
	}
	wantIndex(t, out, maxPasses, "1 older run that had passed")
	must(t, folder.SaveResult(&finding.Run{Dir: oldest, Verdict: finding.Violation}))
	must(t, Renew(oldest))
	wantIndex(t, out, maxPasses, "1 violation", "./0000/report.html")
}
