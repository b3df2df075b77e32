package sig

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// Model stands in for both real schemes. A signature is key × hash(tag, message)
// modulo 2^64, so it is bound to all three and adds up as BLS does. Anyone could
// forge one, but a node is handed no key but its own.
type Model struct{}

const modelSize = 8

type modelKey uint64

// Key implements Scheme.
func (Model) Key(name string) PrivateKey { return modelKey(xxh3.HashString(name) | 1) }

func (k modelKey) Public() PublicKey { return PublicKey(modelBytes(uint64(k))) }

func (k modelKey) Sign(tag Tag, message []byte) []byte {
	return modelBytes(uint64(k) * modelDigest(tag, message))
}

// Verify implements Scheme.
func (m Model) Verify(key PublicKey, tag Tag, message, signature []byte) bool {
	return m.VerifyAggregate([]PublicKey{key}, tag, message, signature)
}

// ValidKey implements MultiScheme.
func (Model) ValidKey(key PublicKey) bool {
	return len(key) == modelSize && binary.LittleEndian.Uint64([]byte(key)) != 0
}

// Add implements MultiScheme.
func (Model) Add(a, b []byte) ([]byte, bool) {
	if len(a) != modelSize || len(b) != modelSize {
		return nil, false
	}
	return modelBytes(binary.LittleEndian.Uint64(a) + binary.LittleEndian.Uint64(b)), true
}

// VerifyAggregate implements MultiScheme.
func (m Model) VerifyAggregate(keys []PublicKey, tag Tag, message, aggregate []byte) bool {
	var sum uint64
	for _, key := range keys {
		if !m.ValidKey(key) {
			return false
		}
		sum += binary.LittleEndian.Uint64([]byte(key))
	}
	return sum != 0 && len(aggregate) == modelSize &&
		binary.LittleEndian.Uint64(aggregate) == sum*modelDigest(tag, message)
}

// modelDigest is odd, so that multiplying by it loses nothing of the key.
func modelDigest(tag Tag, message []byte) uint64 {
	return xxh3.Hash(message)*(xxh3.HashString(string(tag))|1)<<1 | 1
}

func modelBytes(v uint64) []byte {
	return binary.LittleEndian.AppendUint64(make([]byte, 0, modelSize), v)
}
