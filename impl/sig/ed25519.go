package sig

import (
	"crypto/sha256"

	"github.com/cloudflare/circl/sign/ed25519"

	"github.com/faultline/faultline/internal/wire"
)

const ed25519SignatureSize = ed25519.SignatureSize

// Ed25519 is circl's Ed25519.
type Ed25519 struct{}

type ed25519Key ed25519.PrivateKey

// Key implements Scheme.
func (Ed25519) Key(name string) PrivateKey {
	seed := sha256.Sum256([]byte("faultline ed25519 test key " + name))
	return ed25519Key(ed25519.NewKeyFromSeed(seed[:]))
}

func (k ed25519Key) Public() PublicKey { return PublicKey(k[ed25519.SeedSize:]) }

func (k ed25519Key) Sign(tag Tag, message []byte) []byte {
	return ed25519.Sign(ed25519.PrivateKey(k), tagged(tag, message))
}

// Verify implements Scheme.
func (Ed25519) Verify(key PublicKey, tag Tag, message, signature []byte) bool {
	return ed25519.Verify(ed25519.PublicKey(key), tagged(tag, message), signature)
}

func tagged(tag Tag, message []byte) []byte {
	return append(wire.AppendBytes(make([]byte, 0, 1+len(tag)+len(message)), []byte(tag)), message...)
}

// memoEd25519 is Ed25519 that computes each result once in a process. A signature comes
// again in many lists, at every node and in every checker, and the runs of a sweep share
// their keys. All three functions are pure, so remembering changes no result. Making a
// signature does not vouch for it: the first to ask has it verified.
type memoEd25519 struct{}

var (
	derivedKeys        = memo[PrivateKey]{size: 1 << 12}
	madeSignatures     = memo[[ed25519SignatureSize]byte]{size: 1 << 16}
	verifiedSignatures = memo[bool]{size: 1 << 16}
)

type memoEd25519Key struct {
	secret PrivateKey
	public PublicKey
}

func (memoEd25519) Key(name string) PrivateKey {
	derive := func() PrivateKey {
		secret := Ed25519{}.Key(name)
		return &memoEd25519Key{secret, secret.Public()}
	}
	return derivedKeys.get(derive, []byte(name))
}

func (k *memoEd25519Key) Public() PublicKey { return k.public }

func (k *memoEd25519Key) Sign(tag Tag, message []byte) []byte {
	sign := func() [ed25519SignatureSize]byte { return [ed25519SignatureSize]byte(k.secret.Sign(tag, message)) }
	signature := madeSignatures.get(sign, []byte(k.public), []byte(tag), message)
	return signature[:]
}

func (memoEd25519) Verify(key PublicKey, tag Tag, message, signature []byte) bool {
	verify := func() bool { return Ed25519{}.Verify(key, tag, message, signature) }
	return verifiedSignatures.get(verify, []byte(key), []byte(tag), message, signature)
}
