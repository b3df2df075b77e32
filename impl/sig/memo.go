package sig

import (
	"crypto/sha256"
	"slices"
	"sync"
)

// memoEd25519 is Ed25519 that computes each answer once in a process. A signature comes
// again in many lists, at every node and in every checker, and the runs of a sweep share
// their keys. All three functions are pure, so remembering changes no answer.
type memoEd25519 struct{}

var (
	derivedKeys = memo[string, PrivateKey]{half: 1 << 14}
	madeSigs    = memo[signing, []byte]{half: 1 << 14}
	checkedSigs = memo[signing, bool]{half: 1 << 14}
)

// signing is all that making or checking a signature depends on.
type signing struct {
	key    PublicKey
	digest [sha256.Size]byte
}

func signingOf(key PublicKey, tag Tag, message, signature []byte) signing {
	c := claim{tag: tag, message: message, signature: signature}
	return signing{key, c.digest()}
}

type memoKey struct {
	secret PrivateKey
	public PublicKey
}

func (memoEd25519) Key(name string) PrivateKey {
	return derivedKeys.get(name, func() PrivateKey {
		secret := Ed25519{}.Key(name)
		return &memoKey{secret, secret.Public()}
	})
}

func (k *memoKey) Public() PublicKey { return k.public }

func (k *memoKey) Sign(tag Tag, message []byte) []byte {
	sign := func() []byte { return k.secret.Sign(tag, message) }
	return slices.Clone(madeSigs.get(signingOf(k.public, tag, message, nil), sign))
}

func (memoEd25519) Verify(key PublicKey, tag Tag, message, signature []byte) bool {
	verify := func() bool { return Ed25519{}.Verify(key, tag, message, signature) }
	return checkedSigs.get(signingOf(key, tag, message, signature), verify)
}

// memo holds the latest answers of a pure function. When the newer half is full, the older is dropped.
type memo[K comparable, V any] struct {
	// half is the size of each.
	half         int
	mutex        sync.Mutex
	newer, older map[K]V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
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
		m.newer = map[K]V{}
	}
	m.newer[key] = value
	return value
}
