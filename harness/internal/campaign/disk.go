package campaign

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/nightly"
)

// These bound the folders even where the disk has room, since more would show nothing new.
const (
	mostPassing = 100
	mostOfAKind = 10
)

// reportsSize is set aside for the summary and the pages.
const reportsSize = 256 << 10

// kept is a run folder.
type kept struct {
	Dir  string `json:"dir"`
	Size int64  `json:"size"`
	// Kind is the sweep.GroupKey of a run that did not pass.
	Kind string `json:"kind,omitempty"`
}

// keep takes charge of one of a run's folders.
func (b *Book) keep(r Result, dir string) {
	k := kept{Dir: inRuns(dir)}
	if r.Standing() != finding.Pass {
		k.Kind = sweep.GroupKey(r.Run)
		b.offer(r, inRuns)
	}
	b.Progress.Kept = append(b.Progress.Kept, k)
	// Shrinking also adds to the first run's folder.
	for i := range b.Progress.Kept {
		if other := &b.Progress.Kept[i]; other.Dir == k.Dir || other.Dir == inRuns(r.Dir) {
			other.Size = sizeOf(filepath.Join(b.dir, other.Dir))
		}
	}
}

func sizeOf(dir string) (size int64) {
	const block = 4 << 10
	entries, _ := os.ReadDir(dir) // What cannot be read has gone, and takes no room.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += (info.Size() + block - 1) / block * block
		}
	}
	return size + block
}

// Plenty lists the sweep.GroupKey of each kind of failure that needs no further run folder.
func (b *Book) Plenty() (kinds []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	counts := map[string]int{}
	for _, k := range b.Progress.Kept {
		if counts[k.Kind]++; k.Kind != "" && (counts[k.Kind] == mostOfAKind || counts[k.Kind] == 1 && b.Progress.LogDropped) {
			kinds = append(kinds, k.Kind)
		}
	}
	return kinds
}

// shed gives up what exceeds the bounds, and returns the folders among it: first
// passing runs, then the log, then failures. A group's example always stays.
func (b *Book) shed() (surplus []string) {
	p := b.Progress
	if b.options.MaxDisk == 0 {
		return nil
	}
	excess := reportsSize + p.LogSize - b.options.MaxDisk
	counts := map[string]int{}
	for _, k := range p.Kept {
		excess += k.Size
		counts[k.Kind]++
	}
	drop := func(unwanted func(kept) bool) {
		p.Kept = slices.DeleteFunc(p.Kept, func(k kept) bool {
			if !unwanted(k) || b.isExample(k.Dir) {
				return false
			}
			surplus, excess = append(surplus, k.Dir), excess-k.Size
			counts[k.Kind]--
			return true
		})
	}
	drop(func(k kept) bool { return k.Kind != "" && counts[k.Kind] > mostOfAKind })
	drop(func(k kept) bool { return k.Kind == "" && (excess > 0 || counts[""] > mostPassing) })
	if excess > 0 && !p.LogDropped {
		excess, p.LogSize, p.LogDropped = excess-p.LogSize, 0, true
		b.note("To keep to --max-disk, " + logFile + " was emptied. The counts and the groups are complete.")
	}
	drop(func(kept) bool { return excess > 0 })
	if excess > 0 {
		b.note("The reports and one example of each failure take more than --max-disk, and were kept.")
	}
	return surplus
}

func (b *Book) isExample(dir string) bool {
	return slices.ContainsFunc(b.Groups, func(g *nightly.Group) bool { return g.Example.Dir == dir || g.Example.Shrunk == dir })
}

func (b *Book) remove(dirs []string) (err error) {
	if b.Progress.LogDropped {
		err = b.log.Truncate(0)
	}
	for _, dir := range dirs {
		err = errors.Join(err, os.RemoveAll(filepath.Join(b.dir, dir)))
	}
	return err
}

// removeUncounted removes the folders of runs that a stop cut off. A violation
// in containers stays, because its seed may not make it again.
func (b *Book) removeUncounted() error {
	entries, err := os.ReadDir(filepath.Join(b.dir, RunsFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var uncounted []string
	for _, entry := range entries {
		dir := inRuns(entry.Name())
		if !entry.IsDir() || slices.ContainsFunc(b.Progress.Kept, func(k kept) bool { return k.Dir == dir }) {
			continue
		}
		if run, err := folder.LoadResult(filepath.Join(b.dir, dir)); err == nil && run.Runtime == runtime.Docker && run.Standing() == finding.Violation {
			b.note("A stop came before the violation in " + dir + " was counted, so its seed was run again.")
		} else {
			uncounted = append(uncounted, dir)
		}
	}
	return errors.Join(err, b.remove(uncounted))
}
