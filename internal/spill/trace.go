package spill

import (
	"time"

	"github.com/faultline/faultline/harness/record"
)

// Trace is Files with their tail. The zero value is an empty trace.
type Trace struct {
	Files
	// OneOfMany says that other traces grow beside this one, so that it gets less room.
	OneOfMany bool
	// Moved, if not nil, is shown each event that Add moves to the files, with the Data that it has there.
	Moved func(*record.Event)

	tail []record.Event
	// tailBytes counts a Data that events share each time.
	tailBytes int64
	lastAt    time.Duration
}

// TraceOf returns a trace that starts with the events, and takes them.
func TraceOf(events []record.Event) *Trace {
	t := &Trace{tail: events}
	if len(events) > 0 {
		t.lastAt = events[len(events)-1].At
	}
	return t
}

// Add appends an event, whose Data must not change.
func (t *Trace) Add(e record.Event) {
	t.tail = append(t.tail, e)
	t.lastAt = e.At
	t.tailBytes += EventBytes + int64(len(e.Data))
	room := t.Room()
	if t.OneOfMany {
		room /= 3
	}
	if t.tailBytes <= room {
		return
	}
	moved := t.tail
	t.tail = t.Spill(moved)
	t.tailBytes = 0
	for i := 0; t.Moved != nil && t.InUse() && i < len(moved); i++ {
		t.Moved(&moved[i])
	}
}

// LastAt returns the time of the newest event, or zero.
func (t *Trace) LastAt() time.Duration { return t.lastAt }

// Events returns all events so far. They must not be changed, and last until the next Add or Free.
func (t *Trace) Events() ([]record.Event, error) {
	events, err := t.Join(t.tail)
	if t.InUse() {
		t.tail = nil
		t.tailBytes = 0
	}
	return events, err
}

// Free gives the files' room back, and leaves an empty trace.
func (t *Trace) Free() {
	t.Files.Free()
	*t = Trace{}
}
