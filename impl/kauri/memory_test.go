package kauri

import (
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/nodetest"
)

// The leader n1 signs long branches and orphans without end, and the child n4 votes for blocks that do not exist.
func TestAFloodDoesNotGrowAReplica(t *testing.T) {
	p := nodetest.Plan(7)
	maker, err := Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	var r *replica
	bed := nodetest.NewBed(p, func(env node.Env) node.Node {
		r = maker(env).(*replica)
		return r
	})
	bed.Start(1)
	signer := func(id plan.ID) *message.Signer {
		return &message.Signer{Cluster: r.config.Cluster, Self: id, Keys: bed.Keys.Keyring(id)}
	}
	tip, limit := &message.Block{}, 3*r.config.window()
	for i := range uint64(1000) {
		if i%50 == 0 {
			tip = &message.Block{}
		}
		next := message.Ref{Rank: message.Rank{View: 1, Height: tip.Height + 1}}
		tip = message.Block{Ref: next, Parent: tip.Hash}.Seal(signer(0).Propose)
		far := message.Ref{Rank: message.Rank{View: 1 + i%3*uint64(r.config.Cycle()), Height: 100 + i}}
		bed.Receive(0, 1, message.Proposal{Block: tip}.Encode())
		bed.Receive(0, 1, message.Proposal{Block: message.Block{Ref: far}.Seal(signer(0).Propose)}.Encode())
		bed.Receive(3, 1, signer(3).Vote(far).Encode())
		bed.Receive(3, 1, message.Timeout{View: 1 + i, Share: signer(3).TimeOut(1 + i)}.Encode())
		sizes := []int{len(r.chain.blocks), len(r.parked), len(r.gathering.collectors), len(r.gathering.early), len(r.pacemaker.timeouts.parts)}
		for _, size := range sizes {
			if size > limit {
				t.Fatalf("after %d rounds its blocks, parked proposals, collectors, early votes and timeouts number %v", i, sizes)
			}
		}
	}
	if r.lastVote.Height != uint64(r.config.Stretch) {
		t.Errorf("its last vote is %v, so the flood was not taken for proposals", r.lastVote)
	}
}
