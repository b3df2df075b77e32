package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/atomicfile"
)

// FileRuntime is the runtime of a history that was read from a file. Its folder holds no record.
const FileRuntime = "file"

// SaveResult writes a run's summary into its folder, with a checksum that also covers the record there.
func SaveResult(run *finding.Run) error {
	text, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(run.Dir, resultFile), AddChecksum(append(text, '\n'), manifestOf(run.Dir)))
}

// manifestOf is empty where there is none to read, so a checksum that was made with one no longer matches.
func manifestOf(dir string) []byte {
	manifest, _ := ReadFile(filepath.Join(dir, manifestFile))
	return manifest
}

// LoadResult reads what SaveResult wrote, wherever the folder has moved since, and
// refuses it if the folder is damaged. Only a folder without one gives fs.ErrNotExist.
func LoadResult(dir string) (finding.Run, error) {
	path := filepath.Join(dir, resultFile)
	text, err := ReadFile(path)
	if err != nil {
		return finding.Run{}, err
	}
	var run finding.Run
	err = json.Unmarshal(text, &run)
	switch {
	case err != nil:
		return finding.Run{}, fmt.Errorf("%s is damaged: %w", path, err)
	case run.Verdict.Severity() < 0:
		return finding.Run{}, fmt.Errorf("%s is damaged: it holds no verdict", path)
	case !ChecksumMatches(text, manifestOf(dir)):
		return finding.Run{}, fmt.Errorf("%s does not match its checksum, so it or %s is damaged, edited or another run's", path, manifestFile)
	}
	run.Dir = dir
	if err := verifyRecordOf(&run); err != nil {
		return finding.Run{}, fmt.Errorf("run folder %s: %w", dir, err)
	}
	return run, nil
}

// verifyRecordOf checks that the record behind a verdict is whole. A violation stands
// without one, which also spares an index from reading most traces.
func verifyRecordOf(run *finding.Run) error {
	if run.Standing() == finding.Violation || run.Runtime == FileRuntime && !HoldsRecord(run.Dir) {
		return nil
	}
	return verify(run.Dir)
}

// ResultOrDamage is LoadResult for a list of runs, in which a damaged folder stands as an error.
func ResultOrDamage(dir string) (run finding.Run, finished bool) {
	run, err := LoadResult(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return run, false
	}
	if err != nil {
		run = finding.Run{Scenario: filepath.Base(dir), Dir: dir}
		run.Fail(err)
	}
	return run, true
}
