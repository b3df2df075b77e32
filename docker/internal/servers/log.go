package servers

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/record"
)

const (
	logInterval = 250 * time.Millisecond
	// logTimeout bounds one reading, which may be of the whole log.
	logTimeout = 10 * time.Second
)

// logReader follows the decided log of one process of a member. Each process's is read
// from the beginning, so that the checkers see what a restart did to it.
type logReader struct {
	system *System
	member *member
	// noted holds the Data of the last Decide event of each height, of which top is the greatest.
	noted map[uint64][]byte
	top   uint64
	// whole lists in order the heights of the last reading from the beginning.
	whole []uint64
	// gapNoted says that the trace shows a gap in this log.
	gapNoted bool

	cancel  context.CancelFunc
	reading sync.WaitGroup
}

func (s *System) readLog(m *member) {
	if !s.adapter.HasLog() {
		return
	}
	ctx, cancel := context.WithCancel(s.running)
	r := &logReader{system: s, member: m, noted: map[uint64][]byte{}, cancel: cancel}
	m.log = r
	r.reading.Go(func() {
		for sleep(ctx, logInterval) {
			_, _ = r.read(ctx, r.nextFrom()) // Under faults it often fails. The last reading must not.
		}
	})
}

// stop returns once the reader adds no more to the trace. A nil reader ignores it.
func (r *logReader) stop() {
	if r != nil {
		r.cancel()
		r.reading.Wait()
	}
}

// read notes what is new or changed from that height on, and returns in order the heights that it saw.
func (r *logReader) read(ctx context.Context, from uint64) (heights []uint64, err error) {
	a := r.system.adapter
	at := r.member.endpoint
	ctx, cancel := withTimeout(ctx, logTimeout)
	defer cancel()
	entries, err := callAdapter(ctx, a, func() ([]record.Entry, error) { return a.Log(ctx, at, from) })
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		data := entry.Encode()
		switch {
		case entry.Height == 0:
			a.fail("read an entry of height 0 from %s; heights run from 1", at.Name)
		case len(entry.Batch) == 0 && entry.ID == record.Hash{}:
			a.fail("read the entry of height %d from %s with neither a Batch nor an ID, so there is nothing to compare", entry.Height, at.Name)
		case !bytes.Equal(data, r.noted[entry.Height]):
			r.noted[entry.Height] = data
			r.system.note(record.Event{Kind: record.Decide, Actor: r.member.id, Num: entry.Height, Data: data})
		}
		heights = append(heights, entry.Height)
		r.top = max(r.top, entry.Height)
	}
	r.noteGap(entries)
	slices.Sort(heights)
	return heights, nil
}

// reread reads the whole log, which shows whether this process has rewritten it or cut it short.
func (r *logReader) reread(ctx context.Context) error {
	heights, err := r.read(ctx, 1)
	if err != nil {
		return err
	}
	r.whole = heights
	var top uint64
	if len(heights) > 0 {
		top = heights[len(heights)-1]
	}
	if top < r.top {
		r.system.note(record.Event{Kind: record.Point, Actor: r.member.id, Num: top, Data: []byte(record.ShrankPoint)})
	}
	return nil
}

// rereadLogs reads the whole log of each running member once more, and returns by member why it could not.
func (s *System) rereadLogs(ctx context.Context) []error {
	const retries = 2
	unread := make([]error, len(s.members))
	var all sync.WaitGroup
	for id, m := range s.members {
		if m.log == nil || !m.up.Load() || m.paused {
			continue
		}
		all.Go(func() {
			for try := 0; ; try++ {
				unread[id] = m.log.reread(ctx)
				if unread[id] == nil || try == retries || !m.answered.Load() || !sleep(ctx, logInterval) {
					return
				}
			}
		})
	}
	all.Wait()
	s.compareHeights()
	return unread
}
