// Package wire reads and writes the varint framing that messages, disk values
// and traces share. Every value has exactly one encoding, so equal bytes mean
// equal values and a hash of the bytes names the value.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrMalformed reports bytes that are cut short, padded or out of range.
var ErrMalformed = errors.New("malformed encoding")

// AppendUint appends v as a varint.
func AppendUint(b []byte, v uint64) []byte { return binary.AppendUvarint(b, v) }

// AppendInt appends v as a zigzag varint.
func AppendInt(b []byte, v int64) []byte { return binary.AppendVarint(b, v) }

// AppendBytes appends v after its length.
func AppendBytes(b, v []byte) []byte { return append(AppendUint(b, uint64(len(v))), v...) }

// Reader decodes without copying. After the first failure every read returns
// zero, so a decoder checks once, with Finish.
type Reader struct {
	// Moving an index is cheaper than cutting a slice, which the collector must hear of.
	input  []byte
	next   int
	failed bool
}

// NewReader reads from b, which must not change while its parts are in use.
func NewReader(b []byte) Reader { return Reader{input: b} }

// Fail marks the input as malformed.
func (r *Reader) Fail() {
	r.next = len(r.input)
	r.failed = true
}

// Failed reports whether a read has failed.
func (r *Reader) Failed() bool { return r.failed }

// Rest returns the unread bytes without consuming them.
func (r *Reader) Rest() []byte { return r.input[r.next:] }

func (r *Reader) left() int { return len(r.input) - r.next }

// Finish returns ErrMalformed if a read failed or bytes are left over.
func (r *Reader) Finish() error {
	if r.failed || r.left() > 0 {
		return ErrMalformed
	}
	return nil
}

// Uint reads a varint in its shortest form.
func (r *Reader) Uint() (v uint64) {
	// This is the hottest function of every decoder, and most numbers fit in one byte.
	input := r.input
	first := r.next
	if uint(first) < uint(len(input)) && input[first] < 0x80 {
		r.next++
		return uint64(input[first])
	}
	// Most of the others, such as heights and lengths, fit in two.
	second := first + 1
	if uint(second) < uint(len(input)) && input[second] != 0 && input[second] < 0x80 {
		r.next += 2
		return uint64(input[first]&0x7f) | uint64(input[second])<<7
	}
	for i, shift := r.next, uint(0); uint(i) < uint(len(input)) && shift < 64; i, shift = i+1, shift+7 {
		b := input[i]
		v |= uint64(b&0x7f) << shift
		if b < 0x80 {
			padded := b == 0 && shift > 0
			overflows := shift == 63 && b > 1
			if padded || overflows {
				break
			}
			r.next = i + 1
			return v
		}
	}
	r.Fail()
	return 0
}

// UintUpTo reads a varint that must not exceed limit.
func (r *Reader) UintUpTo(limit uint64) uint64 {
	// A small number needs no further call.
	if uint(r.next) < uint(len(r.input)) && uint64(r.input[r.next]) <= min(limit, 0x7f) {
		r.next++
		return uint64(r.input[r.next-1])
	}
	v := r.Uint()
	if v > limit {
		r.Fail()
		return 0
	}
	return v
}

// Int reads a zigzag varint.
func (r *Reader) Int() int64 {
	v := r.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Count reads the length of a list. Each element takes at least a byte, so a
// short input cannot ask for a large allocation.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(r.left()) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Fixed(1); b != nil {
		return b[0]
	}
	return 0
}

// Fixed reads exactly n bytes, or returns nil.
func (r *Reader) Fixed(n int) []byte {
	if n < 0 || n > r.left() {
		r.Fail()
		return nil
	}
	r.next += n
	return r.input[r.next-n : r.next : r.next]
}

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte {
	input := r.input
	start := r.next + 1
	// A short value needs no further call.
	if uint(r.next) < uint(len(input)) && input[r.next] < 0x80 {
		end := start + int(input[r.next])
		if end <= len(input) {
			r.next = end
			return input[start:end:end]
		}
	}
	return r.Fixed(int(min(r.Uint(), math.MaxInt)))
}

// Hash reads 32 bytes.
func (r *Reader) Hash() (h [32]byte) {
	if b := r.Fixed(len(h)); b != nil {
		h = [32]byte(b)
	}
	return h
}
