// Package spill keeps a long trace in temporary files, and gives it back as a plain slice that is mapped from them.
// Checkers therefore read a trace of any length in one way, and the kernel decides how much of it is in memory.
package spill

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// EventBytes is the size of an event without its Data.
const EventBytes = int64(unsafe.Sizeof(record.Event{}))

// Files holds the older events of a trace. Its owner keeps the newest, the tail, in a slice. The zero value holds none.
type Files struct {
	// events holds record.Events as they lie in memory, and data what they point to. Both are nil until the first Spill.
	events, data *file
	// noFolder says that no file could be made.
	noFolder bool
	batch    *batch
	// diskRoom is as of the last Spill.
	diskRoom int64
	err      error
}

// Room is how many bytes the tail should take before the next Spill. Most runs end before the first.
func (f *Files) Room() int64 {
	if f.InUse() {
		return 4 << 20
	}
	return 48 << 20
}

// InUse reports whether any events have been spilled.
func (f *Files) InUse() bool { return f.events != nil }

// Spill moves the tail to the files and returns it empty, or returns it as it is if no file
// can be made. If a write fails, Join returns the error.
func (f *Files) Spill(tail []record.Event) []record.Event {
	if !f.InUse() && !f.create() {
		return tail
	}
	for events := range slices.Chunk(tail, batchEvents) {
		if f.err == nil {
			f.err = f.write(events)
		}
	}
	f.diskRoom = f.events.room()
	if int64(cap(tail))*EventBytes > 4*f.Room() {
		return nil
	}
	return tail[:0]
}

func (f *Files) create() bool {
	if f.noFolder {
		return false
	}
	events, eventsErr := createFile()
	data, dataErr := createFile()
	if errors.Join(eventsErr, dataErr) != nil {
		events.free()
		data.free()
		f.noFolder = true
		return false
	}
	f.events = events
	f.data = data
	f.batch = new(batch)
	return true
}

const batchEvents = 1 << 14

// batch is scratch space for the events of one write.
type batch struct {
	// data holds each distinct Data once, since a message to all of n nodes is in a trace 2n times.
	data []byte
	// starts has the place in data of each event's Data, and recent that of the last Data with each hash.
	starts [batchEvents]int
	recent [batchEvents]int
}

func (b *batch) collect(events []record.Event) {
	b.data = b.data[:0]
	clear(b.recent[:])
	for i := range events {
		data := events[i].Data
		if len(data) == 0 {
			continue
		}
		start := &b.recent[xxh3.Hash(data)%batchEvents]
		if !bytes.HasPrefix(b.data[*start:], data) {
			*start = len(b.data)
			b.data = append(b.data, data...)
		}
		b.starts[i] = *start
	}
}

// write points the events at copies of their Data in the file, and then writes them too.
func (f *Files) write(events []record.Event) error {
	f.batch.collect(events)
	mapped, err := f.data.appendMapped(f.batch.data)
	if int64(cap(f.batch.data)) > 2*f.Room() {
		f.batch.data = nil
	}
	if err != nil {
		return err
	}
	for i := range events {
		e := &events[i]
		if len(e.Data) == 0 {
			e.Data = nil // Nothing in the file may point into the heap, where the collector would not see it.
			continue
		}
		e.Data = slices.Clip(mapped[f.batch.starts[i]:][:len(e.Data)])
	}
	return f.events.append(unsafe.Slice((*byte)(unsafe.Pointer(&events[0])), int64(len(events))*EventBytes))
}

// Join returns the whole trace, and takes the tail for it. The events must not be changed, and last until Free.
func (f *Files) Join(tail []record.Event) ([]record.Event, error) {
	if !f.InUse() {
		return tail, nil
	}
	f.Spill(tail)
	var mapped []byte
	if f.err == nil {
		mapped, f.err = f.events.mapRange(0, f.events.size)
	}
	if f.err != nil {
		return nil, fmt.Errorf("cannot keep a long trace in %s; set TMPDIR to a folder with more room: %w", f.events.folder, f.err)
	}
	return unsafe.Slice((*record.Event)(unsafe.Pointer(unsafe.SliceData(mapped))), f.events.size/EventBytes), nil
}

// CheckDisk returns the reason, if any, for which the run should stop while
// the disk still has room for so many more bytes, and for saving the run.
func (f *Files) CheckDisk(more int64) error {
	const reserve = 256 << 20
	if !f.InUse() || f.err == nil && f.diskRoom >= reserve+more {
		return nil
	}
	return runtime.OutgrownError(fmt.Sprintf("the disk of %s, which holds its trace, is nearly full; set TMPDIR to a folder with more room", f.events.folder))
}

// Free gives the files' room back, and leaves the zero value.
func (f *Files) Free() {
	f.events.free()
	f.data.free()
	*f = Files{}
}
