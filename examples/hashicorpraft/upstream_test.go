//go:build !noprevote

package main

import (
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"

	"github.com/faultline/faultline/impl/node"
)

// These tests show, without Faultline, the bugs that the swarm finds in the library.
// Each passes while its bug is there. The test plays the peers b and c of the real server a.

var members = raft.Configuration{Servers: []raft.Server{{ID: "a", Address: "a"}, {ID: "b", Address: "b"}, {ID: "c", Address: "c"}}}

type forgetful struct{}

func (forgetful) Apply(*raft.Log) any                 { return nil }
func (forgetful) Snapshot() (raft.FSMSnapshot, error) { return state(nil), nil }
func (forgetful) Restore(io.ReadCloser) error         { return nil }

// faultyStore can fail Set, which stands for a crash just before that call.
type faultyStore struct {
	*raft.InmemStore
	monotonic bool
	setError  error
}

func (s *faultyStore) IsMonotonic() bool { return s.monotonic }

func (s *faultyStore) Set(key, value []byte) error {
	if s.setError != nil {
		return s.setError
	}
	return s.InmemStore.Set(key, value)
}

func newServer(t *testing.T, disk *faultyStore, transport raft.Transport) *raft.Raft {
	config := raft.DefaultConfig()
	config.LocalID = "a"
	config.LogOutput = io.Discard
	config.TrailingLogs = 0
	config.PreVoteDisabled = true
	snapshots := raft.NewInmemSnapshotStore()
	disk.InmemStore = raft.NewInmemStore()
	if err := raft.BootstrapCluster(config, disk, disk, snapshots, transport, members); err != nil {
		t.Fatal(err)
	}
	r := node.Must(raft.NewRaft(config, forgetful{}, disk, disk, snapshots, transport))
	t.Cleanup(func() { r.Shutdown() })
	return r
}

// peer sends requests to a follower.
type peer struct {
	transport *raft.InmemTransport
	follower  *raft.Raft
	// term is that of the entries that the peer sends, and commit its commit index.
	term, commit uint64
}

func newFollower(t *testing.T, disk *faultyStore) peer {
	_, own := raft.NewInmemTransport("a")
	_, other := raft.NewInmemTransport("b")
	other.Connect("a", own)
	return peer{transport: other, follower: newServer(t, disk, own), term: 3}
}

func header(from string) raft.RPCHeader {
	return raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(from), Addr: []byte(from)}
}

// appends sends the entries after one index and up to another. All but the first entry of the log have the peer's term.
func (p peer) appends(after, upTo uint64) bool {
	request := raft.AppendEntriesRequest{RPCHeader: header("c"), Term: p.term, PrevLogEntry: after, PrevLogTerm: p.term, LeaderCommitIndex: p.commit}
	if after == 1 {
		request.PrevLogTerm = 1
	}
	for index := after + 1; index <= upTo; index++ {
		request.Entries = append(request.Entries, &raft.Log{Index: index, Term: p.term})
	}
	var response raft.AppendEntriesResponse
	return node.Must(&response, p.transport.AppendEntries("a", "a", &request, &response)).Success
}

func (p peer) installs(index uint64) bool {
	request := raft.InstallSnapshotRequest{
		RPCHeader: header("c"), SnapshotVersion: 1, Term: p.term, LastLogIndex: index, LastLogTerm: p.term,
		Configuration: raft.EncodeConfiguration(members), ConfigurationIndex: 1,
	}
	var response raft.InstallSnapshotResponse
	return node.Must(&response, p.transport.InstallSnapshot("a", "a", &request, &response, strings.NewReader(""))).Success
}

func (p peer) votes(candidate string, term, lastIndex, lastTerm uint64) bool {
	request := raft.RequestVoteRequest{RPCHeader: header(candidate), Term: term, LastLogIndex: lastIndex, LastLogTerm: lastTerm}
	var response raft.RequestVoteResponse
	return node.Must(&response, p.transport.RequestVote("a", "a", &request, &response)).Granted
}

