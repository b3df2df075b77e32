package ledger_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/checker/ledger"
	"github.com/faultline/faultline/harness/finding"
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

// run builds a record of three nodes, of which n3 is Byzantine.
type run struct {
	record.Record
	keys  *sig.Directory
	store *store.Store
}

func newRun(crypto plan.Crypto) *run {
	p := &plan.Plan{Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}}, Clients: []plan.Client{{Name: "c1"}, {Name: "c2"}}}
	r := &run{Record: record.Record{Plan: p}, keys: sig.NewDirectory(p, crypto)}
	r.Crypto, r.Guarantee.Byzantine = crypto, plan.SetOf(2)
	r.store = store.Open(node.Env{Plan: p, Keys: r.keys.Keyring(0), Disk: process.MemoryDisk{}, Apply: bank.Workload.Apply}, nil)
	return r
}

func (r *run) sign(signer, client plan.ID, seq uint64, op plan.Op) []byte {
	return command.Sign(r.keys.Keyring(signer), command.ID{Client: client, Seq: seq}, op).Raw
}

func (r *run) submit(client plan.ID, seq uint64, op plan.Op) []byte {
	r.History = append(r.History, record.Operation{Client: client, Seq: seq, Op: op})
	return r.sign(client, client, seq, op)
}

// decide has every node decide the commands, with the state that the real store reaches.
func (r *run) decide(t rapid.TB, commands ...[]byte) {
	var out node.Effects
	r.store.Commit(store.Decided{Batch: slices.Concat(commands...)}, &out)
	entry, err := record.DecodeEntry(out.List[len(out.List)-1])
	if err != nil {
		t.Fatal(err)
	}
	for id := range plan.ID(3) {
		r.Decisions = append(r.Decisions, record.Decision{Entry: entry, Node: id, Event: len(r.Decisions)})
	}
}

func (r *run) at(height int, id plan.ID) *record.Decision { return &r.Decisions[3*(height-1)+int(id)] }

func (r *run) expect(t rapid.TB, c checker.Checker, cause string, height uint64, nodes ...plan.ID) {
	t.Helper()
	f := c.Run(&r.Record)
	if (f.Verdict == finding.Pass) != (cause == "") || f.Cause != cause || f.Height != height || !slices.Equal(f.Nodes, nodes) {
		t.Errorf("want %q at height %d of %v, got %+v", cause, height, nodes, f)
	}
}

func add(value int64) plan.Op { return plan.Op{Kind: plan.Append, Value: value} }

func TestValidity(t *testing.T) {
	for _, crypto := range []plan.Crypto{plan.ModelCrypto, plan.RealCrypto} {
		r := newRun(crypto)
		first, second := r.submit(c1, 1, add(1)), r.submit(c1, 2, add(2))
		r.decide(t, second, first, second)
		r.decide(t)
		r.at(2, 2).Batch = []byte("a liar's own log is not judged")
		r.expect(t, ledger.Validity, "", 0)
		for _, c := range []struct {
			cause string
			batch []byte
		}{
			{"command never submitted", r.sign(c1, c1, 3, add(3))},
			{"command never submitted", r.sign(c2, c2, 1, add(1))},
			{"command never submitted", r.sign(2, 2, 1, add(1))},
			{"altered command", r.sign(c1, c1, 1, add(9))},
			{"unsigned command", r.sign(2, c1, 1, add(1))},
			{"malformed batch", first[:len(first)-1]},
		} {
			r.at(1, 1).Batch = slices.Concat(first, c.batch)
			r.expect(t, ledger.Validity, c.cause, 1, 1)
		}
	}
}

func TestOneBadCommandHidesNoOther(t *testing.T) {
	r := newRun(plan.ModelCrypto)
	r.decide(t, r.submit(c1, 1, add(1)))
	r.at(1, 1).Batch = slices.Concat(r.sign(c1, c1, 3, add(3)), r.sign(c1, c1, 1, add(9)))
	others := ledger.Validity.Others(&r.Record, ledger.Validity.Run(&r.Record))
	if len(others) != 1 || others[0].Cause != "altered command" {
		t.Errorf("got %+v", others)
	}
}

