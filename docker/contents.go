package docker

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// contents keeps one copy of the bytes that events repeat. A message to all of
// n nodes is in the journals 2n times, and more often still where nodes gossip.
// It remembers only what is recent, since repeats follow each other closely.
type contents [1 << 15][]byte

// keep returns a lasting copy of data.
func (c *contents) keep(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	kept := &c[xxh3.Hash(data)%uint64(len(c))]
	if !bytes.Equal(*kept, data) {
		*kept = bytes.Clone(data)
	}
	return *kept
}
