//go:build !oldraft

package main

import (
	"io"
	"log"
	"testing"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/faultline/faultline/impl/node"
)

// These tests show the library's open bugs without Faultline. Each fails once its bug is fixed.

// peer is a node with asynchronous storage, whose disk is its MemoryStorage.
type peer struct {
	*raft.RawNode
	id   uint64
	disk *raft.MemoryStorage
	// stalled loses what the node asks its append thread to do.
	stalled bool
}

type cluster struct {
	peers map[uint64]*peer
	// delivers decides whether a message between nodes arrives.
	delivers func(m message) bool
}

func newCluster(voters ...uint64) *cluster {
	c := &cluster{peers: map[uint64]*peer{}, delivers: func(message) bool { return true }}
	for _, id := range voters {
		p := &peer{id: id, disk: raft.NewMemoryStorage()}
		node.Check(p.disk.ApplySnapshot(&pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: ref[uint64](1), Term: ref[uint64](1), ConfState: &pb.ConfState{Voters: voters}}}))
		node.Check(p.disk.SetHardState(&pb.HardState{Term: ref[uint64](1), Commit: ref[uint64](1)}))
		p.boot()
		c.peers[id] = p
	}
	c.campaign(1)
	return c
}

func (p *peer) boot() {
	p.stalled = false
	p.RawNode = node.Must(raft.NewRawNode(&raft.Config{
		ID: p.id, Storage: p.disk, ElectionTick: 10, HeartbeatTick: 1, MaxInflightMsgs: 16, MaxSizePerMsg: 1 << 20,
		AsyncStorageWrites: true, StepDownOnRemoval: true, Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	}))
}

func (c *cluster) campaign(id uint64) {
	node.Check(c.peers[id].Campaign())
	c.settle()
}

func (c *cluster) settle() {
	for busy := true; busy; {
		busy = false
		for id := range uint64(len(c.peers)) {
			p := c.peers[id+1]
			if p.HasReady() {
				busy = true
				c.route(p, p.Ready().Messages)
			}
		}
	}
}

func (c *cluster) route(p *peer, messages []message) {
	for _, m := range messages {
		switch {
		case m.GetTo() == raft.LocalAppendThread && p.stalled:
		case m.GetTo() == raft.LocalAppendThread:
			node.Check(p.disk.Append(m.Entries))
			if m.GetTerm() > 0 {
				node.Check(p.disk.SetHardState(&pb.HardState{Term: m.Term, Vote: m.Vote, Commit: m.Commit}))
			}
			c.route(p, m.Responses)
		case m.GetTo() == raft.LocalApplyThread:
			for _, e := range m.Entries {
				if e.GetType() == pb.EntryConfChangeV2 {
					p.ApplyConfChange(node.Must(decode[pb.ConfChangeV2](e.Data)))
				}
			}
			c.route(p, m.Responses)
		case m.GetTo() == p.id || c.delivers(m):
			_ = c.peers[m.GetTo()].Step(m)
		}
	}
}

func TestALateGrantElectsANodeThatLostACommittedEntry(t *testing.T) {
	c := newCluster(1, 2, 3)
	c.peers[3].stalled = true
	node.Check(c.peers[1].Propose([]byte("x")))
	c.settle()
	committed := c.peers[1].BasicStatus().GetCommit()
	term := node.Must(c.peers[1].disk.Term(committed))

	var grant message
	c.delivers = func(m message) bool {
		if m.GetType() == pb.MsgVoteResp {
			grant = m
		}
		return grant == nil && m.GetTo() == 2
	}
	c.campaign(3)
	c.peers[3].boot()
	c.campaign(3)
	node.Check(c.peers[3].Step(grant))
	c.settle()

	if c.peers[3].BasicStatus().RaftState != raft.StateLeader || node.Must(c.peers[3].disk.Term(committed)) == term {
		t.Errorf("node 3 does not lead with another entry at the committed index %d: %v", committed, c.peers[3].Status())
	}
}

// Node 2 has not heard that node 1's demotion is committed, so it needs node 1's vote, whose log is
// longer. Node 3 has heard, and needs node 2's vote, whose log is longer than its own.
func TestTwoLiveVotersOfThreeElectNobodyAfterADemotion(t *testing.T) {
	c := newCluster(1, 2, 3, 4)
	leader := c.peers[1]
	var held []message
	c.delivers = func(m message) bool {
		if m.GetType() == pb.MsgAppResp {
			held = append(held, m)
		}
		return m.GetType() != pb.MsgAppResp
	}
	node.Check(leader.ProposeConfChange(&pb.ConfChangeV2{Changes: node.Must(pb.ConfChangesFromString("l1"))}))
	c.settle()
	c.delivers = func(m message) bool { return m.GetTo() == 2 }
	node.Check(leader.Propose([]byte("reaches node 2")))
	c.settle()
	c.delivers = func(message) bool { return false }
	node.Check(leader.Propose([]byte("reaches nobody")))
	c.settle()
	// Node 3 takes an append only if it follows its log, so it learns of the commit by a heartbeat.
	c.delivers = func(m message) bool { return m.GetTo() == 3 && m.GetType() == pb.MsgHeartbeat }
	for _, m := range held {
		node.Check(leader.Step(m))
	}
	leader.Tick()
	c.settle()

	c.delivers = func(m message) bool { return m.GetTo() != 4 && m.GetFrom() != 4 }
	for range 1000 {
		for id := range uint64(3) {
			c.peers[id+1].Tick()
			c.settle()
			if c.peers[id+1].BasicStatus().RaftState == raft.StateLeader {
				t.Fatalf("node %d was elected", id+1)
			}
		}
	}
}