func TestUpstreamHalfStoredVoteGoesToAStaleLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &faultyStore{}
		a := newFollower(t, disk)
		if !a.votes("b", 2, 1, 1) || !a.appends(1, 5) {
			t.Fatal("the follower refused a valid request")
		}
		disk.setError = errors.New("crash")
		a.votes("c", 4, 5, 3)
		if !a.votes("b", 4, 1, 1) {
			t.Error("the bug is gone: a candidate that lacks entries got no vote")
		}
	})
}

// The leader answers the refusal with the same snapshot, for ever.
func TestUpstreamFollowerRefusesTheEntriesAfterItsSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFollower(t, &faultyStore{})
		if !a.appends(1, 5) || !a.installs(3) {
			t.Fatal("the follower refused a valid request")
		}
		if a.appends(3, 6) {
			t.Error("the bug is gone: the follower took the entries after its snapshot")
		}
	})
}

// A leader that still has its whole log goes back to the first entry, and never sends a snapshot.
func TestUpstreamFollowerRefusesTheEntriesAfterItsOwnSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFollower(t, &faultyStore{})
		a.commit = 3
		if !a.appends(1, 5) {
			t.Fatal("the follower refused a valid request")
		}
		synctest.Wait()
		node.Check(a.follower.Snapshot().Error())
		if a.appends(3, 6) || a.appends(1, 6) {
			t.Error("the bug is gone: the follower took the entries after its snapshot")
		}
	})
}

// A leader sends such a request after a refusal that was no mismatch, as for a failed write.
func TestUpstreamFollowerCommitsBeyondWhatTheLeaderSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFollower(t, &faultyStore{})
		request := raft.AppendEntriesRequest{
			RPCHeader: header("b"), Term: 4, PrevLogEntry: 2, PrevLogTerm: 3, Entries: []*raft.Log{{Index: 3, Term: 3}}, LeaderCommitIndex: 5,
		}
		if !a.appends(1, 5) || a.transport.AppendEntries("a", "a", &request, new(raft.AppendEntriesResponse)) != nil {
			t.Fatal("the follower refused a valid request")
		}
		synctest.Wait()
		if a.follower.AppliedIndex() != 5 {
			t.Error("the bug is gone: the follower applies only the entries that it knows to match the leader's")
		}
	})
}

// The loop of snapshots again, where the snapshot ends at the follower's last entry but has a later term.
func TestUpstreamFollowerPrefersItsStaleEntryToItsSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newFollower(t, &faultyStore{})
		appended := a.appends(1, 5)
		a.term++
		if !appended || !a.installs(5) {
			t.Fatal("the follower refused a valid request")
		}
		if a.appends(5, 6) {
			t.Error("the bug is gone: the follower took the entries after its snapshot")
		}
	})
}

// The follower panics at the next commit, since it has compacted the entries that it would apply again.
func TestUpstreamFollowerGoesBackToAnOlderSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &faultyStore{}
		a := newFollower(t, disk)
		a.commit = 5
		appended := a.appends(1, 5)
		synctest.Wait()
		node.Check(a.follower.Snapshot().Error())
		if !appended || !a.installs(3) {
			t.Fatal("the follower refused a valid request")
		}
		if a.follower.AppliedIndex() != 3 || disk.GetLog(4, new(raft.Log)) == nil {
			t.Error("the bug is gone: the follower holds the entry that it must apply next")
		}
	})
}

// The follower panics once those entries are committed.
func TestUpstreamFollowerAcknowledgesEntriesThatASnapshotDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &faultyStore{monotonic: true}
		a := newFollower(t, disk)
		if !a.appends(1, 5) || !a.installs(3) {
			t.Fatal("the follower refused a valid request")
		}
		if !a.appends(5, 6) || disk.GetLog(4, new(raft.Log)) == nil {
			t.Error("the bug is gone: the follower acknowledges only what it holds")
		}
	})
}

// slowPeer grants every request, but holds b's entries back until it is released, and then answers them from a later term.
type slowPeer struct {
	raft.Transport
	released chan struct{}
}

func (slowPeer) AppendEntriesPipeline(raft.ServerID, raft.ServerAddress) (raft.AppendPipeline, error) {
	return nil, raft.ErrPipelineReplicationNotSupported
}

