package agent

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
)

const (
	// The pipe holds what a child journals between two shipments, and after its death.
	pipeSize = 1 << 20
	// The bell ends the longer gap between shipments, but not the shorter.
	shortestGap, longestGap = 10 * time.Millisecond, 100 * time.Millisecond
)

// journalPipe is the agent's end of a child's journal and bell.
type journalPipe struct {
	// journal is no os.File, or Go's poller would wake at each write of the child.
	journal int
	bell    *os.File
}

// newJournalPipe also returns the child's ends, in the order of their descriptors.
func newJournalPipe() (*journalPipe, []*os.File, error) {
	bell, childBell, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, errors.Join(err, bell.Close(), childBell.Close())
	}
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETPIPE_SZ, pipeSize) // A smaller pipe is only slower.
	return &journalPipe{journal: ends[0], bell: bell}, []*os.File{os.NewFile(uintptr(ends[1]), "journal"), childBell}, unix.SetNonblock(ends[0], true)
}

// ship reports the journal piece by piece, until the child is dead and all is sent.
func (p *journalPipe) ship(report func(control.Report)) {
	defer p.close()
	for piece := make([]byte, pipeSize); ; {
		n, err := unix.Read(p.journal, piece)
		if n > 0 {
			report(control.Report{Journal: piece[:n]})
		} else if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return
		}
		if n < control.BellEvery {
			time.Sleep(shortestGap)
			// A ring, the deadline and the child's death all mean the same: look again.
			_ = p.bell.SetReadDeadline(time.Now().Add(longestGap))
			_, _ = p.bell.Read(piece)
		}
	}
}

func (p *journalPipe) close() { _, _ = unix.Close(p.journal), p.bell.Close() }
