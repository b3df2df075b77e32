package sig

import (
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/internal/wire"
)

// memo holds the latest results of a pure function. When the newer half is full, the older is dropped.
// It files them under a 128-bit hash, which bounds its memory however long a message a peer signs.
type memo[V any] struct {
	// half is the size of each.
	half         int
	mutex        sync.Mutex
	newer, older map[xxh3.Uint128]V
}

// get calls compute unless it holds the result for these arguments, which must be all that the result depends on.
func (m *memo[V]) get(compute func() V, arguments ...[]byte) V {
	joined := make([]byte, 0, 256)
	for _, argument := range arguments {
		joined = wire.AppendBytes(joined, argument)
	}
	key := xxh3.Hash128(joined)
	m.mutex.Lock()
	value, known := m.newer[key]
	if known {
		m.mutex.Unlock()
		return value
	}
	value, known = m.older[key]
	m.mutex.Unlock()
	if !known {
		value = compute()
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.newer == nil || len(m.newer) == m.half {
		m.older = m.newer
		m.newer = map[xxh3.Uint128]V{}
	}
	m.newer[key] = value
	return value
}
