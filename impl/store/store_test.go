package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/impl/store"
	"github.com/faultline/faultline/internal/process"
	"github.com/faultline/faultline/workloads/bank"
)

const c1, c2 = plan.FirstClient, plan.FirstClient + 1

// replica is a store on a disk that syncs at once.
type replica struct {
	*store.Store
	t    rapid.TB
	env  node.Env
	keys *sig.Directory
	disk process.MemoryDisk
	last record.Entry
}

func newReplica(t rapid.TB) *replica {
	p := &plan.Plan{Nodes: []plan.Node{{Name: "n1"}}, Clients: []plan.Client{{Name: "c1"}, {Name: "c2"}}}
	r := &replica{t: t, keys: sig.NewDirectory(p, plan.ModelCrypto), disk: process.MemoryDisk{}}
	r.env = node.Env{Plan: p, Keys: r.keys.Keyring(0), Disk: r.disk, Apply: bank.Workload.Apply}
	r.restart()
	return r
}

// A proof is a byte and the batch, since a value on disk is never empty.
func (r *replica) restart() {
	r.Store = store.Open(r.env, func(proof []byte) command.Batch { return proof[1:] })
}

func (r *replica) signedBy(signer, client plan.ID, seq uint64, text string) []byte {
	op, err := plan.ParseOp(text)
	if err != nil {
		r.t.Fatal(err)
	}
	return command.Sign(r.keys.Keyring(signer), command.ID{Client: client, Seq: seq}, op).Raw
}

func (r *replica) signed(client plan.ID, seq uint64, text string) []byte {
	return r.signedBy(client, client, seq, text)
}

// applyEffects applies the effects and returns the replies as text.
func (r *replica) applyEffects(out node.Effects) (replies []string) {
	for _, e := range out.List {
		var err error
		switch e.Kind {
		case record.Write:
			r.disk[node.Key(e.Num)] = e.Data
		case record.Decide:
			r.last, err = record.DecodeEntry(e)
		case record.Send:
			var reply command.Reply
			reply, err = command.DecodeReply(e.Data)
			replies = append(replies, e.Peer.String()+reply.String())
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
	return replies
}

func (r *replica) commit(commands ...[]byte) []string {
	var out node.Effects
	batch := slices.Concat(commands...)
	r.Commit(store.Decided{Batch: batch, Proof: append([]byte{1}, batch...)}, &out)
	if out.List[0].Kind != record.Write {
		r.t.Fatal("something leaves before the entry is written")
	}
	return r.applyEffects(out)
}

func (r *replica) request(from plan.ID, now time.Duration, data []byte) (waits bool, replies []string) {
	var out node.Effects
	waits = r.Request(node.Event{Kind: node.Message, From: from, Now: now, Data: data}, &out)
	return waits, r.applyEffects(out)
}

func (r *replica) expect(got []string, want ...string) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Error(diff)
	}
}

func TestOperations(t *testing.T) {
	r := newReplica(t)
	for i, step := range [][2]string{
		{"read k0", "ok"}, {"cas k0 1 2", "failed"}, {"cas k0 0 2", "ok"}, {"cas k0 0 3", "failed"}, {"read k0", "ok [2]"},
		{"write k0 4", "ok"}, {"cas k0 2 5", "failed"}, {"cas k0 4 5", "ok"}, {"read k1", "ok"}, {"append k0 6", "ok"},
		{"read k0", "ok [5 6]"}, {"cas k0 5 7", "failed"}, {"cas k0 6 7", "failed"}, {"write k0 8", "ok"}, {"read k0", "ok [8]"},
		{"transfer k2 a0 a1 101", "failed"}, {"transfer k2 a0 a1 60", "ok [1 0 40 160 100 100]"}, {"transfer k2 a0 a2 60", "failed [1 0 40 160 100 100]"},
		{"transfer k2 a1 a3 5 cheque 7", "ok [2 7 40 155 100 105]"}, {"transfer k2 a1 a2 5 cheque 7", "failed [2 7 40 155 100 105]"},
		{"transfer k2 a1 a2 -5", "failed [2 7 40 155 100 105]"}, {"transfer k2 a0 a2 40", "ok [3 7 0 155 140 105]"}, {"read k2", "ok [3 7 0 155 140 105]"},
	} {
		seq := uint64(i + 1)
		r.expect(r.commit(r.signed(c1, seq, step[0])), fmt.Sprintf("c1#%d %s", seq, step[1]))
		if r.Height() != seq || r.last.Height != seq {
			t.Fatalf("entry %d has the height %d", seq, r.last.Height)
		}
	}
}

func TestRetriesApplyOnce(t *testing.T) {
	r := newReplica(t)
	first := r.signed(c1, 1, "append k0 1")
	r.expect(r.commit(first, first), "c1#1 ok")
	r.restart()
	r.expect(r.commit(first, r.signed(c1, 1, "append k0 9")))
	waits, replies := r.request(c1, 0, first)
	if r.expect(replies, "c1#1 ok"); waits {
		t.Error("a retry of an applied command waits to be ordered")
	}
	r.expect(r.commit(r.signed(c1, 3, "append k0 3"), r.signed(c1, 2, "append k0 2"), r.signed(c2, 1, "read k0")), "c1#3 ok", "c2#1 ok [1 3]")
}

func TestARetryThatIsOrderedAgainAppliesOnce(t *testing.T) {
	r := newReplica(t)
	r.env.Plan.Workload.OrderRetries = true
	first := r.signed(c1, 1, "append k0 1")
	r.commit(first)
	waits, replies := r.request(c1, 0, first)
	r.expect(replies, "c1#1 ok")
	if !waits || !slices.Equal(r.Pending(nil), first) {
		t.Fatalf("the retry is not offered: %v", r)
	}
	_, clientWaits := r.WaitingSince()
	if clientWaits {
		t.Error("a client that has its answer counts as waiting")
	}
	r.expect(r.commit(r.Pending(nil), r.signed(c2, 1, "read k0")), "c2#1 ok [1]")
	if len(r.Pending(nil)) > 0 {
		t.Errorf("the retry is offered for ever: %v", r)
	}
}

