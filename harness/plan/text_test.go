package plan

import (
	"encoding"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type textual[T any] interface {
	*T
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// fuzzText demands that what is read can be written, and reads back the same.
func fuzzText[T any, P textual[T]](f *testing.F, samples ...string) {
	for _, text := range samples {
		if err := P(new(T)).UnmarshalText([]byte(text)); err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var first, second T
		if P(&first).UnmarshalText(text) != nil {
			return
		}
		written, err := P(&first).MarshalText()
		if err == nil {
			err = P(&second).UnmarshalText(written)
		}
		if diff := cmp.Diff(first, second); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", written, err, diff)
		}
	})
}

func FuzzQuorumSet(f *testing.F) { fuzzText[QuorumSet](f, "2 of (a, b, 1 OF(c d))", "0 of ()") }
func FuzzBandwidth(f *testing.F) { fuzzText[Bandwidth](f, "25Mbit", "1.5 kbit") }

func FuzzScriptedOp(f *testing.F) {
	fuzzText[ScriptedOp](f, "1.5s read k0", "0s CAS k1 5 6", "1ms transfer k0 a1 a2 30 cheque 7")
}
