package wire_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/faultline/faultline/internal/wire"
)

// message uses every kind of field.
type message struct {
	Uint  uint64
	Int   int64
	Byte  byte
	Bytes []byte
	Hash  [32]byte
}

func (m message) encode() []byte {
	b := append(wire.AppendInt(wire.AppendUint(nil, m.Uint), m.Int), m.Byte)
	return append(wire.AppendBytes(b, m.Bytes), m.Hash[:]...)
}

func decode(b []byte) (message, error) {
	r := wire.NewReader(b)
	m := message{Uint: r.Uint(), Int: r.Int(), Byte: r.Byte(), Bytes: r.Bytes(), Hash: r.Hash()}
	return m, r.Finish()
}

func TestOnlyTheWholeEncodingDecodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[message]().Draw(t, "message")
		b := want.encode()
		got, err := decode(b)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		for cut := range b {
			if _, err := decode(b[:cut]); !errors.Is(err, wire.ErrMalformed) {
				t.Fatalf("the first %d of %d bytes gave %v", cut, len(b), err)
			}
		}
		if _, err := decode(append(b, 0)); err == nil {
			t.Fatal("a byte too many was accepted")
		}
	})
}

func TestEachValueHasOneEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.SliceOf(rapid.SampledFrom([]byte{0, 1, 2, 0x7f, 0x80, 0x81, 0xff})).Draw(t, "bytes")
		r := wire.NewReader(b)
		again := wire.AppendBytes(wire.AppendInt(wire.AppendUint(nil, r.Uint()), r.Int()), r.Bytes())
		if !r.Failed() && !bytes.Equal(append(again, r.Rest()...), b) {
			t.Fatalf("%x decodes to what encodes as %x", b, again)
		}
	})
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		input []byte
		read  func(*wire.Reader)
	}{
		"padded varint":       {[]byte{0x81, 0}, func(r *wire.Reader) { r.Uint() }},
		"varint over 64 bits": {append(bytes.Repeat([]byte{0xff}, 9), 2), func(r *wire.Reader) { r.Uint() }},
		"over the limit":      {[]byte{8, 1}, func(r *wire.Reader) { r.UintUpTo(7) }},
		"huge count":          {wire.AppendUint(nil, 1<<63), func(r *wire.Reader) { r.Count() }},
		"count past the end":  {[]byte{2, 1}, func(r *wire.Reader) { r.Count() }},
		"negative length":     {[]byte{1, 1}, func(r *wire.Reader) { r.Fixed(-1) }},
	} {
		r := wire.NewReader(c.input)
		if c.read(&r); !r.Failed() || r.Uint() != 0 || r.Byte() != 0 || r.Finish() == nil {
			t.Errorf("%s: the reader went on", name)
		}
	}
}

func TestAppendingToAFieldLeavesTheInputAlone(t *testing.T) {
	input := []byte{1, 7, 8}
	r := wire.NewReader(input)
	if grown := append(r.Bytes(), 9); input[2] != 8 {
		t.Errorf("appending to get %v changed the input to %v", grown, input)
	}
}
