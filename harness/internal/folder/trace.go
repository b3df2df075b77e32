package folder

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/faultline/faultline/harness/record"
)

// A trace may take this much, and this much more for each byte of its file.
// Runs pack far less tightly, so only a file that was made to swell is refused.
const (
	freeBytes, bytesForAByte   = 1 << 30, 1000
	freeEvents, eventsForAByte = 16 << 20, 20
	mostTraceBytes             = 16 << 30
	mostWindowBytes            = 128 << 20
)

func compress(trace []record.Event) ([]byte, error) {
	var packed bytes.Buffer
	w, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	var chunk []byte
	for events := range slices.Chunk(trace, 1024) {
		chunk = record.AppendEvents(chunk[:0], events)
		if _, err := w.Write(chunk); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return packed.Bytes(), err
}

func loadTrace(path string) ([]record.Event, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	packed, err := io.ReadAll(io.LimitReader(file, mostTraceBytes))
	if err != nil {
		return nil, err
	}
	encoded, err := expand(packed, min(freeBytes+bytesForAByte*int64(len(packed)), mostTraceBytes))
	if err != nil {
		return nil, err
	}
	count := record.CountEvents(encoded)
	if most := freeEvents + eventsForAByte*len(packed); count > most {
		return nil, fmt.Errorf("it holds %d events, and a file of its size may hold %d", count, most)
	}
	return record.DecodeEvents(make([]record.Event, 0, count), encoded)
}

// expand unpacks twice. The first time only measures, so that a refusal takes little memory and a trace no more than its own.
func expand(packed []byte, mostBytes int64) ([]byte, error) {
	r, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderMaxWindow(mostWindowBytes), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(r, mostBytes+1))
	if err != nil {
		return nil, err
	} else if size > mostBytes {
		return nil, fmt.Errorf("it unpacks to more than the %d MiB that a file of its size may hold", mostBytes>>20)
	}
	// The decoder wants room for a block more than it writes.
	const spare = 1 << 18
	return r.DecodeAll(packed, make([]byte, 0, size+spare))
}
