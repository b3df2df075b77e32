package eventcodec

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// Interner keeps one copy of the bytes that a trace repeats. A message to all of n nodes is
// in it 2n times, and more often still where nodes gossip. It remembers only what is
// recent, since repeats follow each other closely. The zero value is ready to use.
type Interner struct {
	recent [1 << 15][]byte
	// slab spares each copy an allocation of its own.
	slab []byte
	// Size is the number of bytes that were copied.
	Size int64
	// forgotAt is the Size at which recent was last emptied.
	forgotAt int64
}

// Keep returns a lasting copy of data, which must not be changed.
func (t *Interner) Keep(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	kept := &t.recent[xxh3.Hash(data)%uint64(len(t.recent))]
	if !bytes.Equal(*kept, data) {
		if len(data) > len(t.slab) {
			const slabSize = 256 << 10
			t.slab = make([]byte, max(slabSize, len(data)))
			t.forgetIfDue()
		}
		n := copy(t.slab, data)
		*kept = t.slab[:n:n]
		t.slab = t.slab[n:]
		t.Size += int64(n)
	}
	return *kept
}

// forgetIfDue lets old slabs be freed. One entry that chance has spared would keep a whole slab.
func (t *Interner) forgetIfDue() {
	const mostBytes = 8 << 20
	if t.Size-t.forgotAt > mostBytes {
		t.forgotAt = t.Size
		clear(t.recent[:])
	}
}
