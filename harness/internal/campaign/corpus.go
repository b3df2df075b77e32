package campaign

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/search"
	"github.com/faultline/faultline/internal/atomicfile"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/results"
)

// loadCorpus returns nil for a folder without one. One that cannot be read gives a note
// and no error, since it holds no result, and a search finds its like again.
func loadCorpus(dir string) (corpus search.Saved, note string) {
	path := filepath.Join(dir, corpusFile)
	file, err := folder.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ""
	}
	if err != nil {
		return nil, fmt.Sprintf("The search goes on without a corpus that cannot be read: %v.", err)
	}
	defer file.Close()
	corpus, err = search.Decode(file)
	if err != nil {
		return nil, fmt.Sprintf("%s %v, so the search goes on without its plans.", path, err)
	}
	return corpus, ""
}

// writeCorpus returns the size of the file. An empty corpus has none.
func writeCorpus(dir string, corpus search.Saved) (size int64, err error) {
	path := filepath.Join(dir, corpusFile)
	if len(corpus) == 0 {
		err = os.Remove(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return 0, err
	}
	content, err := corpus.Encode()
	if err != nil {
		return 0, err
	}
	return int64(len(content)), atomicfile.Write(path, content)
}

// openCorpus prefers the folder's own to the baseline's, which even a blind campaign hands on.
func (l *ResultLog) openCorpus() (err error) {
	corpus, note := loadCorpus(l.dir)
	if note != "" {
		l.addNote(note)
	}
	baseline := l.options.Baseline
	if corpus == nil && baseline != nil {
		corpus = search.Merge(baseline.corpora...)
	}
	l.corpus = corpus
	l.corpusSize, err = writeCorpus(l.dir, corpus)
	return err
}

// Restore gives the guide the corpus with which the campaign began or was resumed.
func (l *ResultLog) Restore(guide *search.Guide) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	leftOut := guide.Restore(l.corpus)
	if leftOut > 0 {
		l.addNote(fmt.Sprintf("The search left out %s of the corpus, because the scenario or its fault model has changed.", plural.Of(leftOut, "plan")))
	}
}

// SaveCorpus replaces the folder's corpus with the guide's.
func (l *ResultLog) SaveCorpus(guide *search.Guide) error {
	corpus, err := guide.Save()
	if err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.corpusSize, err = writeCorpus(l.dir, corpus)
	return err
}

// AddProgress records how far the guided search of a scenario has come with its latest job.
func (l *ResultLog) AddProgress(scenario string, states int, discarded bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	i := slices.IndexFunc(l.Searches, func(s results.Search) bool { return s.Scenario == scenario })
	if i < 0 {
		i = len(l.Searches)
		l.Searches = append(l.Searches, results.Search{Scenario: scenario, Shard: l.shard().Index})
	}
	s := &l.Searches[i]
	s.Curve = extend(s.Curve, results.Reach{Elapsed: l.Elapsed(), States: states})
	if discarded {
		s.Discarded++
	}
}

// extend keeps a curve short: its last point moves on until it is a quarter later than the one before.
func extend(curve []results.Reach, next results.Reach) []results.Reach {
	const shortestGap = 100 * time.Millisecond
	last := len(curve) - 1
	if last > 0 && curve[last].Elapsed-curve[last-1].Elapsed < max(shortestGap, curve[last-1].Elapsed/4) {
		curve = curve[:last]
	}
	return append(curve, next)
}
