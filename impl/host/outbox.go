package host

import (
	"context"
	"io"
	"sync"
	"time"
)

// outbox holds the frames for one peer, so that a slow one never blocks a step.
type outbox struct {
	mu     sync.Mutex
	frames []byte
	// writers counts the connections that drain it, and writing those in mid-write.
	writers, writing int
	ready            chan struct{}
}

func newOutbox() *outbox { return &outbox{ready: make(chan struct{}, 1)} }

func (o *outbox) push(sentAt time.Duration, data []byte) {
	o.mu.Lock()
	if len(o.frames) < largestBacklog {
		o.frames = appendFrame(o.frames, sentAt, data)
	}
	o.mu.Unlock()
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

// take empties the outbox.
func (o *outbox) take() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	frames := o.frames
	o.frames = nil
	return frames
}

// drain writes frames as they come, until a write fails or the context ends.
func (o *outbox) drain(ctx context.Context, w io.Writer) {
	var batch []byte
	var err error
	o.mu.Lock()
	defer o.mu.Unlock()
	o.writers++
	defer func() { o.writers-- }()
	for err == nil && ctx.Err() == nil {
		if len(o.frames) == 0 {
			o.mu.Unlock()
			select {
			case <-o.ready:
			case <-ctx.Done():
			}
			o.mu.Lock()
			continue
		}
		batch, o.frames = o.frames, batch[:0]
		o.writing++
		o.mu.Unlock()
		_, err = w.Write(batch)
		o.mu.Lock()
		o.writing--
	}
}

// busy reports whether frames are about to reach the kernel.
func (o *outbox) busy() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.writing > 0 || (o.writers > 0 && len(o.frames) > 0)
}
