package campaign

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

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
		return wouldReplace(dir)
	}
	for _, g := range old.Groups {
		for _, copied := range foldersOf(g) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, *copied)))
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
		for _, path := range foldersOf(g) {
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

func wouldReplace(dir string) Refusal {
	return Refusal(dir + " holds results that the report would replace; name another --out")
}
