package folder

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/finding"
)

// The entries of an output folder beside its runs.
const (
	IndexFile  = "index.html"
	latestLink = "latest"
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// Create makes a new run folder in out. Names sort by time and are never used
// twice, since a container run cannot be made again from its seed.
func Create(out, label string) (string, error) {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return "", err
	}
	const longestLabel = 120
	label = unsafeInName.ReplaceAllString(label, "_")
	base := filepath.Join(out, time.Now().UTC().Format("20060102-150405-")+label[max(0, len(label)-longestLabel):])
	for dir, n := base, 2; ; dir, n = fmt.Sprint(base, "-", n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// WriteFile replaces a file whole or not at all, so that a full disk damages nothing.
func WriteFile(path string, content []byte) error {
	return replace(path, func(draft string) error { return os.WriteFile(draft, content, 0o666) })
}

func replace(path string, create func(draft string) error) error {
	draft := path + "." + rand.Text() + ".tmp"
	err := create(draft)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // The first error is the one that matters.
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return nil
}

// Latest is the path of the link that MarkLatest keeps in an output folder.
func Latest(out string) string { return filepath.Join(out, latestLink) }

// MarkLatest points the link "latest", beside the run folder, at it.
func MarkLatest(dir string) error {
	return replace(Latest(filepath.Dir(dir)), func(draft string) error {
		return os.Symlink(filepath.Base(dir), draft)
	})
}

// SaveResult writes a run's summary into its folder.
func SaveResult(run *finding.Run) error {
	text, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(run.Dir, resultFile), append(text, '\n'))
}

// LoadResult reads what SaveResult wrote, wherever the folder has moved since.
func LoadResult(dir string) (finding.Run, error) {
	var run finding.Run
	text, err := os.ReadFile(filepath.Join(dir, resultFile))
	if err != nil {
		return run, err
	}
	if err := json.Unmarshal(text, &run); err != nil {
		return run, fmt.Errorf("%s is damaged: %w", filepath.Join(dir, resultFile), err)
	}
	if run.Verdict.Severity() < 0 {
		return run, fmt.Errorf("%s is damaged: it holds no verdict", filepath.Join(dir, resultFile))
	}
	run.Dir = dir
	return run, nil
}

// Results lists the finished runs in an output folder, newest first. A run whose
// summary cannot be read is listed as an error.
func Results(out string) ([]finding.Run, error) {
	entries, err := os.ReadDir(out)
	var runs []finding.Run
	for _, entry := range slices.Backward(entries) {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(out, entry.Name())
		if run, err := LoadResult(dir); err == nil {
			runs = append(runs, run)
		} else if !errors.Is(err, fs.ErrNotExist) {
			run = finding.Run{Scenario: entry.Name(), Dir: dir}
			run.Fail(err)
			runs = append(runs, run)
		}
	}
	return runs, err
}
