package messages

import (
	"reflect"
	"slices"

	"github.com/faultline/faultline/impl/codec"
	"github.com/faultline/faultline/impl/node"
)

// Values both encodes and describes the messages of a library that hands its transport plain Go values,
// one type for each kind of message. Their unexported fields travel too, and liars change those as well.
// R is the library's type for a round.
type Values[R ~uint64] struct {
	wire  codec.Codec[envelope[R]]
	types []string
	sign  func(env node.Env, round R, body any) any
}

type envelope[R ~uint64] struct {
	Round R
	Body  any
}

// NewValues takes an example of each type of message, and as parts one of each other type that their interfaces may hold.
// A type of message is named as in Go. Sign returns a changed message as the node's own, and is nil if no node can be Byzantine.
func NewValues[R ~uint64](sign func(env node.Env, round R, body any) any, messages []any, parts ...any) *Values[R] {
	v := &Values[R]{wire: codec.New[envelope[R]](slices.Concat(parts, messages)...), sign: sign}
	for _, example := range messages {
		v.types = append(v.types, goName(example))
	}
	return v
}

// Encode encodes a message that belongs to the round, or with 0 to none.
func (v *Values[R]) Encode(round R, body any) []byte { return v.wire.Encode(envelope[R]{round, body}) }

// Body returns the message that Encode was given, or nil for any other bytes.
func (v *Values[R]) Body(data []byte) any {
	e, _ := v.wire.Decode(data)
	return e.Body
}

// Round returns the round that Encode was given, or 0 for any other bytes.
func (v *Values[R]) Round(data []byte) R {
	e, _ := v.wire.Decode(data)
	return e.Round
}

// Codec implements Description.
func (v *Values[R]) Codec() (*Codec, error) {
	f := Format[envelope[R]]{
		Types: v.types, Decode: v.wire.Decode,
		Type:  func(e envelope[R]) string { return goName(e.Body) },
		Round: func(e envelope[R]) (uint64, bool) { return uint64(e.Round), e.Round > 0 },

		unexported: true,
	}
	if v.sign != nil {
		f.Sign = func(env node.Env, e envelope[R]) ([]byte, error) {
			// Decoding repairs what no message could hold, such as a value under the wrong key.
			body := v.Body(v.Encode(e.Round, e.Body))
			return v.Encode(e.Round, v.sign(env, e.Round, body)), nil
		}
	}
	return f.Codec()
}

func goName(value any) string {
	t := reflect.TypeOf(value)
	switch {
	case t == nil:
		return "nil"
	case t.Kind() == reflect.Pointer:
		return t.Elem().Name()
	}
	return t.Name()
}
