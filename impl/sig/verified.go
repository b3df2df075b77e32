package sig

import (
	"sync"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

const (
	// Fewer keys than manySigners are summed about as quickly as a claim is looked up.
	manySigners    = 32
	mostRemembered = 4096
)

// verifiedSums remembers large sums that held. In a simulation every node verifies
// the same certificate, key by key, which would make a block's cost quadratic.
// Only keyrings use it, so checkers still verify for themselves.
type verifiedSums struct {
	mu     sync.Mutex
	claims map[string]bool
}

// claim encodes everything that a verification depends on, but the registered keys.
func claim(signers plan.Set, tag Tag, message, aggregate []byte) []byte {
	b := wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(make([]byte, 0, 256), []byte(tag)), message), aggregate)
	for _, word := range signers {
		b = wire.AppendUint(b, word)
	}
	return b
}

// holds calls verify unless the claim is known to hold.
func (v *verifiedSums) holds(claim []byte, verify func() bool) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.claims[string(claim)] {
		return true
	}
	if !verify() {
		return false
	}
	if v.claims == nil || len(v.claims) == mostRemembered {
		v.claims = map[string]bool{}
	}
	v.claims[string(claim)] = true
	return true
}
