package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/internal/nightly"
)

// Options says what a Book is for.
type Options struct {
	Protocols registry.List
	Shard     nightly.Shard
	// Resume goes on with the campaign in the folder, if there is one. AnySeed then takes its seed.
	Resume, AnySeed bool
	// MaxDisk bounds the folder, in bytes. Zero says that the run folders lie elsewhere and are not the book's.
	MaxDisk int64
	// Baseline, if not nil, is the earlier campaign, and BaselineName names it.
	Baseline     *Summary
	BaselineName string
}

// Book writes a campaign's results down as they come. Several goroutines may use it.
type Book struct {
	dir     string
	options Options
	log     *os.File

	mutex sync.Mutex
	saved
	// began is when the campaign would have begun, had it never stopped.
	began, savedAt time.Time
	// broken is the first failure to write, after which the files stay as they were last saved.
	broken error
}

// Open starts or resumes the campaign in a folder.
func Open(dir string, options Options) (*Book, error) {
	log, err := claim(dir)
	if err != nil {
		return nil, err
	}
	b := &Book{dir: dir, options: options, log: log}
	if err := b.open(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return b, nil
}

func (b *Book) open() (err error) {
	switch b.saved, err = load(b.dir); {
	case errors.Is(err, fs.ErrNotExist):
		if info, err := b.log.Stat(); err == nil && info.Size() > 0 {
			return Refusal(b.dir + " holds runs but lacks its " + summaryFile + "; name another --out")
		}
		b.saved = saved{Summary: newSummary(), Progress: &progress{Done: map[string]int{}}}
		b.Shards = append(b.Shards, b.options.Shard)
		b.Shards[0].Began = time.Now().UTC()
	case err != nil:
		return Refusal(err.Error())
	default:
		if err := b.resume(); err != nil {
			return err
		}
	}
	// On a resumption, the baseline's name may have come to mean this very campaign.
	itself := func(s nightly.Shard) bool { return s.Began.Equal(b.Shards[0].Began) }
	if earlier := b.options.Baseline; earlier != nil && !slices.ContainsFunc(earlier.Shards, itself) {
		b.Compare(b.options.BaselineName, earlier)
	}
	b.began = time.Now().Add(-b.Shards[0].Elapsed)
	if err := b.cutLog(); err != nil {
		return err
	}
	b.LogSum, _ = b.sumLog(b.dir)
	return b.save()
}

func (b *Book) resume() error {
	if !b.options.Resume || b.Progress == nil {
		return Refusal(b.dir + " already holds a campaign; add --resume to go on with it, or name another --out")
	}
	was, want := &b.Shards[0], b.options.Shard
	if b.options.AnySeed {
		want.Seed = was.Seed
	}
	if was.Selection != want.Selection || was.Index != want.Index {
		show := func(s *nightly.Shard) string {
			return fmt.Sprintf("commit %s, runtime %s, seed %d, %d seeds, shard %d/%d, check budget %d",
				s.Build, s.Runtime, s.Seed, s.Seeds, s.Index, s.Of, s.CheckBudget)
		}
		return Refusal(fmt.Sprintf("--resume needs the same build and flags: %s has %s, and this is %s", b.dir, show(was), show(&want)))
	}
	stopped := !was.Finished
	if was.Finished, was.Error = false, ""; !stopped {
		return nil
	}
	return b.removeUncounted()
}

// Seed is the campaign's first.
func (b *Book) Seed() uint64 { return b.Shards[0].Seed }

// Elapsed leaves out the time between a stop and the resumption.
func (b *Book) Elapsed() time.Duration { return time.Since(b.began) }

// Done counts the runs that were added for a runtime.
func (b *Book) Done(runtime string) int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.Progress.Done[runtime]
}

// Add counts the next run of its runtime.
func (b *Book) Add(r Result) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if err := b.appendToLog(r); err != nil {
		return err
	}
	b.Summary.Add(r, b.options.Protocols)
	b.Progress.Done[r.Runtime]++
	// Whatever a kill cuts off is run again, so only a run that has a folder is worth a save of its own.
	if b.options.MaxDisk > 0 && r.Dir != "" {
		b.keep(r, r.Dir)
	} else if time.Since(b.savedAt) < time.Second {
		return nil
	}
	return b.save()
}

// AddShrunk takes note that a run which was added has since been shrunk.
func (b *Book) AddShrunk(r Result) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.keep(r, r.Shrunk)
	return b.save()
}

func (b *Book) save() error {
	b.Shards[0].Elapsed, b.Shards[0].Runs, b.savedAt = b.Elapsed(), b.Runs, time.Now()
	// A folder goes only once the file on disk no longer names it.
	surplus := b.shed()
	if err := b.write(b.dir); err != nil {
		b.broken = cmp.Or(b.broken, err)
		return err
	}
	return b.remove(surplus)
}

// View shows the results so far to look, which must not keep them.
func (b *Book) View(look func(*nightly.Campaign) error) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.Conclude()
	return look(&b.Campaign)
}

// Finish records the end of the work, and what cut it short, if anything did.
func (b *Book) Finish(cause error) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.Shards[0].Finished = cause == nil; cause != nil {
		b.Shards[0].Error = strings.ReplaceAll(cause.Error(), "\n", "; ")
	}
	return b.save()
}

// Close lets another process have the folder.
func (b *Book) Close() error { return b.log.Close() }
