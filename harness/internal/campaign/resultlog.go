package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/search"
	"github.com/faultline/faultline/internal/atomicfile"
	"github.com/faultline/faultline/internal/results"
)

// Options says what a ResultLog is for.
type Options struct {
	Protocols registry.List
	Shard     results.Shard
	// Resume goes on with the campaign in the folder, if there is one.
	Resume bool
	// AnySeed lets a resumed campaign keep its seed, whatever that of Shard.
	AnySeed bool
	// MaxDisk bounds the folder, in bytes. Zero says that the run folders lie elsewhere and are never removed.
	MaxDisk int64
	// Baseline, if not nil, is the earlier campaign, and BaselineName names it.
	Baseline     *Summary
	BaselineName string
	// Known holds the entries of a --known file, so that those which never match are listed too.
	Known results.KnownEntries
}

// ResultLog writes a campaign's results down as they come. Several goroutines may use it.
type ResultLog struct {
	dir     string
	options Options
	file    *os.File
	// began is when the campaign would have begun, had it never stopped.
	began time.Time

	mutex sync.Mutex
	saved
	savedAt time.Time
	pagesAt time.Time
	// corpus is the one with which the work starts.
	corpus     search.Saved
	corpusSize int64
	// writeErr is the first failure to write, after which the files stay as they were last saved.
	writeErr error
}

// Open starts or resumes the campaign in a folder.
func Open(dir string, options Options) (*ResultLog, error) {
	file, err := lockLog(dir)
	if err != nil {
		return nil, err
	}
	l := &ResultLog{dir: dir, options: options, file: file}
	if err := l.open(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return l, nil
}

func (l *ResultLog) open() (err error) {
	l.saved, err = load(l.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		l.saved = saved{Summary: newSummary(), Progress: &progress{Done: map[string]int{}}}
		l.Shards = append(l.Shards, l.options.Shard)
		l.Known.Add(l.options.Known...)
		l.shard().Began = time.Now().UTC()
	case err != nil:
		return Refusal(err.Error())
	default:
		if err := l.resume(); err != nil {
			return err
		}
	}
	// On a resumption, the baseline's name may have come to mean this very campaign.
	itself := func(s results.Shard) bool { return s.Began.Equal(l.shard().Began) }
	baseline := l.options.Baseline
	if baseline != nil && !slices.ContainsFunc(baseline.Shards, itself) {
		l.Compare(l.options.BaselineName, baseline)
	}
	l.began = time.Now().Add(-l.shard().Elapsed)
	if err := l.truncateLog(); err != nil {
		return err
	}
	l.LogSum, _ = l.sumLog(l.dir)
	if err := l.save(); err != nil {
		return err
	}
	return l.openCorpus()
}

func (l *ResultLog) shard() *results.Shard { return &l.Shards[0] }

func (l *ResultLog) resume() error {
	if !l.options.Resume || l.Progress == nil {
		return Refusal(l.dir + " already holds a campaign; add --resume to go on with it, or name another --out")
	}
	was := l.shard()
	want := l.options.Shard
	if l.options.AnySeed {
		want.Seed = was.Seed
	}
	if was.Selection != want.Selection || was.Index != want.Index {
		return Refusal(fmt.Sprintf("--resume needs the same build and flags: %s has %s, and this is %s",
			l.dir, describeFlags(was), describeFlags(&want)))
	}
	was.Error = ""
	return l.removeUncounted()
}

func describeFlags(s *results.Shard) string {
	flags := fmt.Sprintf("commit %s, runtime %s, seed %d, %d seeds, shard %d/%d, check budget %d, search %s",
		s.Build, s.Runtime, s.Seed, s.Seeds, s.Index, s.Of, s.CheckBudget, cmp.Or(s.Search, "blind"))
	if s.Judging != "" {
		flags += ", " + s.Judging
	}
	return flags
}

// RunsDir is where the campaign's run folders must go.
func (l *ResultLog) RunsDir() string { return filepath.Join(l.dir, runsFolder) }

// Seed is the campaign's first.
func (l *ResultLog) Seed() uint64 { return l.shard().Seed }

// Elapsed leaves out the time between a stop and the resumption.
func (l *ResultLog) Elapsed() time.Duration { return time.Since(l.began) }

// Finished reports whether the campaign reached its end, and has had no run added since.
func (l *ResultLog) Finished() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.shard().Finished
}

// Done counts the jobs that were added or skipped for a runtime.
func (l *ResultLog) Done(runtime string) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.Progress.Done[runtime]
}

// Add counts the next run of its runtime.
func (l *ResultLog) Add(r Result) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.appendToLog(r); err != nil {
		return err
	}
	l.Summary.Add(r, l.options.Protocols)
	l.Progress.Done[r.Runtime]++
	wasFinished := l.shard().Finished
	l.shard().Finished = false
	if r.FirstTry != nil && r.FirstTry.Dir != "" {
		l.keep(r.FirstTry, r.FirstTry.Dir)
	}
	hasFolder := l.options.MaxDisk > 0 && r.Dir != ""
	if hasFolder {
		l.keep(r.Run, r.Dir)
		l.offerExample(r, inRuns)
	}
	// Whatever a kill cuts off is run again, so most runs are not worth a save of their own.
	if hasFolder || wasFinished || time.Since(l.savedAt) >= time.Second {
		return l.save()
	}
	return nil
}

// Skip counts the next job of a runtime as done, though its run does not count.
func (l *ResultLog) Skip(runtime string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.Progress.Done[runtime]++
}

// AddShrunk records that a run which was added has since been shrunk.
func (l *ResultLog) AddShrunk(r Result) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.keep(r.Run, r.Shrunk)
	l.offerExample(r, inRuns)
	return l.save()
}

func (l *ResultLog) save() error {
	l.savedAt = time.Now()
	l.shard().Runs = l.Runs
	if !l.shard().Finished {
		l.shard().Elapsed = l.Elapsed()
	}
	// A folder goes only once the file on disk no longer names it.
	pruned := l.prune()
	if err := l.writeSummary(); err != nil {
		l.writeErr = cmp.Or(l.writeErr, err)
		return err
	}
	return l.remove(pruned)
}

// writeSummary lets a campaign resume after a power cut. A sweep never resumes, so it does not wait for the disk.
func (l *ResultLog) writeSummary() error {
	if l.shard().What != results.WhatCampaign {
		return l.write(l.dir, atomicfile.Write)
	}
	// The summary must not count a line that the log may lose.
	if err := l.file.Sync(); err != nil {
		return err
	}
	return l.write(l.dir, writeDurably)
}

// View calls look with the results so far, which it must not keep.
func (l *ResultLog) View(look func(*results.Campaign) error) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.Conclude()
	return look(&l.Campaign)
}

// Finish records the end of the work, and what cut it short, if anything did.
func (l *ResultLog) Finish(cause error) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	shard := l.shard()
	shard.Elapsed = l.Elapsed()
	shard.Finished = cause == nil
	if cause != nil {
		shard.Error = strings.ReplaceAll(cause.Error(), "\n", "; ")
	}
	return l.save()
}

// Close lets another process have the folder.
func (l *ResultLog) Close() error { return l.file.Close() }
