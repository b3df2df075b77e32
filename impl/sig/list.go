package sig

import (
	"bytes"
	"slices"
	"strings"
)

// A plan whose CertificatesKey setting is ListCertificates joins signatures in a List. The default is BLSCertificates.
const (
	CertificatesKey  = "certificates"
	BLSCertificates  = "bls"
	ListCertificates = "list"
)

// labelSize is how much of its signer's key goes before each signature of a list.
const labelSize = 8

// The bytes that one signer adds to a List of Ed25519 signatures, and to one of the Model's.
const (
	ListEntrySize      = labelSize + ed25519SignatureSize
	ModelListEntrySize = labelSize + modelSize
)

// List joins plain signatures by listing them, as the original HotStuff does. Each is labelled
// with the start of its key and the list is sorted, so the order of adding makes no difference.
type List struct {
	plain     Scheme
	entrySize int
}

type listKey struct{ PrivateKey }

// Key implements Scheme.
func (l List) Key(name string) PrivateKey { return listKey{l.plain.Key(name)} }

func (k listKey) Sign(tag Tag, message []byte) []byte {
	return slices.Concat([]byte(k.Public()[:labelSize]), k.PrivateKey.Sign(tag, message))
}

// Verify implements Scheme.
func (l List) Verify(key PublicKey, tag Tag, message, signature []byte) bool {
	return l.ValidKey(key) && len(signature) == l.entrySize && string(signature[:labelSize]) == string(key[:labelSize]) &&
		l.plain.Verify(key, tag, message, signature[labelSize:])
}

// ValidKey implements MultiScheme. No key can cancel another in a list, so a bad one harms only its owner.
func (List) ValidKey(key PublicKey) bool {
	return len(key) >= labelSize && strings.TrimLeft(string(key), "\x00") != ""
}

// Add implements MultiScheme.
func (l List) Add(a, b []byte) ([]byte, bool) {
	if len(a) == 0 || len(b) == 0 || len(a)%l.entrySize != 0 || len(b)%l.entrySize != 0 {
		return nil, false
	}
	merged := make([]byte, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if bytes.Compare(a[:l.entrySize], b[:l.entrySize]) > 0 {
			a, b = b, a
		}
		merged = append(merged, a[:l.entrySize]...)
		a = a[l.entrySize:]
	}
	return append(append(merged, a...), b...), true
}

// VerifyAggregate implements MultiScheme.
func (l List) VerifyAggregate(keys []PublicKey, tag Tag, message, aggregate []byte) bool {
	if len(keys) == 0 || len(aggregate) != len(keys)*l.entrySize {
		return false
	}
	const usualSigners = 8
	sorted := append(make([]PublicKey, 0, usualSigners), keys...)
	slices.Sort(sorted)
	for i, key := range sorted {
		if !l.Verify(key, tag, message, aggregate[i*l.entrySize:][:l.entrySize]) {
			return false
		}
	}
	return true
}
