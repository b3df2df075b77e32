package record

import (
	"fmt"
	"math"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

// AppendEvents appends the encoding that journals and saved traces use.
func AppendEvents(b []byte, events []Event) []byte {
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

// DecodeEvents appends the events in b, which they go on sharing, to events.
func DecodeEvents(events []Event, b []byte) ([]Event, error) {
	if rest := ScanEvents(b, func(e Event) { events = append(events, e) }); len(rest) > 0 {
		return events, fmt.Errorf("event %d: %w", len(events), wire.ErrMalformed)
	}
	return events, nil
}

// ScanEvents visits the events at the start of b, and returns b from the first that is cut short or malformed.
func ScanEvents(b []byte, visit func(Event)) (rest []byte) {
	for r := wire.NewReader(b); len(b) > 0; b = r.Rest() {
		e := readEvent(&r)
		if r.Failed() {
			break
		}
		visit(e)
	}
	return b
}

func readEvent(r *wire.Reader) Event {
	e := Event{
		Kind:  Kind(r.Byte()),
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

// HashTrace names a trace by all its events but the remarks.
func HashTrace(trace []Event) string {
	const mostAtOnce = 128
	h := xxh3.New()
	b := make([]byte, 0, 16<<10)
	for len(trace) > 0 {
		n := 0
		for n < min(len(trace), mostAtOnce) && !trace[n].Kind.IsRemark() {
			n++
		}
		b = AppendEvents(b[:0], trace[:n])
		_, _ = h.Write(b) // A hash never fails to write.
		trace = trace[max(n, 1):]
	}
	return fmt.Sprintf("%016x", h.Sum64())
}

// Clock sets a node's clock against the harness's.
type Clock struct {
	// Jump is added once, and may be negative.
	Jump time.Duration
	// Percent is the rate from now on; 100 keeps true time.
	Percent uint64
}

// Encode returns the Data of a SetClock event.
func (c Clock) Encode() []byte { return wire.AppendUint(wire.AppendInt(nil, int64(c.Jump)), c.Percent) }

// DecodeClock reads the Data of a SetClock event.
func DecodeClock(b []byte) (Clock, error) {
	r := wire.NewReader(b)
	c := Clock{Jump: time.Duration(r.Int()), Percent: r.Uint()}
	if c.Percent == 0 {
		r.Fail()
	}
	return c, r.Finish()
}
