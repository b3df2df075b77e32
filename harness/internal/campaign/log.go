package campaign

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/internal/nightly"
)

// line is one run in the log.
type line struct {
	Scenario  string          `json:"scenario"`
	Runtime   string          `json:"runtime"`
	Seed      uint64          `json:"seed"`
	Timing    uint64          `json:"timing,omitempty"`
	Verdict   finding.Verdict `json:"verdict"`
	TraceHash string          `json:"trace_hash"`
	Role      nightly.Role    `json:"role,omitempty"`
	// Folder is the name that its run folder had, if any.
	Folder string `json:"folder,omitempty"`
	// Only a run that did not pass has the rest.
	Cause   string `json:"cause,omitempty"`
	Command string `json:"command,omitempty"`
	Build   string `json:"build,omitempty"`
}

func logLine(r Result) ([]byte, error) {
	l := line{Scenario: r.Name, Runtime: r.Runtime, Seed: r.Seed, Timing: r.Timing, Verdict: r.Verdict, TraceHash: r.TraceHash, Role: r.Role}
	if r.Dir != "" {
		l.Folder = filepath.Base(r.Dir)
	}
	if r.Standing() != finding.Pass {
		l.Cause, l.Command, l.Build = causeOf(r.Run), r.Command, r.Build
	}
	return encode(l, "")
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
		if err = cmp.Or(err, each(text)); err != nil {
			return fmt.Errorf("%s: %w", p.path, err)
		}
	}
}

func (b *Book) appendToLog(r Result) error {
	if b.broken != nil || b.Progress.LogDropped {
		return b.broken
	}
	text, err := logLine(r)
	if err == nil {
		_, err = b.log.Write(text)
	}
	if err != nil {
		b.broken = err
		return errors.Join(err, b.cutLog())
	}
	b.Progress.LogSize += int64(len(text))
	b.LogSum = crc32.Update(b.LogSum, crc32.IEEETable, text)
	return nil
}

// cutLog drops the lines of runs that do not count, as they will be made again.
func (b *Book) cutLog() error {
	info, err := b.log.Stat()
	if err != nil {
		return err
	}
	if info.Size() < b.Progress.LogSize {
		whole := logPart{path: b.log.Name(), size: info.Size()}
		b.Progress.LogSize = 0
		err = whole.scan(func(text []byte) error {
			b.Progress.LogSize += int64(len(text))
			return nil
		})
	}
	return cmp.Or(err, b.log.Truncate(b.Progress.LogSize))
}
