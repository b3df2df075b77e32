// Package runindex writes the page that lists the runs of an output folder. Its cost
// hardly grows with their number, since it remembers what it has read.
package runindex

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/reports"
)

// Passes and other runs have separate bounds, so that no number of passes can hide a failure.
const (
	maxPasses = 200
	maxOthers = 1000
)

// Save writes the index of an output folder, and returns its path.
func Save(out string) (string, error) { return save(out, loadCache(out)) }

// Renew brings the index beside a run folder up to date with it, however old the run is. It makes no index where there is none.
func Renew(dir string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	out, name := filepath.Split(dir)
	cached := loadCache(out)
	if cached == nil {
		return nil
	}
	delete(cached, name)
	_, err = save(out, cached)
	return err
}

func save(out string, cached map[string]entry) (string, error) {
	folders, err := os.ReadDir(out)
	if err != nil {
		return "", err
	}
	current := make(map[string]entry, len(folders))
	rows := make([]reports.IndexRow, 0, len(folders))
	var listed listing
	for _, dir := range slices.Backward(folders) {
		if !dir.IsDir() {
			continue
		}
		e, known := cached[dir.Name()]
		// A run that will not be listed is never shown as a pass, so its folder needs no second look.
		if !known || listed.hasRoom(e.Row.Standing) {
			e, err = refresh(e, filepath.Join(out, dir.Name()))
			if err != nil {
				return "", err
			}
		}
		if e.Row.Standing == "" {
			continue
		}
		if !listed.add(e.Row.Standing) {
			e = entry{Row: reports.IndexRow{Standing: e.Row.Standing}}
		}
		current[dir.Name()] = e
		rows = append(rows, e.Row)
	}
	var page bytes.Buffer
	if err := reports.WriteIndex(&page, rows); err != nil {
		return "", err
	}
	saveCache(out, current)
	path := filepath.Join(out, folder.IndexFile)
	return path, folder.WriteOwn(path, page.Bytes())
}

// refresh reads the folder again if one of its files has changed. The entry is empty for a folder that holds no finished run.
func refresh(old entry, dir string) (entry, error) {
	// The stamp comes first, so that a change during the reading shows next time.
	stamp := folder.StampOf(dir)
	if stamp != folder.NoStamp && stamp == old.Stamp {
		return old, nil
	}
	run, finished := folder.ResultOrDamage(dir)
	if !finished {
		return entry{}, nil
	}
	row, err := reports.NewIndexRow(&run)
	return entry{Stamp: stamp, Row: row}, err
}

// listing counts the runs that have a row.
type listing struct{ passes, others int }

func (l *listing) hasRoom(standing finding.Verdict) bool {
	if standing == finding.Pass {
		return l.passes < maxPasses
	}
	return l.others < maxOthers
}

func (l *listing) add(standing finding.Verdict) bool {
	switch {
	case !l.hasRoom(standing):
		return false
	case standing == finding.Pass:
		l.passes++
	default:
		l.others++
	}
	return true
}