func (slowPeer) RequestVote(_ raft.ServerID, _ raft.ServerAddress, q *raft.RequestVoteRequest, r *raft.RequestVoteResponse) error {
	*r = raft.RequestVoteResponse{Term: q.Term, Granted: true}
	return nil
}

func (p slowPeer) AppendEntries(id raft.ServerID, _ raft.ServerAddress, q *raft.AppendEntriesRequest, r *raft.AppendEntriesResponse) error {
	*r = raft.AppendEntriesResponse{Term: q.Term, Success: true}
	if id == "b" && q.Term == 2 {
		<-p.released
		*r = raft.AppendEntriesResponse{Term: 3}
	}
	return nil
}

func TestUpstreamLeadershipTransferNeverEnds(t *testing.T) {
	var err error
	untilDeadlock(t, func(t *testing.T) {
		_, transport := raft.NewInmemTransport("a")
		peers := slowPeer{transport, make(chan struct{})}
		a := newServer(t, &faultyStore{}, peers)
		for range 2 {
			time.Sleep(5 * time.Second)
			a.LeadershipTransferToServer("b", "b")
		}
		time.Sleep(5 * time.Second)
		close(peers.released)
		time.Sleep(time.Minute)
		err = a.Apply(nil, 0).Error()
	})
	if !errors.Is(err, raft.ErrLeadershipTransferInProgress) {
		t.Errorf("the bug is gone: a minute after the transfer, Apply returns %v", err)
	}
}

// untilDeadlock is synctest.Test for a bug that leaves goroutines blocked, for which that panics.
func untilDeadlock(t *testing.T, f func(*testing.T)) {
	defer func() { _ = recover() }()
	synctest.Test(t, f)
}

// pipes connects the library's network transports in memory. Only b answers.
type pipes struct {
	name     string
	accepted chan net.Conn
	toB      chan net.Conn
}

func (p pipes) Accept() (net.Conn, error) { return <-p.accepted, nil }
func (p pipes) Close() error              { return nil }
func (p pipes) Addr() net.Addr            { return &net.UnixAddr{Name: p.name} }

func (p pipes) Dial(to raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	if to != "b" {
		return nil, net.ErrClosed
	}
	near, far := net.Pipe()
	p.toB <- far
	return near, nil
}

func TestUpstreamPipelineDeadlocksAfterARefusal(t *testing.T) {
	var silence time.Duration
	untilDeadlock(t, func(t *testing.T) {
		toB := make(chan net.Conn)
		b := raft.NewNetworkTransport(pipes{name: "b", accepted: toB}, 3, time.Second, io.Discard)
		transport := raft.NewNetworkTransport(pipes{name: "a", toB: toB}, 3, time.Second, io.Discard)
		a := newServer(t, &faultyStore{}, transport)
		var lastAppend atomic.Int64
		go refuseSome(b, &lastAppend)
		for range 10_000 {
			a.Apply(nil, time.Millisecond)
			time.Sleep(10 * time.Millisecond)
		}
		if a.State() == raft.Leader && lastAppend.Load() > 0 {
			silence = time.Since(time.Unix(0, lastAppend.Load()))
		}
	})
	if silence < 30*time.Second {
		t.Errorf("the bug is gone: the leader last sent entries %v ago", silence)
	}
}

// refuseSome votes for anyone, and refuses every fifth request that is no heartbeat.
func refuseSome(b raft.Transport, lastAppend *atomic.Int64) {
	appends := 0
	for rpc := range b.Consumer() {
		switch q := rpc.Command.(type) {
		case *raft.RequestVoteRequest:
			rpc.Respond(&raft.RequestVoteResponse{Term: q.Term, Granted: true}, nil)
		case *raft.AppendEntriesRequest:
			heartbeat := q.PrevLogEntry == 0 && len(q.Entries) == 0
			if !heartbeat {
				appends++
				lastAppend.Store(time.Now().UnixNano())
				time.Sleep(30 * time.Millisecond)
			}
			rpc.Respond(&raft.AppendEntriesResponse{Term: q.Term, LastLog: q.PrevLogEntry, Success: heartbeat || appends%5 > 0, NoRetryBackoff: true}, nil)
		}
	}
}