func TestUnsignedCommandsNeverRun(t *testing.T) {
	r := newReplica(t)
	genuine := r.signed(c1, 1, "write k0 1")
	r.request(c1, 0, genuine)
	for name, bad := range map[string][]byte{
		"signed by another client": r.signedBy(c2, c1, 1, "write k0 1"),
		"signed by a node":         r.signedBy(0, c1, 2, "write k0 2"),
		"of a node":                r.signed(0, 1, "write k0 3"),
		"of a stranger":            r.signed(c2+1, 1, "write k0 4"),
		"cut short":                genuine[:len(genuine)-1],
	} {
		waits, replies := r.request(c1, 0, bad)
		if waits || replies != nil || r.Valid(bad) || r.Valid(slices.Concat(genuine, bad)) || r.commit(bad) != nil || r.last.State != 0 {
			t.Errorf("a command %s was taken", name)
		}
	}
	if waits, _ := r.request(c2, 0, r.signed(c1, 5, "read k0")); waits {
		t.Error("one client spoke for another")
	}
	if !r.Valid(genuine) || !r.Valid(nil) {
		t.Error("a true batch is refused")
	}
	r.expect(r.commit(genuine), "c1#1 ok")
}

func TestPendingKeepsEachClientsNewest(t *testing.T) {
	r := newReplica(t)
	old, newer, other := r.signed(c1, 1, "read k0"), r.signed(c1, 2, "read k1"), r.signed(c2, 1, "read k2")
	for i, c := range []struct {
		from  plan.ID
		data  []byte
		waits bool
	}{{c1, old, true}, {c2, other, true}, {c1, newer, true}, {c1, newer, false}, {c1, old, false}} {
		if waits, _ := r.request(c.from, time.Duration(i+1), c.data); waits != c.waits {
			t.Errorf("request %d: waits is %v", i, waits)
		}
	}
	skipOther := func(id command.ID) bool { return id.Client == c2 }
	r.expect([]string{r.Pending(nil).String(), r.Pending(skipOther).String()}, "[c1#2 read k1, c2#1 read k2]", "[c1#2 read k1]")
	for i, next := range [][]byte{newer, other} {
		if since, waiting := r.WaitingSince(); !waiting || since != time.Duration(i+1) {
			t.Errorf("waiting since %v (%v), want %d", since, waiting, i+1)
		}
		r.commit(next)
	}
	if _, waiting := r.WaitingSince(); waiting || len(r.Pending(nil)) > 0 {
		t.Errorf("%v is still pending", r.Pending(nil))
	}
}

func TestLocalReadsSkipTheLog(t *testing.T) {
	r := newReplica(t)
	r.env.Plan.Workload.LocalReads = true
	r.commit(r.signed(c1, 1, "write k0 5"))
	waits, replies := r.request(c2, 0, r.signed(c2, 1, "read k0"))
	if r.expect(replies, "c2#1 ok [5]"); waits {
		t.Error("the read waits to be ordered")
	}
	if waits, _ := r.request(c2, 0, r.signed(c2, 2, "write k0 6")); !waits {
		t.Error("a write skipped the log")
	}
}

func TestRestartsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steady, crashing := newReplica(t), newReplica(t)
		small := rapid.Int64Range(0, 2)
		for i := range rapid.IntRange(1, 30).Draw(t, "entries") {
			var batch [][]byte
			for range rapid.IntRange(0, 3).Draw(t, "commands") {
				op := plan.Op{
					Kind: plan.OpKind(rapid.IntRange(0, 3).Draw(t, "kind")),
					Key:  small.Draw(t, "key"), Old: small.Draw(t, "old"), Value: 1 + small.Draw(t, "value"),
				}
				client := rapid.SampledFrom([]plan.ID{c1, c2}).Draw(t, "client")
				batch = append(batch, steady.signed(client, uint64(i)+uint64(small.Draw(t, "seq")), op.String()))
			}
			if rapid.Bool().Draw(t, "crash") {
				crashing.restart()
			}
			if diff := cmp.Diff(steady.commit(batch...), crashing.commit(batch...)) + cmp.Diff(steady.last, crashing.last); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestStateHashNamesTheContents(t *testing.T) {
	hashAfter := func(ops []string) uint64 {
		r := newReplica(t)
		for i, op := range ops {
			r.commit(r.signed(c1, uint64(i+1), op))
		}
		return r.last.State
	}
	// Each group reaches one state in different ways.
	groups := [][][]string{
		{{"read k0"}, {"cas k0 1 2"}},
		{{"write k0 1"}, {"append k0 1"}, {"append k0 5", "append k0 6", "write k0 1"}, {"write k0 2", "cas k0 2 1"}},
		{{"write k1 1"}},
		{{"write k0 1", "write k1 2"}, {"write k1 2", "write k0 1"}},
		{{"write k0 2", "write k1 1"}},
		{{"append k0 1", "append k0 2"}},
		{{"append k0 2", "append k0 1"}},
		{{"append k0 1", "append k0 1"}},
	}
	seen := map[uint64]bool{}
	for _, group := range groups {
		hash := hashAfter(group[0])
		if seen[hash] {
			t.Errorf("%q shares its hash with another state", group[0])
		}
		seen[hash] = true
		for _, ops := range group[1:] {
			if hashAfter(ops) != hash {
				t.Errorf("%q and %q differ", ops, group[0])
			}
		}
	}
}
