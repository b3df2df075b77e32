// Package eventcodec is the binary form of events, which journals, saved traces and trace hashes share.
package eventcodec

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/wire"
)

// Append appends the encoding that journals and saved traces use.
func Append(b []byte, events []record.Event) []byte {
	for i := range events {
		e := &events[i]
		b = wire.AppendUint(append(b, byte(e.Kind)), uint64(e.At))
		// Hashing the trace is a twentieth of a run, and in most events these fit a byte each.
		if uint64(e.Actor)|uint64(e.Peer)|uint64(e.Fault)|e.Num < 0x80 {
			b = append(b, byte(e.Actor), byte(e.Peer), byte(e.Fault), byte(e.Num))
		} else {
			b = wire.AppendUint(wire.AppendUint(b, uint64(e.Actor)), uint64(e.Peer))
			b = wire.AppendUint(wire.AppendUint(b, uint64(e.Fault)), e.Num)
		}
		b = wire.AppendBytes(b, e.Data)
	}
	return b
}

// Decode appends the events in b, which they go on sharing, to events.
func Decode(events []record.Event, b []byte) ([]record.Event, error) {
	rest := Scan(b, func(e record.Event) { events = append(events, e) })
	if len(rest) > 0 {
		return events, fmt.Errorf("event %d: %w", len(events), wire.ErrMalformed)
	}
	return events, nil
}

// Scan visits the events at the start of b, and returns b from the first that is cut short or malformed.
func Scan(b []byte, visit func(record.Event)) (rest []byte) {
	for r := wire.NewReader(b); len(b) > 0; b = r.Rest() {
		e := readEvent(&r)
		if r.Failed() {
			break
		}
		visit(e)
	}
	return b
}

func readEvent(r *wire.Reader) record.Event {
	e := record.Event{
		Kind:  record.Kind(r.Byte()),
		At:    time.Duration(r.UintUpTo(math.MaxInt64)),
		Actor: plan.ID(r.UintUpTo(math.MaxUint16)),
		Peer:  plan.ID(r.UintUpTo(math.MaxUint16)),
		Fault: plan.FaultID(r.UintUpTo(math.MaxUint16)),
		Num:   r.Uint(),
		Data:  r.Bytes(),
	}
	if e.Kind.String() == "" {
		r.Fail()
	}
	return e
}

var hashBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Hash names a trace by all its events but the remarks.
func Hash(trace []record.Event) string {
	const mostAtOnce = 128
	h := xxh3.New()
	buffer := hashBuffers.Get().(*[]byte)
	defer hashBuffers.Put(buffer)
	for len(trace) > 0 {
		n := 0
		for n < min(len(trace), mostAtOnce) && !trace[n].Kind.IsRemark() {
			n++
		}
		*buffer = Append((*buffer)[:0], trace[:n])
		_, _ = h.Write(*buffer) // A hash never fails to write.
		trace = trace[max(n, 1):]
	}
	return fmt.Sprintf("%016x", h.Sum64())
}
