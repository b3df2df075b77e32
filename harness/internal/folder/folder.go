// Package folder keeps runs on disk, one folder a run.
package folder

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Format is the version of the run folder that this build writes.
const Format = 1

// The files of a run folder.
const (
	PlanFile   = "plan.toml"
	ReportFile = "report.html"
	// ShrunkFile is the shrunk plan, in the folder of a run that has one.
	ShrunkFile = "shrunk.toml"
	resultFile = "result.json"
	headerFile = "record.json"
	traceFile  = "trace.zst"
	// manifestFile is written last, in the format of sha256sum.
	manifestFile = "manifest.sha256"
)

var recordFiles = []string{PlanFile, headerFile, traceFile}

// maxTraceSize bounds a trace in memory, well above that of a million operations.
const maxTraceSize = 16 << 30

type header struct {
	Format int `json:"format"`
	record.Header
}

// SaveRecord writes the record into its folder.
func SaveRecord(dir string, rec *record.Record) error {
	planText, planErr := plan.Marshal(rec.Plan)
	headerText, headerErr := json.MarshalIndent(header{Format, rec.Header}, "", "  ")
	trace, traceErr := compress(rec.Trace)
	if err := errors.Join(planErr, headerErr, traceErr); err != nil {
		return err
	}
	var manifest []byte
	for i, content := range [][]byte{planText, headerText, trace} {
		if err := WriteFile(filepath.Join(dir, recordFiles[i]), content); err != nil {
			return err
		}
		manifest = append(manifest, manifestLine(recordFiles[i], content)...)
	}
	return WriteFile(filepath.Join(dir, manifestFile), manifest)
}

func manifestLine(name string, content []byte) []byte {
	return fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), name)
}

func compress(trace []record.Event) ([]byte, error) {
	var packed bytes.Buffer
	w, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	var chunk []byte
	for events := range slices.Chunk(trace, 1024) {
		chunk = record.AppendEvents(chunk[:0], events)
		if _, err := w.Write(chunk); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return packed.Bytes(), err
}

// HoldsRecord reports whether a record was saved in the folder.
func HoldsRecord(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, headerFile))
	return err == nil
}

// LoadRecord reads the record in a run folder, and refuses one that is not whole.
func LoadRecord(dir string) (*record.Record, error) {
	rec, err := loadRecord(dir)
	if err != nil {
		return nil, fmt.Errorf("run folder %s: %w", dir, err)
	}
	return rec, nil
}

func loadRecord(dir string) (*record.Record, error) {
	var h header
	headerText, err := os.ReadFile(filepath.Join(dir, headerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("it holds no %s; name the folder of one run, such as faultline-out/latest", headerFile)
	} else if err != nil {
		return nil, err
	}
	// A newer format may lay the other files out differently, so its number comes first.
	malformed := json.Unmarshal(headerText, &h)
	if h.Format > Format {
		return nil, fmt.Errorf("it has format %d and this build reads up to %d; use a newer faultline", h.Format, Format)
	}
	files, err := readVerified(dir)
	if err = errors.Join(err, malformed); err != nil {
		return nil, err
	}
	rec := &record.Record{Header: h.Header}
	if rec.Plan, err = plan.Unmarshal(files[PlanFile]); err != nil {
		return nil, fmt.Errorf("%s: %w", PlanFile, err)
	}
	if len(rec.Faults) != len(rec.Plan.Faults) {
		return nil, fmt.Errorf("%s and %s list different faults", headerFile, PlanFile)
	}
	if rec.Trace, err = expand(files[traceFile]); err != nil {
		return nil, fmt.Errorf("%s: %w", traceFile, err)
	}
	return rec, rec.Index()
}

func readVerified(dir string) (map[string][]byte, error) {
	manifest, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, fmt.Errorf("it is incomplete: %w", err)
	}
	files := map[string][]byte{}
	for _, name := range recordFiles {
		if files[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return nil, fmt.Errorf("it is incomplete: %w", err)
		}
		if !bytes.Contains(manifest, manifestLine(name, files[name])) {
			return nil, fmt.Errorf("%s does not match %s, so one of them is damaged or was edited; to run an edited plan, name the file %s itself",
				name, manifestFile, PlanFile)
		}
	}
	return files, nil
}

func expand(packed []byte) ([]record.Event, error) {
	r, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxTraceSize), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	encoded, err := r.DecodeAll(packed, nil)
	if err != nil {
		return nil, err
	}
	return record.DecodeEvents(nil, encoded)
}
