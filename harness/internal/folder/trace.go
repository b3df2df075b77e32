package folder

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/atomicfile"
	"github.com/faultline/faultline/internal/eventcodec"
	"github.com/faultline/faultline/internal/spill"
	"github.com/faultline/faultline/internal/wire"
)

// A trace may take this much, and this much more for each byte of its file.
// Real traces compress far less, so only a decompression bomb is refused.
const (
	freeBytes      = 1 << 30
	bytesPerByte   = 1000
	freeEvents     = 16 << 20
	eventsPerByte  = 20
	maxTraceBytes  = 16 << 30
	maxEventBytes  = 256 << 20
	maxWindowBytes = 128 << 20
)

func compress(packed io.Writer, trace []record.Event) error {
	w, err := zstd.NewWriter(packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	var chunk []byte
	for events := range slices.Chunk(trace, 1024) {
		chunk = eventcodec.Append(chunk[:0], events)
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return w.Close()
}

// saveTrace returns the file's checksum.
func saveTrace(path string, trace []record.Event) ([sha256.Size]byte, error) {
	hash := sha256.New()
	err := atomicfile.Replace(path, func(draft string) error {
		file, err := os.Create(draft)
		if err != nil {
			return err
		}
		err = compress(io.MultiWriter(file, hash), trace)
		return cmp.Or(err, file.Close())
	})
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func loadTrace(trace *spill.Trace, path string) ([]record.Event, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size()
	// The first pass only counts, so that a refusal takes little memory or disk.
	var count int64
	if err := unpack(file, size, func(record.Event) { count++ }); err != nil {
		return nil, err
	}
	limit := freeEvents + eventsPerByte*size
	if count > limit {
		return nil, fmt.Errorf("it holds %d events, and a file of its size may hold %d", count, limit)
	}
	contents := new(eventcodec.Interner)
	err = unpack(file, size, func(e record.Event) {
		if contents.Size <= maxTraceBytes {
			e.Data = contents.Keep(e.Data)
			trace.Add(e)
		}
	})
	if contents.Size > maxTraceBytes {
		err = fmt.Errorf("it holds more than %d GiB of different messages and writes", maxTraceBytes>>30)
	}
	if err != nil {
		return nil, err
	}
	return trace.Events()
}

// unpack visits each event, whose Data lasts only for the call. With its repeats a large cluster's trace would not fit in memory.
func unpack(packed io.ReaderAt, size int64, visit func(record.Event)) error {
	r, err := zstd.NewReader(bufio.NewReader(io.NewSectionReader(packed, 0, size)), zstd.WithDecoderMaxWindow(maxWindowBytes), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer r.Close()
	maxBytes := freeBytes + bytesPerByte*size
	limited := &io.LimitedReader{R: r, N: maxBytes + 1}
	scanner := bufio.NewScanner(limited)
	scanner.Buffer(make([]byte, 256<<10), maxEventBytes)
	scanner.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		rest := eventcodec.Scan(data, visit)
		if atEnd && len(rest) > 0 {
			return 0, nil, wire.ErrMalformed
		}
		return len(data) - len(rest), nil, nil
	})
	// It yields no token, so one call reads all.
	scanner.Scan()
	switch {
	case limited.N == 0:
		return fmt.Errorf("it unpacks to more than the %d MiB that a file of its size may hold", maxBytes>>20)
	case errors.Is(scanner.Err(), bufio.ErrTooLong):
		return fmt.Errorf("an event is malformed, or larger than %d MiB", maxEventBytes>>20)
	}
	return scanner.Err()
}
