package campaign

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/results"
)

// These bound the folders even where the disk has room, since more would show nothing new.
const (
	mostPassing  = 100
	mostPerGroup = 10
)

// reportsSize is set aside for the summary and the pages.
const reportsSize = 256 << 10

// keptFolder is a run folder that the campaign made, and may remove.
type keptFolder struct {
	Dir  string `json:"dir"`
	Size int64  `json:"size"`
	// Group is the failure.Key of a run that did not pass.
	Group string `json:"kind,omitempty"`
}

// keep adds one of a run's folders to those that the disk limits apply to.
func (l *ResultLog) keep(run *finding.Run, dir string) {
	kept := keptFolder{Dir: inRuns(dir)}
	if run.Standing() != finding.Pass {
		kept.Group = failure.Key(run)
	}
	l.Progress.Kept = append(l.Progress.Kept, kept)
	// Shrinking also adds to the first run's folder.
	for i, other := range l.Progress.Kept {
		if other.Dir == kept.Dir || other.Dir == inRuns(run.Dir) {
			l.Progress.Kept[i].Size = sizeOf(filepath.Join(l.dir, other.Dir))
		}
	}
}

func sizeOf(dir string) int64 {
	const block = 4 << 10
	size := int64(block)
	entries, _ := os.ReadDir(dir) // What cannot be read has gone, and takes no room.
	for _, entry := range entries {
		info, err := entry.Info()
		if entry.IsDir() {
			size += sizeOf(filepath.Join(dir, entry.Name()))
		} else if err == nil {
			size += (info.Size() + block - 1) / block * block
		}
	}
	return size
}

// foldersByGroup counts the folders of passing runs under the empty key.
func (p *progress) foldersByGroup() map[string]int {
	counts := map[string]int{}
	for _, kept := range p.Kept {
		counts[kept.Group]++
	}
	return counts
}

// FullGroups lists the failure.Key of each group that needs no further run folder.
func (l *ResultLog) FullGroups() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	enough := mostPerGroup
	if l.Progress.LogDropped {
		enough = 1
	}
	counts := l.Progress.foldersByGroup()
	maps.DeleteFunc(counts, func(group string, folders int) bool { return group == "" || folders < enough })
	return slices.Collect(maps.Keys(counts))
}

// prune forgets what exceeds the limits, and returns the folders among it: first
// passing runs, then the log, then failures. A group's example always stays.
func (l *ResultLog) prune() (pruned []string) {
	if l.options.MaxDisk == 0 {
		return nil
	}
	p := l.Progress
	counts := p.foldersByGroup()
	excess := reportsSize + l.corpusSize + p.LogSize - l.options.MaxDisk
	for _, kept := range p.Kept {
		excess += kept.Size
	}
	drop := func(unwanted func(keptFolder) bool) {
		p.Kept = slices.DeleteFunc(p.Kept, func(kept keptFolder) bool {
			if !unwanted(kept) || l.isExample(kept.Dir) {
				return false
			}
			pruned = append(pruned, kept.Dir)
			excess -= kept.Size
			counts[kept.Group]--
			return true
		})
	}
	drop(func(kept keptFolder) bool { return kept.Group != "" && counts[kept.Group] > mostPerGroup })
	drop(func(kept keptFolder) bool { return kept.Group == "" && (excess > 0 || counts[""] > mostPassing) })
	if excess > 0 && !p.LogDropped {
		excess -= p.LogSize
		p.LogSize = 0
		p.LogDropped = true
		l.addNote("To keep to --max-disk, " + logFile + " was emptied. The counts and the groups are complete.")
	}
	drop(func(keptFolder) bool { return excess > 0 })
	if excess > 0 {
		l.addNote("The reports and one example of each failure take more than --max-disk, and were kept.")
	}
	return pruned
}

func (l *ResultLog) isExample(dir string) bool {
	return slices.ContainsFunc(l.Groups, func(g *results.Group) bool { return g.Example.Dir == dir || g.Example.Shrunk == dir })
}

func (l *ResultLog) remove(dirs []string) (err error) {
	if l.Progress.LogDropped {
		err = l.file.Truncate(0)
	}
	for _, dir := range dirs {
		err = errors.Join(err, folder.RemoveRun(filepath.Join(l.dir, dir)))
	}
	return err
}

// RunNote is the note that each run of the campaign must carry. Until a run is
// counted, nothing else tells its folder from one that the user put beside it.
func (l *ResultLog) RunNote() string {
	return "This run is part of the campaign that began at " + l.shard().Began.Format("2006-01-02 15:04:05.000 MST") + "."
}

// removeUncounted removes the folders of this campaign's runs that a stop cut off.
// A violation in containers stays, because its seed may not make it again.
func (l *ResultLog) removeUncounted() error {
	entries, err := os.ReadDir(l.RunsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var uncounted []string
	for _, entry := range entries {
		dir := inRuns(entry.Name())
		if slices.ContainsFunc(l.Progress.Kept, func(kept keptFolder) bool { return kept.Dir == dir }) {
			continue
		}
		run, err := folder.LoadResult(filepath.Join(l.dir, dir))
		if err != nil || !slices.Contains(run.Notes, l.RunNote()) {
			continue
		}
		if run.Runtime == runtime.Docker && run.Standing() == finding.Violation {
			l.addNote("The campaign was stopped before the violation in " + dir + " was counted, so its seed was run again.")
		} else {
			uncounted = append(uncounted, dir)
		}
	}
	return l.remove(uncounted)
}
