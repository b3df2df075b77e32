package campaign

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
)

// searchResult holds what a search found, by real path.
type searchResult struct {
	out       string
	campaigns []string
	// runs also has an error for each folder whose results are lost.
	runs []finding.Run
	// failedReport is a merged report, not named but come upon, that holds a failure.
	failedReport string
}

func findFolders(dirs []string, out string) (*searchResult, error) {
	found := new(searchResult)
	if out != "" {
		found.out, _ = realPath(out) // One that does not exist yet holds nothing.
	}
	for _, named := range dirs {
		dir, err := realPath(named)
		if err != nil {
			return nil, err
		}
		inner, err := filepath.Rel(found.out, dir)
		if err == nil && filepath.IsLocal(inner) {
			return nil, wouldReplace(out)
		}
		before := len(found.campaigns) + len(found.runs)
		if err := found.search(dir, true); err != nil {
			return nil, err
		}
		if len(found.campaigns)+len(found.runs) == before {
			return nil, fmt.Errorf("%s holds no campaign, sweep or run", named)
		}
	}
	return found, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (f *searchResult) search(dir string, named bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil || dir == f.out {
		return err
	}
	run, err := folder.LoadResult(dir)
	if err == nil {
		f.runs = append(f.runs, run)
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	s, err := load(dir)
	isCampaign := err == nil
	switch {
	case isCampaign && (named || s.Progress != nil):
		f.campaigns = append(f.campaigns, dir)
	case isCampaign && s.Verdict.Severity() >= finding.Error.Severity():
		f.failedReport = dir
	case !isCampaign && !errors.Is(err, fs.ErrNotExist):
		return err
	case !isCampaign && holds(logFile):
		f.runs = append(f.runs, unreadable(dir, "lacks its "+summaryFile))
	case folder.HoldsRecord(dir):
		f.runs = append(f.runs, unreadable(dir, "has a record but no verdict; faultline check gives it one"))
	case len(entries) == 1 && holds(folder.ReportFile):
		f.runs = append(f.runs, unreadable(dir, "has a report but no verdict"))
	}
	for _, entry := range entries {
		if entry.IsDir() && (!isCampaign || entry.Name() != runsFolder) {
			if err := f.search(filepath.Join(dir, entry.Name()), false); err != nil {
				return err
			}
		}
	}
	return nil
}

// unreadable stands for results that cannot be counted, so that the sum is no pass.
func unreadable(dir, why string) finding.Run {
	run := finding.Run{Scenario: filepath.Base(dir)}
	run.Fail(errors.New(dir + " " + why))
	return run
}
