package codec

import (
	"crypto/sha256"
	"fmt"
	"reflect"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
)

const sealTag sig.Tag = "sealed message"

var sealType = reflect.TypeFor[Seal]()

// Seal is embedded in a struct to sign it. The signature covers the sender and all other fields.
type Seal struct {
	// From is the member that signed.
	From plan.ID
	// Sig is its signature of the struct's Digest.
	Sig []byte

	digest record.Hash `codec:"-"`
}

func (s *Seal) ownSeal() *Seal { return s }

// sealed is an addressable struct and the Seal in it.
type sealed struct {
	holder reflect.Value
	seal   *Seal
}

func sealedOf[T any](message T) sealed {
	holder, ok := any(message).(interface{ ownSeal() *Seal })
	if !ok {
		panic(fmt.Sprintf("codec: a %T is not a pointer to a struct that embeds a Seal", message))
	}
	return sealed{holder: reflect.ValueOf(message).Elem(), seal: holder.ownSeal()}
}

func (c Codec[T]) digest(s sealed) record.Hash {
	if s.seal.digest == (record.Hash{}) {
		signature := s.seal.Sig
		s.seal.Sig = nil
		e := encoder{concrete: c.concrete, data: append(make([]byte, 0, 256), s.holder.Type().String()...)}
		e.write(s.holder, true)
		s.seal.Sig = signature
		s.seal.digest = sha256.Sum256(e.data)
	}
	return s.seal.digest
}

// Digest names a message that embeds a Seal, whatever its signature. It is computed once, and again by Sign.
func (c Codec[T]) Digest(message T) record.Hash { return c.digest(sealedOf(message)) }

// Sign seals a message as the node's own, and encodes it. It suits messages.Format, and its error is always nil.
func (c Codec[T]) Sign(env node.Env, message T) ([]byte, error) {
	s := sealedOf(message)
	*s.seal = Seal{From: env.Self}
	digest := c.digest(s)
	s.seal.Sig = env.Keys.Sign(sealTag, digest[:])
	return c.Encode(message), nil
}

// Receiver returns a handler that passes a message on if it decodes and every Seal in it holds, at any depth. It remembers
// recent messages, since a stalled cluster repeats them, so the same bytes may give the same value: do not change it.
func (c Codec[T]) Receiver(keys *sig.Keyring, receive func(T)) func(from plan.ID, data []byte) {
	const remembered = 256
	checked := map[string]T{}
	return func(_ plan.ID, data []byte) {
		message, found := checked[string(data)]
		if !found {
			message, found = c.open(keys, data)
			if !found {
				return
			}
			if len(checked) == remembered {
				clear(checked)
			}
			checked[string(data)] = message
		}
		receive(message)
	}
}

func (c Codec[T]) open(keys *sig.Keyring, data []byte) (T, bool) {
	message, signed, err := c.decode(data)
	for _, s := range signed {
		digest := c.digest(s)
		if s.seal.From.IsClient() || !keys.Verify(s.seal.From, sealTag, digest[:], s.seal.Sig) {
			return message, false
		}
	}
	return message, err == nil
}
