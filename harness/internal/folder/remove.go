package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// RemoveOwn removes a file if Faultline wrote it.
func RemoveOwn(path string) error {
	if !mayReplace(path) {
		return nil
	}
	return removeIfPresent(path)
}

// draftSuffix matches what package atomicfile adds to the name of a temporary file.
var draftSuffix = regexp.MustCompile(`\.[A-Z2-7]{26}\.tmp$`)

var runFiles = []string{PlanFile, headerFile, traceFile, manifestFile, resultFile, ReportFile, ShrunkFile}

// isRun reports whether Faultline made the folder for a run, even one that it did not finish writing.
func isRun(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return false
	}
	name := filepath.Base(dir)
	return createdName.MatchString(name) || datedName.MatchString(name) && hasSignature(filepath.Join(dir, resultFile))
}

// RemoveRun removes a run folder. It leaves any other folder alone, and also the files that a user has added to a run's.
func RemoveRun(dir string) error {
	if !isRun(dir) {
		return nil
	}
	if err := removeNodeFiles(dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	left := len(entries)
	for _, entry := range entries {
		if entry.IsDir() || !slices.Contains(runFiles, draftSuffix.ReplaceAllString(entry.Name(), "")) {
			continue
		}
		if err := removeIfPresent(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
		left--
	}
	if left > 0 {
		return nil
	}
	return removeIfPresent(dir)
}

// removeNodeFiles removes the logs and the data folders of the run's nodes, and nothing that a user put beside them.
func removeNodeFiles(dir string) error {
	p, unreadable := LoadPlan(dir)
	if unreadable != nil || p.ValidateActors() != nil {
		return nil //nolint:nilerr // The plan is written first, so without one nothing here is known to be Faultline's.
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, node := range p.Nodes {
		err = errors.Join(err, root.RemoveAll(LogFile(node.Name)), root.RemoveAll(DataFolder(node.Name)))
	}
	for _, parent := range []string{logsDir, dataDir} {
		info, missing := root.Lstat(parent)
		if missing == nil && info.IsDir() {
			_ = root.Remove(parent) // It stays if it holds a user's files.
		}
	}
	return err
}

func removeIfPresent(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
