package campaign

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/search"
	"github.com/faultline/faultline/internal/atomicfile"
)

// Write makes a folder that holds the merged results and a copy of each example.
func (m *Merger) Write(dir string) (err error) {
	log, err := lockLog(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	if err := m.removeOldExamples(dir); err != nil {
		return err
	}
	err = cmp.Or(m.writeLog(log), m.copyExamples(dir))
	if err == nil {
		err = saved{Summary: m.Summary}.write(dir, atomicfile.Write)
	}
	if err == nil {
		_, err = writeCorpus(dir, search.Merge(m.corpora...))
	}
	if err != nil && !IsReport(dir) {
		// The next try would take a log without a summary for the user's.
		return errors.Join(err, log.Truncate(0))
	}
	return err
}

// IsReport tells a merged report, which can be made again, from a campaign's own results and from any other folder.
func IsReport(dir string) bool {
	s, err := load(dir)
	return err == nil && s.Progress == nil
}

// removeOldExamples removes the examples of an earlier report, and refuses to touch anything else.
func (m *Merger) removeOldExamples(dir string) error {
	old, err := load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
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
			err = errors.Join(err, folder.RemoveRun(filepath.Join(dir, *copied)))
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
		err := part.scan(write)
		if errors.Is(err, fs.ErrNotExist) {
			m.addNote(part.path + " is missing, so " + logFile + " lacks its runs.")
		} else if err != nil {
			return err
		}
	}
	for _, r := range m.loose {
		text, err := logLine(r)
		if err != nil {
			return err
		}
		if err := write(text); err != nil {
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
			*path = unusedName(dir, inRuns(from))
			g.Example.Command = withFolder(g.Example.Command, filepath.Base(from), filepath.Join(dir, *path))
			if err := os.CopyFS(filepath.Join(dir, *path), os.DirFS(from)); err != nil {
				return err
			}
		}
	}
	return nil
}

// withFolder makes a command that replays the plan in the run folder of that name replay the one in its copy.
func withFolder(command, name, copied string) string {
	planFile := regexp.QuoteMeta(filepath.Join(name, folder.PlanFile))
	argument := regexp.MustCompile(` replay (?:'.*` + planFile + `'|\S*` + planFile + `)`)
	return argument.ReplaceAllLiteralString(command, " replay "+shellescape.Quote(filepath.Join(copied, folder.PlanFile)))
}

// unusedName keeps a report from adopting a folder that it did not make, which the next report would remove.
func unusedName(dir, wanted string) string {
	name := wanted
	for n := 2; ; n++ {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			return name
		}
		name = fmt.Sprint(wanted, "-", n)
	}
}

func wouldReplace(dir string) Refusal {
	return Refusal(dir + " holds results that the report would replace; name another --out")
}
