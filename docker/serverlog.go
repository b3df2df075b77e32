package docker

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/record"
)

const (
	logInterval = 250 * time.Millisecond
	// logPatience bounds one reading, which may be of the whole log.
	logPatience = 10 * time.Second
)

// logReader follows the decided log of one life of a member. Each life's is read
// from the beginning, so that the checkers see what a restart did to it.
type logReader struct {
	cluster *serverCluster
	member  *serverMember
	// noted holds the Data of the last Decide event of each height, of which top is the greatest.
	noted map[uint64][]byte
	top   uint64

	cancel  context.CancelFunc
	reading sync.WaitGroup
}

func (c *serverCluster) readLog(m *serverMember) {
	if !c.adapter.HasLog() {
		return
	}
	ctx, cancel := context.WithCancel(c.running)
	r := &logReader{cluster: c, member: m, noted: map[uint64][]byte{}, cancel: cancel}
	m.log = r
	r.reading.Go(func() {
		for sleep(ctx, logInterval) {
			_ = r.read(ctx, r.top+1) // Under faults it often fails. The last reading must not.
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

func (r *logReader) read(ctx context.Context, from uint64) error {
	a := r.cluster.adapter
	entries, err := within(ctx, a, logPatience, func(ctx context.Context) ([]record.Entry, error) { return a.Log(ctx, r.member.endpoint, from) })
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if data := entry.Encode(); entry.Height == 0 {
			a.blame("read an entry of height 0 from %s; heights run from 1", r.member.endpoint.Name)
		} else if !bytes.Equal(data, r.noted[entry.Height]) {
			r.noted[entry.Height], r.top = data, max(r.top, entry.Height)
			r.cluster.note(record.Event{Kind: record.Decide, Actor: r.member.id, Num: entry.Height, Data: data})
		}
	}
	return nil
}

// rereadLogs reads the whole log of each running member once more, and returns by member why it could not.
func (c *serverCluster) rereadLogs(ctx context.Context) []error {
	const retries = 2
	unread := make([]error, len(c.members))
	var all sync.WaitGroup
	for id, m := range c.members {
		if m.log == nil || !m.up.Load() || m.paused {
			continue
		}
		all.Go(func() {
			for try := 0; ; try++ {
				if unread[id] = m.log.read(ctx, 1); unread[id] == nil || try == retries || !m.answered.Load() || !sleep(ctx, logInterval) {
					return
				}
			}
		})
	}
	all.Wait()
	return unread
}
