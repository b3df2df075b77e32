package wire_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/faultline/faultline/internal/wire"
)

// FuzzReader reads the input in the ways that the script names. All that it accepts must encode to the same bytes.
func FuzzReader(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4}, message{Uint: math.MaxUint64, Int: math.MinInt64, Bytes: []byte("text")}.encode())
	f.Add([]byte{0, 0}, []byte{0x80, 0, 1})
	f.Add([]byte{3, 4, 2}, []byte{0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, script, input []byte) {
		r, again := wire.NewReader(input), []byte{}
		for _, way := range script {
			switch way % 5 {
			case 0:
				again = wire.AppendUint(again, r.Uint())
			case 1:
				again = wire.AppendInt(again, r.Int())
			case 2:
				again = append(again, r.Byte())
			case 3:
				again = wire.AppendBytes(again, r.Bytes())
			case 4:
				hash := r.Hash()
				again = append(again, hash[:]...)
			}
		}
		if r.Failed() && len(r.Rest()) > 0 || !r.Failed() && !bytes.Equal(append(again, r.Rest()...), input) {
			t.Fatalf("it encodes as %x, with %x left", again, r.Rest())
		}
	})
}

func FuzzUintAgreesWithTheStandardLibrary(f *testing.F) {
	for _, last := range []byte{0, 1, 2, 0x80} {
		f.Add(append(bytes.Repeat([]byte{0xff}, 9), last, 1))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		want, size := binary.Uvarint(input)
		if size != len(binary.AppendUvarint(nil, want)) {
			want, size = 0, len(input)
		}
		r := wire.NewReader(input)
		if got := r.Uint(); got != want || !bytes.Equal(r.Rest(), input[size:]) {
			t.Fatalf("got %d with %x left, want %d", got, r.Rest(), want)
		}
	})
}
