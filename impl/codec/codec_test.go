package codec_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/codec"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/nodetest"
)

type sample struct {
	Small   int8
	large   uint64
	flag    bool
	text    string
	data    []byte
	hash    [3]byte
	at      time.Time
	next    *sample
	list    []*sample
	byName  map[string]*sample
	body    any
	printer fmt.Stringer
	cached  int `codec:"-"`
}

var samples = codec.New[*sample](time.Second, new(sample), "")

func full() *sample {
	return &sample{
		Small: -128, large: 1<<64 - 1, flag: true, text: "é\xff", data: []byte{0, 1}, hash: [3]byte{7, 8, 9}, at: time.Unix(-5, 6).UTC(),
		next: &sample{body: "inner"}, list: []*sample{{Small: 1}, {}}, byName: map[string]*sample{"a": {}, "b": {flag: true}, "c": {}},
		body: &sample{Small: 2}, printer: time.Minute,
	}
}

func TestAValueReadsBackWithItsUnexportedFields(t *testing.T) {
	sent := full()
	sent.cached = 5
	data := samples.Encode(sent)
	got, err := samples.Decode(data)
	clear(data)
	if err != nil || !reflect.DeepEqual(got, full()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMapOrderDoesNotReachTheBytes(t *testing.T) {
	for range 20 {
		if !bytes.Equal(samples.Encode(full()), samples.Encode(full())) {
			t.Fatal("one value has two encodings")
		}
	}
}

func TestNoPointerInAListOrAtTheTopDecodesAsNil(t *testing.T) {
	got := samples.Stored(samples.Encode(&sample{list: []*sample{nil}, byName: map[string]*sample{"a": nil}}))
	if got.list[0] == nil || got.byName["a"] == nil || samples.Stored(nil) == nil {
		t.Errorf("got %+v", got)
	}
}

func TestAKeyedMapFilesItsValuesAnew(t *testing.T) {
	byLength := codec.New[any](codec.KeyedBy[map[int]string](func(text string) int { return len(text) }))
	got := byLength.Stored(byLength.Encode(map[int]string{1: "a", 7: "abc"}))
	if !reflect.DeepEqual(got, map[int]string{1: "a", 3: "abc"}) {
		t.Errorf("got %v", got)
	}
}

func TestATypeWithoutAnExampleIsNamed(t *testing.T) {
	defer func() {
		text := fmt.Sprint(recover())
		if !strings.Contains(text, "holds a uint16") {
			t.Errorf("got %s", text)
		}
	}()
	samples.Encode(&sample{body: uint16(1)})
}

func TestAValueThatNestsTooDeeplyIsRefused(t *testing.T) {
	deep := new(sample)
	for range 1000 {
		deep = &sample{next: deep}
	}
	_, err := samples.Decode(samples.Encode(deep))
	if err == nil {
		t.Error("it was accepted")
	}
}

func FuzzDecode(f *testing.F) {
	whole := samples.Encode(full())
	for i := range whole {
		f.Add(whole[:i])
		f.Add(append(append(bytes.Clone(whole[:i]), whole[i]+1), whole[i+1:]...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := samples.Decode(data)
		if err == nil && !reflect.DeepEqual(samples.Stored(samples.Encode(value)), value) {
			t.Errorf("%+v does not read back", value)
		}
	})
}

type vote struct {
	codec.Seal
	View   uint64
	Proofs []*vote
}

func TestAReceiverTakesOnlyWhatItsSignersSigned(t *testing.T) {
	p := nodetest.Plan(4)
	directory := sig.NewDirectory(p, p.Crypto)
	votes := codec.New[*vote]()
	signed := func(by plan.ID, v *vote) *vote {
		return votes.Stored(node.Must(votes.Sign(node.Env{Self: by, Keys: directory.Keyring(by)}, v)))
	}
	for name, test := range map[string]struct {
		change func(v *vote) *vote
		taken  bool
	}{
		"unchanged":     {func(v *vote) *vote { return v }, true},
		"signed again":  {func(v *vote) *vote { return signed(3, v) }, true},
		"another view":  {func(v *vote) *vote { return &vote{Seal: v.Seal, View: 8, Proofs: v.Proofs} }, false},
		"another name":  {func(v *vote) *vote { return &vote{codec.Seal{From: 3, Sig: v.Sig}, v.View, v.Proofs} }, false},
		"by a client":   {func(v *vote) *vote { return signed(plan.FirstClient, v) }, false},
		"a false proof": {func(v *vote) *vote { return signed(1, &vote{Proofs: []*vote{{Seal: v.Proofs[0].Seal, View: 5}}}) }, false},
	} {
		taken := 0
		receive := votes.Receiver(directory.Keyring(0), func(*vote) { taken++ })
		data := votes.Encode(test.change(signed(1, &vote{View: 7, Proofs: []*vote{signed(2, &vote{View: 6})}})))
		receive(1, data)
		receive(1, data)
		receive(1, data[1:])
		if taken != 0 && !test.taken || taken != 2 && test.taken {
			t.Errorf("%s: it was taken %d times", name, taken)
		}
	}
}
