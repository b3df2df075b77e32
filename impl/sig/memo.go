package sig

import (
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/internal/wire"
)

// memo holds recent results of a pure function, under a 128-bit hash of their arguments. The hash
// also picks the slot, where a result replaces any other, so a peer cannot make a memo grow.
type memo[V any] struct {
	size  uint64
	mutex sync.Mutex
	// slots is made on first use.
	slots []memoSlot[V]
}

type memoSlot[V any] struct {
	key   xxh3.Uint128
	value V
}

// get calls compute unless it holds the result for these arguments, which must be all that the result depends on.
func (m *memo[V]) get(compute func() V, arguments ...[]byte) V {
	joined := make([]byte, 0, 256)
	for _, argument := range arguments {
		joined = wire.AppendBytes(joined, argument)
	}
	key := xxh3.Hash128(joined)
	m.mutex.Lock()
	if m.slots == nil {
		m.slots = make([]memoSlot[V], m.size)
	}
	slot := &m.slots[key.Lo%m.size]
	held := *slot
	m.mutex.Unlock()
	if held.key == key {
		return held.value
	}
	value := compute()
	m.mutex.Lock()
	*slot = memoSlot[V]{key, value}
	m.mutex.Unlock()
	return value
}
