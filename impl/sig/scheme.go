// Package sig puts signatures behind one interface, with circl's Ed25519 and
// BLS12-381 for real runs and a cheap model for the simulator. Keys derive from
// names: they are test keys and protect nothing.
package sig

// Tag keeps signatures made for one purpose from serving another.
type Tag string

// Scheme makes and checks signatures. It is safe for concurrent use, and no
// input makes it panic.
type Scheme interface {
	// Key derives the named actor's key.
	Key(name string) PrivateKey
	// Verify checks one signature.
	Verify(key PublicKey, tag Tag, message, signature []byte) bool
}

// MultiScheme is a Scheme whose signatures on one message add up.
type MultiScheme interface {
	Scheme
	// ValidKey refuses malformed, identity and off-subgroup keys.
	ValidKey(key PublicKey) bool
	// Add sums two signatures or aggregates. It is not idempotent: a share added
	// twice gives an aggregate that fails. It returns false for malformed input.
	Add(a, b []byte) ([]byte, bool)
	// VerifyAggregate checks a sum of one signature by each key. It is sound only
	// for keys whose possession was proved, and false for no keys.
	VerifyAggregate(keys []PublicKey, tag Tag, message, aggregate []byte) bool
}

// PrivateKey signs. Signatures are deterministic.
type PrivateKey interface {
	// Public returns the key that verifies its signatures.
	Public() PublicKey
	// Sign returns the signature of the message under the tag.
	Sign(tag Tag, message []byte) []byte
}

// PublicKey is a key in its encoded form. It is a string so that it can index a map.
type PublicKey string
