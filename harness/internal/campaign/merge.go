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
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/registry"
)

// Merger sums up campaign folders, output folders and run folders.
type Merger struct {
	*Summary
	protocols registry.List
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

// Merge reads the folders, and all such folders within them. Out is where the
// report will go, if anywhere: an earlier one there is no part of the new one.
func Merge(dirs []string, out string, protocols registry.List) (*Merger, error) {
	m := &Merger{Summary: newSummary(), protocols: protocols, read: map[string]bool{}}
	m.merged = true
	found, err := search(dirs, out)
	if err != nil {
		return nil, err
	}
	for _, dir := range found.campaigns {
		if err := m.addCampaign(dir); err != nil {
			return nil, err
		}
	}
	if err := m.addRuns(found.runs); err != nil {
		return nil, err
	}
	// A merged report among its own parts would count them twice, but without them it must not go unheard.
	if m.Conclude(); found.failedReport != "" && m.Verdict.Severity() < finding.Error.Severity() {
		err = m.addRuns([]finding.Run{unreadable(found.failedReport, "is a report of failures that are not among these folders; name it to count it")})
	}
	return m, err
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
	file, err := folder.Open(p.path)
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
		if r.Dir == "" || !m.read[r.Dir] {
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

// IsReport tells a merged report, which can be made again, from a campaign's own results and from any other folder.
func IsReport(dir string) bool {
	s, err := load(dir)
	return err == nil && s.Progress == nil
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
