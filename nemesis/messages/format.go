// Package messages lets a protocol say how its messages are read and signed. From
// that the harness derives readable reports, rounds, faults that pick messages by
// type and round, and Byzantine nodes that lie in well-formed, signed messages.
package messages

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/chain"
	"github.com/faultline/faultline/impl/node"
)

// Format describes the messages between nodes, which decode to an M: a struct, a
// pointer or an interface. It needs Types, Decode and Type.
type Format[M any] struct {
	// Types names the types of message from which faults pick. No name holds a space or a comma.
	Types []string
	// Decode reads any bytes, and checks no signature. Each call returns a new value,
	// with structs and maps of its own, since those are changed in place.
	Decode func(data []byte) (M, error)
	// Type names a message's type. It may name one that Types leaves out.
	Type func(m M) string
	// Round numbers a message, if it belongs to a round. The number should grow as
	// the protocol goes on, as a term does, or a height plus a view.
	Round func(m M) (round uint64, ok bool)
	// Sign makes the message the node's own and encodes it: it sets the sender to
	// env.Self, and signs with env.Keys. Any exported field of m may have been
	// changed, a pointer to nil even. Sign may change m, and may refuse it.
	Sign func(env node.Env, m M) ([]byte, error)

	// unexported says that the encoding covers unexported fields, so they are shown and changed too.
	unexported bool
}

// Description is a Format of any type of message.
type Description interface {
	// Codec names the cause if the description is incomplete.
	Codec() (*Codec, error)
}

// Codec is a Format as the harness uses it, without its type of message.
type Codec struct {
	// Types is the Format's.
	Types []string
	// Capabilities are those that the Format gives a system.
	Capabilities plan.Capabilities

	// decode returns an M that can be set.
	decode func(data []byte) (reflect.Value, error)
	label  func(m reflect.Value) runtime.Label
	sign   func(env node.Env, m reflect.Value) ([]byte, error)
	// unexported is the Format's.
	unexported bool
}

var typeName = regexp.MustCompile(`^[^\s,]+$`)

// Codec implements Description.
func (f Format[M]) Codec() (*Codec, error) {
	if len(f.Types) == 0 || f.Decode == nil || f.Type == nil {
		return nil, errors.New("it needs Types, Decode and Type")
	}
	for _, name := range f.Types {
		if !typeName.MatchString(name) {
			return nil, fmt.Errorf("it names the type %q; a name is not empty, and holds no space or comma", name)
		}
	}
	c := &Codec{Types: slices.Clone(f.Types), Capabilities: plan.MessageTypes, unexported: f.unexported}
	if f.Round != nil {
		c.Capabilities |= plan.Rounds
	}
	if f.Sign != nil {
		c.Capabilities |= plan.Signing
	}
	c.decode = func(data []byte) (reflect.Value, error) {
		m, err := f.Decode(data)
		return reflect.ValueOf(&m).Elem(), err
	}
	c.label = func(m reflect.Value) runtime.Label {
		label := runtime.Label{Type: f.Type(m.Interface().(M))}
		if f.Round != nil {
			label.Round, label.HasRound = f.Round(m.Interface().(M))
		}
		return label
	}
	c.sign = func(env node.Env, m reflect.Value) ([]byte, error) { return f.Sign(env, m.Interface().(M)) }
	return c, nil
}

// Label returns a message's type and round.
func (c *Codec) Label(data []byte) runtime.Label {
	m, err := c.decode(data)
	if err != nil {
		return runtime.Label{Type: chain.CatchUpType(data)}
	}
	return c.label(m)
}

// Open decodes a copy of a message, which may then be changed. It returns nil for a malformed one.
func (c *Codec) Open(data []byte) *Draft {
	m, err := c.decode(bytes.Clone(data))
	if err != nil {
		return nil
	}
	return &Draft{codec: c, message: m}
}

// Draft is a decoded message that a Byzantine node is changing.
type Draft struct {
	codec   *Codec
	message reflect.Value
}

// Sign encodes the message as the node's own. It returns nil if the protocol refuses it.
func (d *Draft) Sign(env node.Env) []byte {
	data, err := d.codec.sign(env, d.message)
	if err != nil {
		return nil
	}
	return data
}
