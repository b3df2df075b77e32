package store_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
)

// FuzzStore shows the store bytes as a request and as a decided batch: first as
// they are, and then as a client that has gone wrong would sign them.
func FuzzStore(f *testing.F) {
	r := newReplica(f)
	f.Add(r.signed(c1, 1, "write k0 5"))
	f.Add(slices.Concat(r.signed(c1, 0, "read k0"), r.signed(c2, 1<<63, "append k0 -1"), r.signedBy(c1, c2+1, 1, "write k0 1"), []byte{0x80}))
	overdraft := plan.Op{Kind: plan.Transfer, To: 1, Value: 1<<63 - 1}
	f.Add(slices.Concat(r.signed(c1, 1, "append k0 1"), r.signed(c1, 2, overdraft.String()), r.signedBy(0, 0, 3, "read k0")))
	f.Fuzz(func(t *testing.T, input []byte) {
		r, signed := newReplica(t), [][]byte{input}
		for c, err := range command.Batch(input).All() {
			if err == nil && r.env.Plan.Has(c.Client) {
				signed = append(signed, command.Sign(r.keys.Keyring(c.Client), c.ID, c.Op).Raw)
			}
		}
		for _, data := range signed {
			for _, from := range []plan.ID{0, c1, c2, c2 + 1} {
				r.request(from, 0, data)
			}
			const longestCommand = 64
			if pending := r.Pending(nil); !r.Valid(pending) || len(pending) > longestCommand*len(r.env.Plan.Clients) {
				t.Fatalf("it holds %v", pending)
			}
			r.commit(data)
		}
		retries := func() (replies []string) {
			for _, data := range signed {
				_, first := r.request(c1, 0, data)
				_, second := r.request(c2, 0, data)
				replies = slices.Concat(replies, first, second)
			}
			return append(replies, r.String())
		}
		before := retries()
		if r.restart(); !slices.Equal(before, retries()) {
			t.Fatal("a restart changes the answers:", cmp.Diff(before, retries()))
		}
	})
}
