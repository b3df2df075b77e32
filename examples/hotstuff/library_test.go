package main

import (
	"context"
	"io"
	"testing"

	"github.com/relab/hotstuff"
	"github.com/relab/hotstuff/blockchain"
	"github.com/relab/hotstuff/consensus/chainedhotstuff"
	"github.com/relab/hotstuff/consensus/simplehotstuff"
	"github.com/relab/hotstuff/crypto"
	"github.com/relab/hotstuff/crypto/eddsa"
	"github.com/relab/hotstuff/eventloop"
	"github.com/relab/hotstuff/leaderrotation"
	"github.com/relab/hotstuff/logging"
	"github.com/relab/hotstuff/modules"
)

// These tests drive the library's modules by hand, with no part of Faultline. Each passes for as long as its bug is there.

type fourReplicas struct{ modules.Configuration }

func (fourReplicas) Len() int                                                     { return 4 }
func (fourReplicas) Fetch(context.Context, hotstuff.Hash) (*hotstuff.Block, bool) { return nil, false }

type committed struct {
	modules.Consensus
	head *hotstuff.Block
}

func (c *committed) CommittedBlock() *hotstuff.Block { return c.head }
func (c *committed) ChainLength() int                { return 3 }

func newBuilder(state *committed) modules.Builder {
	builder := modules.NewBuilder(1, nil)
	builder.Add(fourReplicas{}, state, eventloop.New(1), logging.NewWithDest(io.Discard, ""))
	return builder
}

func child(parent *hotstuff.Block, view hotstuff.View, voters ...hotstuff.ID) *hotstuff.Block {
	var votes []*eddsa.Signature
	for _, id := range voters {
		votes = append(votes, eddsa.RestoreSignature(nil, id))
	}
	return hotstuff.NewBlock(parent.Hash(), hotstuff.NewQuorumCert(crypto.Restore(votes), parent.View(), parent.Hash()), "", view, 1)
}

func TestChainedRulesCommitOnTwoBranchesThatTakeTurns(t *testing.T) {
	rules := chainedhotstuff.New()
	chain := blockchain.New()
	builder := newBuilder(new(committed))
	builder.Add(rules, chain)
	builder.Build()
	tips := [2]*hotstuff.Block{hotstuff.GetGenesis(), hotstuff.GetGenesis()}
	var decided []*hotstuff.Block
	for view := hotstuff.View(1); view <= 8; view++ {
		b := child(tips[view%2], view)
		tips[view%2] = b
		if !rules.VoteRule(hotstuff.ProposeMsg{Block: b}) {
			t.Fatalf("the rules refuse to vote in view %d", view)
		}
		chain.Store(b)
		if commit := rules.CommitRule(b); commit != nil && commit.View() > 0 {
			decided = append(decided, commit)
		}
	}
	if len(decided) != 2 || decided[0].Parent() != decided[1].Parent() {
		t.Errorf("want two commits with one parent, got %v", decided)
	}
}

// A block is certified only if its proposer and the next leader, who collects its votes, are both up.
func TestSimpleRulesCommitNothingWithOneOfFourRotatingLeadersDown(t *testing.T) {
	commitsWithout := func(down hotstuff.ID) (count int) {
		rules := simplehotstuff.New()
		chain := blockchain.New()
		leaders := leaderrotation.NewRoundRobin()
		builder := newBuilder(new(committed))
		builder.Add(rules, chain, leaders, struct{ modules.Synchronizer }{})
		builder.Build()
		certified := hotstuff.GetGenesis()
		for view := hotstuff.View(1); view <= 100; view++ {
			b := child(certified, view)
			chain.Store(b)
			if commit := rules.CommitRule(b); commit != nil && commit.View() > 0 {
				count++
			}
			if leaders.GetLeader(view) != down && leaders.GetLeader(view+1) != down {
				certified = b
			}
		}
		return count
	}
	const nobody = 0
	if commitsWithout(nobody) == 0 || commitsWithout(1) > 0 {
		t.Errorf("got %d commits with all up, and %d with one down", commitsWithout(nobody), commitsWithout(1))
	}
}

// reputationAfter returns the rotation of a replica that looked a leader up at each of those committed blocks.
func reputationAfter(heads ...*hotstuff.Block) modules.LeaderRotation {
	state := new(committed)
	rotation := leaderrotation.NewRepBased()
	builder := newBuilder(state)
	builder.Add(rotation)
	builder.Build()
	for _, head := range heads {
		state.head = head
		rotation.GetLeader(head.View() + 3)
	}
	return rotation
}

// disputedViews counts the views, of 100, in which two replicas name different leaders.
func disputedViews(a, b modules.LeaderRotation) (count int) {
	for view := hotstuff.View(100); view < 200; view++ {
		if a.GetLeader(view) != b.GetLeader(view) {
			count++
		}
	}
	return count
}

// The voters come from a map, and the comparison that should sort them subtracts unsigned numbers.
func TestReputationGivesReplicasWithOneHistoryDifferentLeaders(t *testing.T) {
	head := child(hotstuff.GetGenesis(), 1, 1, 2, 3)
	if disputedViews(reputationAfter(head), reputationAfter(head)) == 0 {
		t.Error("the replicas agree on every leader")
	}
}

// Only the newest block counts, so one that commits two at once never sees the first. The weights here differ, so their order does not matter.
func TestReputationDiffersForGoodOnceAReplicaHasLagged(t *testing.T) {
	first := child(hotstuff.GetGenesis(), 1, 1, 2, 4)
	second := child(first, 2, 1, 3, 4)
	third := child(second, 3, 1, 2, 4)
	last := child(third, 4, 1, 2, 3)
	steady := func() modules.LeaderRotation { return reputationAfter(first, second, third, last) }
	if count := disputedViews(steady(), steady()); count > 0 {
		t.Fatalf("replicas with one history dispute %d views", count)
	}
	if disputedViews(steady(), reputationAfter(third, last)) == 0 {
		t.Error("the replicas agree on every leader")
	}
}