func threeAppends(t *testing.T) *run {
	r := newRun(plan.ModelCrypto)
	for seq := range uint64(3) {
		r.decide(t, r.submit(c1, seq+1, add(7)))
	}
	return r
}

func TestStateBlamesTheNodeThatStrayed(t *testing.T) {
	r := threeAppends(t)
	r.at(1, 2).State++
	r.expect(t, ledger.State(bank.Workload), "", 0)
	r.at(3, 1).State++
	r.expect(t, ledger.State(bank.Workload), "states differ", 3, 1, 0)
	r.at(2, 0).State++
	r.expect(t, ledger.State(bank.Workload), "states differ", 2, 0, 1)
}

func TestOneWrongStateHidesNoOther(t *testing.T) {
	r := threeAppends(t)
	r.at(1, 0).State++
	r.at(2, 0).State++
	r.at(3, 1).State++
	state := ledger.State(bank.Workload)
	others := state.Others(&r.Record, state.Run(&r.Record))
	if len(others) != 1 || others[0].Height != 3 || others[0].Nodes[0] != 1 {
		t.Errorf("got %+v", others)
	}
}

func TestStateCatchesARetryThatAllNodesApplied(t *testing.T) {
	r := threeAppends(t)
	for id := range plan.ID(3) {
		r.at(2, id).Batch = r.at(1, id).Batch
	}
	r.expect(t, ledger.State(bank.Workload), "state does not follow from the log", 2, 0)
}

func TestStateLeavesAForkToAgreement(t *testing.T) {
	r := threeAppends(t)
	r.at(2, 1).Batch, r.at(2, 1).State, r.at(3, 1).State = nil, 1, 2
	r.expect(t, ledger.State(bank.Workload), "", 0)
	r.at(1, 1).State++
	r.expect(t, ledger.State(bank.Workload), "states differ", 1, 1, 0)
}

func TestStateComparesNodesPastAnUnreportedHeight(t *testing.T) {
	r := threeAppends(t)
	r.Decisions = slices.Delete(r.Decisions, 3, 6)
	r.expect(t, ledger.State(bank.Workload), "", 0)
	r.Decisions[4].State++
	r.expect(t, ledger.State(bank.Workload), "states differ", 3, 1, 0)
}

func TestReplayAgreesWithTheRealStore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, small := newRun(plan.ModelCrypto), rapid.Int64Range(0, 2)
		for i := range rapid.Int64Range(1, 40).Draw(t, "entries") {
			op := plan.Op{
				Kind: plan.OpKind(rapid.IntRange(0, int(plan.Transfer)).Draw(t, "kind")), Key: small.Draw(t, "key"),
				From: uint8(small.Draw(t, "from")), To: uint8(small.Draw(t, "to")), Old: 60 * small.Draw(t, "old"), Value: 60 * small.Draw(t, "value"),
			}
			client := rapid.SampledFrom([]plan.ID{c1, c2}).Draw(t, "client")
			r.decide(t, r.sign(client, client, uint64(i+small.Draw(t, "seq")), op))
		}
		r.expect(t, ledger.State(bank.Workload), "", 0)
	})
}

// BenchmarkCheckers judges 1,000 commands in 250 entries.
func BenchmarkCheckers(b *testing.B) {
	r := newRun(plan.ModelCrypto)
	for seq := uint64(1); seq < 500; seq += 2 {
		r.decide(b, r.submit(c1, seq, add(1)), r.submit(c2, seq, add(2)), r.submit(c1, seq+1, add(3)), r.submit(c2, seq+1, add(4)))
	}
	for _, c := range []checker.Checker{ledger.Validity, ledger.State(bank.Workload)} {
		b.Run(c.Name, func(b *testing.B) {
			for b.Loop() {
				r.expect(b, c, "", 0)
			}
		})
	}
}
