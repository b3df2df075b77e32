package campaign

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/folder"
	"github.com/faultline/faultline/harness/protocol"
)

// Merger sums up campaign folders, output folders and run folders.
type Merger struct {
	*Summary
	protocols protocol.List
	// logs are the parts of the merged log, and loose the runs that are in none of them.
	logs  []logPart
	loose []Result
	// read holds the real path of each folder that was counted.
	read map[string]bool
}

type logPart struct {
	path string
	size int64
}

// Merge reads the folders. Each may also be a folder that holds such folders.
func Merge(dirs []string, protocols protocol.List) (*Merger, error) {
	m := &Merger{Summary: NewSummary(), protocols: protocols, read: map[string]bool{}}
	m.merged = true
	var found results
	for _, dir := range dirs {
		before := len(found.campaigns) + len(found.runs)
		if err := found.search(dir, 0); err != nil {
			return nil, err
		} else if len(found.campaigns)+len(found.runs) == before {
			return nil, fmt.Errorf("%s holds no campaign, sweep or run", dir)
		}
	}
	for _, dir := range found.campaigns {
		if err := m.addCampaign(dir); err != nil {
			return nil, err
		}
	}
	return m, m.addRuns(found.runs)
}

// results holds what a search found, by real path.
type results struct {
	campaigns []string
	runs      []finding.Run
}

func (f *results) search(dir string, depth int) error {
	// The deepest layout is a folder of shards, each an output folder, which holds runs.
	const deepest = 2
	dir, err := filepath.EvalSymlinks(dir)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if s, err := load(dir); err == nil {
		// A merged report that lies among its own parts would count them twice.
		if depth == 0 || s.Progress != nil {
			f.campaigns = append(f.campaigns, dir)
		}
		return nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if run, err := folder.LoadResult(dir); err == nil {
		f.runs = append(f.runs, run)
		return nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() && depth < deepest {
			if err := f.search(filepath.Join(dir, entry.Name()), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Merger) addCampaign(dir string) error {
	if m.read[dir] {
		return nil
	}
	m.read[dir] = true
	s, err := load(dir)
	if err != nil {
		return err
	}
	for _, shard := range s.Shards {
		// A whole sweep that was made again is simply more runs.
		if slices.Contains(m.Shards, shard) || shard.Of > 1 && m.has(shard.Selection, shard.Index) {
			return fmt.Errorf("%s is there twice, the second time in %s; name only one of them", describe(shard), dir)
		}
	}
	for _, g := range s.Groups {
		for _, path := range []*string{&g.Example.Dir, &g.Example.Shrunk} {
			if *path != "" {
				*path = filepath.Join(dir, *path)
			}
		}
	}
	m.merge(s.Summary)
	log := logPart{path: filepath.Join(dir, logFile), size: math.MaxInt64}
	if s.Progress != nil {
		log.size = s.Progress.LogSize
	}
	m.logs = append(m.logs, log)
	return nil
}

func (p logPart) scan(each func(text []byte) error) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReader(io.LimitReader(file, p.size))
	for {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err = cmp.Or(err, each(text)); err != nil {
			return fmt.Errorf("%s: %w", p.path, err)
		}
	}
}

// addRuns counts the run folders that no sweep has counted, and offers all as examples.
func (m *Merger) addRuns(runs []finding.Run) error {
	if len(runs) == 0 {
		return nil
	}
	for _, log := range m.logs {
		// A sweep's folder lies beside those of its runs.
		out := filepath.Dir(filepath.Dir(log.path))
		err := log.scan(func(text []byte) error {
			var l line
			err := json.Unmarshal(text, &l)
			if l.Folder != "" {
				m.read[filepath.Join(out, l.Folder)] = true
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, run := range runs {
		if run.Shrunk != "" {
			m.read[filepath.Join(filepath.Dir(run.Dir), filepath.Base(run.Shrunk))] = true
		}
	}
	for i := range runs {
		r := ResultOf(&runs[i])
		if !m.read[r.Dir] {
			m.read[r.Dir] = true
			m.Add(r, m.protocols)
			m.loose = append(m.loose, r)
		}
	}
	for i := range runs {
		m.offer(ResultOf(&runs[i]), func(dir string) string { return dir })
	}
	return nil
}

// Write makes a folder that holds the merged results and a copy of each example.
func (m *Merger) Write(dir string) (err error) {
	log, err := claim(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	if err := m.clear(dir); err != nil {
		return err
	}
	if err := cmp.Or(m.writeLog(log), m.copyExamples(dir)); err != nil {
		return err
	}
	return saved{Summary: m.Summary}.write(dir)
}

// clear removes the examples of an earlier report, and refuses to touch anything else.
func (m *Merger) clear(dir string) error {
	old, err := load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return Refusal(err.Error())
	}
	same := func(log logPart) bool {
		a, errA := os.Stat(filepath.Dir(log.path))
		b, errB := os.Stat(dir)
		return errA == nil && errB == nil && os.SameFile(a, b)
	}
	if old.Progress != nil || slices.ContainsFunc(m.logs, same) {
		return Refusal(dir + " holds results that the report would replace; name another --out")
	}
	for _, g := range old.Groups {
		for _, copied := range []string{g.Example.Dir, g.Example.Shrunk} {
			if copied != "" {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, copied)))
			}
		}
	}
	return err
}

func (m *Merger) writeLog(log *os.File) error {
	if err := log.Truncate(0); err != nil {
		return err
	}
	w := bufio.NewWriter(log)
	write := func(text []byte) error {
		_, err := w.Write(text)
		return err
	}
	for _, part := range m.logs {
		if err := part.scan(write); errors.Is(err, fs.ErrNotExist) {
			m.note(part.path + " is missing, so " + logFile + " lacks its runs.")
		} else if err != nil {
			return err
		}
	}
	for _, r := range m.loose {
		text, err := logLine(r)
		if err = cmp.Or(err, write(text)); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (m *Merger) copyExamples(dir string) error {
	for _, g := range m.Groups {
		for _, path := range []*string{&g.Example.Dir, &g.Example.Shrunk} {
			from := *path
			if _, err := os.Stat(from); err != nil {
				*path = ""
				continue
			}
			*path = inRuns(from)
			if err := os.CopyFS(filepath.Join(dir, *path), os.DirFS(from)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}
