package campaign

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/failure"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/internal/results"
)

// line is one run in the log.
type line struct {
	Scenario  string          `json:"scenario"`
	Runtime   string          `json:"runtime"`
	Seed      uint64          `json:"seed"`
	Timing    uint64          `json:"timing,omitempty"`
	Branch    bool            `json:"branch,omitempty"`
	Verdict   finding.Verdict `json:"verdict"`
	TraceHash string          `json:"trace_hash"`
	Role      results.Role    `json:"role,omitempty"`
	Stalled   bool            `json:"stalled,omitempty"`
	// Folder is the name that its run folder had, if any.
	Folder string `json:"folder,omitempty"`
	// Known holds the entries that set a finding of it aside.
	Known []string `json:"known,omitempty"`
	// Only a run that did not pass has the rest.
	Cause   string `json:"cause,omitempty"`
	Command string `json:"command,omitempty"`
	Build   string `json:"build,omitempty"`
}

func logLine(r Result) ([]byte, error) {
	entry := line{
		Scenario: r.Name, Runtime: r.Runtime, Seed: r.Seed, Timing: r.Timing, Branch: r.Branch,
		Verdict: r.Verdict, TraceHash: r.TraceHash, Role: r.Role, Stalled: r.Stalled,
	}
	if r.Dir != "" {
		entry.Folder = filepath.Base(r.Dir)
	}
	for _, f := range r.Known {
		entry.Known = append(entry.Known, f.Known)
	}
	entry.Known = slices.Compact(entry.Known)
	if r.Standing() != finding.Pass {
		entry.Cause = failure.GroupOf(r.Run).Cause
		entry.Command = r.Command
		entry.Build = r.Build
	}
	return encode(entry, "")
}

// logPart is the start of a log, up to a size.
type logPart struct {
	path string
	size int64
}

// scan passes over a last line that has no end, which a kill may have cut off.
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
		if err == nil {
			err = each(text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.path, err)
		}
	}
}

func (l *ResultLog) appendToLog(r Result) error {
	if l.writeErr != nil || l.Progress.LogDropped {
		return l.writeErr
	}
	text, err := logLine(r)
	if err == nil {
		_, err = l.file.Write(text)
	}
	if err != nil {
		l.writeErr = err
		return errors.Join(err, l.truncateLog())
	}
	l.Progress.LogSize += int64(len(text))
	l.LogSum = crc32.Update(l.LogSum, crc32.IEEETable, text)
	return nil
}

// truncateLog drops the lines of runs that do not count, as they will be made again.
func (l *ResultLog) truncateLog() error {
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < l.Progress.LogSize {
		whole := logPart{path: l.file.Name(), size: info.Size()}
		l.Progress.LogSize = 0
		err = whole.scan(func(text []byte) error {
			l.Progress.LogSize += int64(len(text))
			return nil
		})
	}
	return cmp.Or(err, l.file.Truncate(l.Progress.LogSize))
}
