// Package folder keeps runs on disk, one folder a run.
package folder

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/atomicfile"
	"github.com/faultline/faultline/internal/spill"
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
	// manifestFile is written after the record, in the format of sha256sum.
	manifestFile = "manifest.sha256"
)

var recordFiles = []string{PlanFile, headerFile, traceFile}

type header struct {
	Format int `json:"format"`
	record.Header
}

// SaveRecord writes the record into its folder.
func SaveRecord(dir string, rec *record.Record) error {
	planText, planErr := plan.Marshal(rec.Plan)
	headerText, headerErr := json.MarshalIndent(header{Format, rec.Header}, "", "  ")
	if err := errors.Join(planErr, headerErr); err != nil {
		return err
	}
	var manifest []byte
	for i, content := range [][]byte{planText, headerText} {
		if err := atomicfile.Write(filepath.Join(dir, recordFiles[i]), content); err != nil {
			return err
		}
		manifest = append(manifest, manifestLine(recordFiles[i], sha256.Sum256(content))...)
	}
	traceSum, err := saveTrace(filepath.Join(dir, traceFile), rec.Trace)
	if err != nil {
		return err
	}
	manifest = append(manifest, manifestLine(traceFile, traceSum)...)
	if err := atomicfile.Write(filepath.Join(dir, manifestFile), manifest); err != nil {
		return err
	}
	return saveLogs(dir, rec)
}

// HoldsRecord reports whether a record was saved in the folder.
func HoldsRecord(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, headerFile))
	return err == nil
}

// HoldsOnlyPlan reports whether it is the folder of a branch that killed its process, and so left no record.
func HoldsOnlyPlan(dir string) bool {
	if HoldsRecord(dir) {
		return false
	}
	run, err := LoadResult(dir)
	return err == nil && run.Branch && run.TraceHash == ""
}

// LoadRecord reads the record in a run folder, and refuses one that is not whole.
// A long trace stays in temporary files until the process ends.
func LoadRecord(dir string) (*record.Record, error) { return LoadRecordInto(new(spill.Trace), dir) }

// LoadRecordInto is LoadRecord for a caller that reads many. The record lasts until the caller frees the empty trace that it gave.
func LoadRecordInto(trace *spill.Trace, dir string) (*record.Record, error) {
	rec, err := loadRecord(trace, dir)
	if err != nil {
		trace.Free()
		return nil, fmt.Errorf("run folder %s: %w", dir, err)
	}
	return rec, nil
}

func loadRecord(trace *spill.Trace, dir string) (*record.Record, error) {
	var h header
	headerText, err := ReadFile(filepath.Join(dir, headerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("it holds no %s; name the folder of one run, such as faultline-out/latest", headerFile)
	}
	if err != nil {
		return nil, err
	}
	// A newer format may lay the other files out differently, so its number comes first.
	malformed := json.Unmarshal(headerText, &h)
	if h.Format > Format {
		return nil, fmt.Errorf("it has format %d and this build reads up to %d; use a newer faultline", h.Format, Format)
	}
	if err := verify(dir); err != nil {
		return nil, err
	}
	if malformed != nil {
		return nil, fmt.Errorf("%s: %w", headerFile, malformed)
	}
	rec := &record.Record{Header: h.Header}
	rec.Plan, err = LoadPlan(dir)
	if err != nil {
		return nil, err
	}
	rec.Trace, err = loadTrace(trace, filepath.Join(dir, traceFile))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", traceFile, err)
	}
	if err := checkHeader(rec); err != nil {
		return nil, fmt.Errorf("%s: %w", headerFile, err)
	}
	if err := cmp.Or(rec.Index(), checkTrace(rec)); err != nil {
		return nil, fmt.Errorf("%s: %w", traceFile, err)
	}
	return rec, nil
}

// LoadPlan reads only the plan of a run folder.
func LoadPlan(dir string) (*plan.Plan, error) {
	text, err := ReadFile(filepath.Join(dir, PlanFile))
	if err != nil {
		return nil, err
	}
	p, err := plan.Unmarshal(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", PlanFile, err)
	}
	return p, nil
}
