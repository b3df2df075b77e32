package campaign

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/internal/atomicfile"
)

// The entries of a campaign folder.
const (
	summaryFile = "campaign.json"
	logFile     = "runs.jsonl"
	corpusFile  = "corpus.json.gz"
	runsFolder  = "runs"
)

// saved is what campaign.json holds. Replacing that file is the one step that
// makes runs count, so the summary and the place to resume from always agree.
type saved struct {
	*Summary
	// Progress is nil in a merged report.
	Progress *progress `json:"progress,omitempty"`
	// LogSum is the CRC-32 of as much of the log as the summary covers.
	LogSum uint32 `json:"log_sum"`
}

type progress struct {
	// Done counts the jobs of each runtime that are in the summary. They finish in order.
	Done map[string]int `json:"done"`
	// LogSize is how much of the log the summary covers.
	LogSize    int64 `json:"log_size"`
	LogDropped bool  `json:"log_dropped,omitempty"`
	// Kept lists the run folders, oldest first.
	Kept []keptFolder `json:"kept,omitempty"`
}

// encode leaves commands as they are typed.
func encode[T line | saved](value T, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

func (s saved) write(dir string, writeFile func(path string, content []byte) error) error {
	s.Conclude()
	if s.Progress == nil {
		s.LogSum, _ = s.sumLog(dir)
	}
	text, err := encode(s, "  ")
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, summaryFile), folder.AddChecksum(text, nil))
}

// writeDurably replaces a file so that a power cut leaves either the old content or the new.
func writeDurably(path string, content []byte) error {
	return atomicfile.Replace(path, func(draft string) error {
		file, err := os.Create(draft)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		return cmp.Or(err, file.Sync(), file.Close())
	})
}

// load gives an error that is fs.ErrNotExist for a folder without a campaign.
func load(dir string) (saved, error) {
	path := filepath.Join(dir, summaryFile)
	text, err := folder.ReadFile(path)
	if err != nil {
		return saved{}, err
	}
	s := saved{Summary: newSummary()}
	s.Format = 0
	// A newer format may not parse, so its number comes first.
	err = json.Unmarshal(text, &s)
	switch {
	case s.Format > format:
		return saved{}, fmt.Errorf("%s has format %d and this build reads up to %d; use a newer faultline", path, s.Format, format)
	case err != nil:
		return saved{}, fmt.Errorf("%s is damaged: %w", path, err)
	case !s.isValid():
		return saved{}, fmt.Errorf("%s is damaged: it lacks a part, or names a folder outside %s", path, runsFolder)
	case !folder.ChecksumMatches(text, nil):
		return saved{}, fmt.Errorf("%s does not match its checksum, so it is damaged or was edited", path)
	}
	s.checkLog(dir)
	return s, nil
}

func (s saved) isValid() bool {
	if s.Format < 1 || s.Workloads == nil || s.Faults == nil || s.Reached == nil {
		return false
	}
	if slices.Contains(s.Groups, nil) || slices.Contains(s.Rows, nil) {
		return false
	}
	var dirs []string
	for _, g := range s.Groups {
		dirs = append(dirs, g.Example.Dir, g.Example.Shrunk)
	}
	p := s.Progress
	if p != nil {
		if p.Done == nil || p.LogSize < 0 || len(s.Shards) != 1 {
			return false
		}
		for _, k := range p.Kept {
			dirs = append(dirs, k.Dir)
		}
	}
	// These folders get copied and removed.
	outside := func(dir string) bool { return dir != "" && filepath.Dir(filepath.Clean(dir)) != runsFolder }
	return !slices.ContainsFunc(dirs, outside)
}

// inRuns names a run folder as it stands in a campaign's.
func inRuns(dir string) string { return filepath.Join(runsFolder, filepath.Base(dir)) }

// ChooseFolder returns a folder in parent for a campaign: with resume the latest, if there is one, and otherwise a new one.
func ChooseFolder(parent string, resume bool) (string, error) {
	if err := folder.CheckOwn(parent, folder.LatestLink); err != nil {
		return "", err
	}
	latest, err := filepath.EvalSymlinks(folder.Latest(parent))
	if resume && !errors.Is(err, fs.ErrNotExist) {
		return latest, err
	}
	dir, err := folder.Create(parent, "campaign")
	if err != nil {
		return "", err
	}
	return dir, folder.MarkLatest(dir)
}

// checkOwn refuses a folder in which writing a campaign's files would replace a file of the user's.
func checkOwn(dir string) error {
	names := append(slices.Sorted(maps.Keys(pages)), summaryFile)
	if err := folder.CheckOwn(dir, names...); err != nil {
		return err
	}
	runs := filepath.Join(dir, runsFolder)
	info, err := os.Stat(runs)
	if err == nil && !info.IsDir() {
		return &folder.ClashError{Path: runs}
	}
	// Only the summary beside them shows that these are ours.
	for _, name := range []string{logFile, corpusFile} {
		if isEmpty(filepath.Join(dir, summaryFile)) && !isEmpty(filepath.Join(dir, name)) {
			return Refusal(dir + " holds " + name + " but lacks its " + summaryFile + "; name another --out")
		}
	}
	return nil
}

// isEmpty is also true of a file that does not exist.
func isEmpty(path string) bool {
	info, err := os.Lstat(path)
	return err != nil || info.Size() == 0
}

// lockLog makes the folder and opens its log, locked until it is closed or this process ends.
func lockLog(dir string) (*os.File, error) {
	if err := checkOwn(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(dir, logFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(log.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	// Any other error means a file system without locks.
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(Refusal(dir+" is in use by another faultline; name another --out"), log.Close())
	}
	return log, nil
}

// Refusal is an error that the user can mend with other flags.
type Refusal string

func (r Refusal) Error() string { return string(r) }
