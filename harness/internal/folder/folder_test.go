package folder

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/zstd"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/atomicfile"
	"github.com/faultline/faultline/internal/eventcodec"
	"github.com/faultline/faultline/internal/spill"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T) (*record.Record, string) {
	const ms = plan.Duration(1e6)
	rec := &record.Record{
		Header: record.Header{Runtime: "docker", Build: "abc", Ended: 5, Guarantee: record.Guarantee{Progress: plan.SetOf(0)}},
		Plan: &plan.Plan{
			Format: plan.Format, Duration: ms, Crypto: plan.ModelCrypto, Nodes: []plan.Node{{Name: "a"}}, Quorum: plan.ByzantineQuorum([]string{"a"}),
			Machine: plan.Machine{Latency: ms}, Workload: plan.Workload{Keys: 1, Timeout: ms, Retry: ms},
		},
	}
	for height := range uint64(3000) {
		rec.Trace = append(rec.Trace, record.Event{Kind: record.Decide, Num: height + 1, Data: record.Entry{State: height}.Encode()})
	}
	must(t, rec.Index())
	dir, err := Create(t.TempDir(), "run")
	must(t, err)
	must(t, SaveRecord(dir, rec))
	return rec, dir
}

func TestARecordReadsBack(t *testing.T) {
	want, dir := saved(t)
	got, err := LoadRecord(dir)
	must(t, err)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(record.Record{})); diff != "" {
		t.Error(diff)
	}
}

func TestADamagedFolderIsRefusedByTheFilesName(t *testing.T) {
	for _, name := range append(recordFiles, manifestFile) {
		for damage, apply := range map[string]func(path string, content []byte) error{
			"missing":   func(path string, _ []byte) error { return os.Remove(path) },
			"empty":     func(path string, _ []byte) error { return atomicfile.Write(path, nil) },
			"truncated": func(path string, b []byte) error { return atomicfile.Write(path, b[:len(b)/2]) },
			"flipped":   func(path string, b []byte) error { b[len(b)/2] ^= 1; return atomicfile.Write(path, b) },
		} {
			_, dir := saved(t)
			content, err := os.ReadFile(filepath.Join(dir, name))
			must(t, err)
			must(t, apply(filepath.Join(dir, name), content))
			if _, err := LoadRecord(dir); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s %s: got %v", damage, name, err)
			}
		}
	}
}

func TestANewerFormatAsksForANewerBuild(t *testing.T) {
	_, dir := saved(t)
	path := filepath.Join(dir, headerFile)
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, atomicfile.Write(path, bytes.Replace(text, []byte(`"format": 1`), []byte(`"format": 99`), 1)))
	if _, err := LoadRecord(dir); err == nil || !strings.Contains(err.Error(), "newer faultline") {
		t.Error(err)
	}
}

func TestRunsNeverShareAFolderOrLeaveTheirs(t *testing.T) {
	out := t.TempDir()
	var dirs []string
	for seed := range uint64(3) {
		dir, err := Create(out, "../../a b")
		must(t, err)
		dirs = append(dirs, filepath.Join(out, filepath.Base(dir)))
		must(t, SaveResult(&finding.Run{Dir: dir, Runtime: FileRuntime, Seed: seed, Verdict: finding.Pass}))
		must(t, MarkLatest(dir))
	}
	must(t, atomicfile.Write(filepath.Join(out, LatestLink, resultFile), []byte("{")))
	var runs []finding.Run
	for _, dir := range dirs {
		run, _ := ResultOrDamage(dir)
		runs = append(runs, run)
	}
	if runs[2].Verdict != finding.Error || runs[1].Seed != 1 || runs[0].Verdict != finding.Pass {
		t.Errorf("got %+v", runs)
	}
}

func TestATraceThatSwellsIsRefused(t *testing.T) {
	packer, err := zstd.NewWriter(nil)
	must(t, err)
	// Frames may follow one another, so a few kilobytes stand for any size.
	event := eventcodec.Append(nil, []record.Event{{Kind: record.Wake}})
	frame := packer.EncodeAll(bytes.Repeat(event, 1<<20), nil)
	for want, frames := range map[string]int{"it unpacks to more than": 200, "events, and a file of its size": 17} {
		path := filepath.Join(t.TempDir(), traceFile)
		must(t, atomicfile.Write(path, bytes.Repeat(frame, frames)))
		if _, err := loadTrace(new(spill.Trace), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestALongTraceComesBackWholeAndSharesItsRepeats(t *testing.T) {
	large := bytes.Repeat([]byte("ab"), 1<<20)
	trace := []record.Event{{Kind: record.Send, Data: large}}
	for i := range uint64(100_000) {
		trace = append(trace, record.Event{Kind: record.Write, Num: i, Data: fmt.Append(nil, i%50)})
	}
	trace = append(trace, record.Event{Kind: record.Receive, Data: large})
	var buffer bytes.Buffer
	err := compress(&buffer, trace)
	packed := buffer.Bytes()
	must(t, err)
	path := filepath.Join(t.TempDir(), traceFile)
	must(t, atomicfile.Write(path, packed))
	loaded, err := loadTrace(new(spill.Trace), path)
	must(t, err)
	if eventcodec.Hash(loaded) != eventcodec.Hash(trace) || &loaded[0].Data[0] != &loaded[len(loaded)-1].Data[0] {
		t.Errorf("%d events came back as %d, or with a second copy of the large message", len(trace), len(loaded))
	}
}

func TestARecordThatNamesAStrangerIsRefused(t *testing.T) {
	rec, dir := saved(t)
	rec.Guarantee.Progress = plan.SetOf(1)
	must(t, SaveRecord(dir, rec))
	if _, err := LoadRecord(dir); err == nil || !strings.Contains(err.Error(), "a node that is not in the plan") {
		t.Error(err)
	}
}

func TestAPipeInAFolderIsRefused(t *testing.T) {
	_, dir := saved(t)
	must(t, os.Remove(filepath.Join(dir, traceFile)))
	must(t, syscall.Mkfifo(filepath.Join(dir, traceFile), 0o666))
	if _, err := LoadRecord(dir); err == nil || !strings.Contains(err.Error(), "not a plain file") {
		t.Error(err)
	}
}
