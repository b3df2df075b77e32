// Etcdraft tests go.etcd.io/raft, driven through its RawNode.
package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/driver"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/messages"
)

var etcdraft = protocol.Protocol{
	Name: "etcdraft", Node: driver.Start(start).Node, CrashOnly: true, NeedsOverlay: true, Log: record.LibraryLog,
	Points: []string{operator.Leader, "candidate", "follower", driver.SavedPoint}, Roles: []string{operator.Leader},
	Tactics: []nemesis.Tactic{nemesis.Churn(nemesis.StallStorage)}, Faults: []nemesis.Kind{nemesis.StallStorage}, Operator: operator.Verbs(),
	Messages: messages.Format[message]{
		Types:  strings.Fields("MsgProp MsgApp MsgAppResp MsgVote MsgVoteResp MsgPreVote MsgPreVoteResp MsgSnap MsgHeartbeat MsgHeartbeatResp MsgReadIndex MsgReadIndexResp"),
		Decode: decode[pb.Message],
		Type:   func(m message) string { return m.Type.String() },
	},
	// There is time for many elections, and for a window of one entry to carry the whole log.
	ProgressBound: func(p *plan.Plan, _ time.Duration) time.Duration {
		election := p.Settings["tick_hops"].Int() * p.Settings["heartbeat_ticks"].Int() * p.Settings["election_heartbeats"].Int()
		return p.Hop() * (30*time.Duration(election) + 150*(1+p.Duration.Std()/time.Second))
	},
	// Lease reads and unchecked membership changes are left out: the library calls both unsafe under these faults.
	Settings: map[string][]string{
		"tick_hops": {"3", "1", "1", "1"}, "heartbeat_ticks": {"1", "1", "2"}, "election_heartbeats": {"10", "3", "3", "5"},
		"pre_vote": {"true", "false", "false"}, "check_quorum": {"true", "false", "false"}, "step_down_on_removal": {"true", "false"},
		"forward_proposals": {"true", "false"}, "read_index": {"true", "true", "false"}, "joint_changes": {"false", "true"}, "retry_ticks": {"10", "1", "3"},
		"inflight_messages": {"256", "1", "2", "4"}, "inflight_bytes": {"1048576", "1", "512"}, "message_bytes": {"65536", "1", "256"},
		"apply_bytes": {"65536", "1", "256"}, "uncommitted_bytes": {"1048576", "1048576", "256"},
		"snapshot_entries": {"100", "1", "4", "16"}, "trailing_entries": {"10", "0", "2"}, "async_storage": {"false", "true", "true"},
	},
}

func main() { os.Exit(cli.Main(etcdraft)) }

type replica struct {
	*driver.Host
	raft             *raft.RawNode
	storage          *raft.MemoryStorage
	config           *pb.ConfState
	appends, applies *driver.Worker[message]
}

func start(h *driver.Host) driver.Handlers {
	r := &replica{Host: h, storage: raft.NewMemoryStorage()}
	r.appends, r.applies = driver.NewDiskWorker(h, r.save), driver.NewWorker(h, r.apply)
	if r.Members.Has(r.Self) {
		first := ref(pb.SnapshotMetadata{Index: ref[uint64](1), Term: ref[uint64](1), ConfState: ref(pb.ConfState{Voters: operator.Numbers(r.Members)})})
		r.load(ref(pb.Message{Term: first.Term, Commit: first.Index, Snapshot: &pb.Snapshot{Data: r.Machine.Snapshot(), Metadata: first}}))
	}
	for saved := range r.Saved() {
		r.load(node.Must(decode[pb.Message](saved)))
	}
	r.restore(addr(node.Must(r.storage.Snapshot())))
	config := &raft.Config{
		ID: uint64(r.Self) + 1, Storage: r.storage, Applied: r.Machine.Height(), Logger: &raft.DefaultLogger{Logger: r.Logger()},
		HeartbeatTick: r.Setting("heartbeat_ticks").Int(), ElectionTick: int(r.Number("heartbeat_ticks") * r.Number("election_heartbeats")),
		PreVote: r.Setting("pre_vote").Bool(), CheckQuorum: r.Setting("check_quorum").Bool(), AsyncStorageWrites: r.Setting("async_storage").Bool(),
		MaxSizePerMsg: r.Number("message_bytes"), MaxCommittedSizePerReady: r.Number("apply_bytes"),
		MaxInflightMsgs: r.Setting("inflight_messages").Int(), MaxInflightBytes: max(r.Number("inflight_bytes"), r.Number("message_bytes")),
		MaxUncommittedEntriesSize: r.Number("uncommitted_bytes"), DisableProposalForwarding: !r.Setting("forward_proposals").Bool(),
	}
	setStepDownOnRemoval(config, r.Setting("step_down_on_removal").Bool())
	r.raft = node.Must(raft.NewRawNode(config))
	return driver.Handlers{
		// Outside the configuration leases must run out, yet a removed leader must fall silent.
		TickInterval: r.Hops("tick_hops"), Tick: r.tick, TickOutside: r.raft.TickQuiesced, RetryTicks: r.Number("retry_ticks"),
		Snapshot: r.snapshot, SnapshotEntries: r.Number("snapshot_entries"), TrailingEntries: r.Number("trailing_entries"),
		Message: r.receive, Submit: r.submit, Operate: r.operate, Ready: r.ready, Status: func() string { return r.raft.Status().String() },
	}
}

func (r *replica) submit(c command.Command) bool {
	hasLeader := r.raft.BasicStatus().Lead != raft.None
	if hasLeader && c.Op.IsRead() && r.Setting("read_index").Bool() {
		r.raft.ReadIndex(append([]byte{byte(r.Self)}, c.Raw...))
		return true
	}
	return hasLeader && r.Propose(c, r.raft.Propose)
}

func (r *replica) receive(sender plan.ID, data []byte) {
	m := node.Must(decode[pb.Message](data))
	switch kind := val(m.Type); {
	case kind == pb.MsgProp:
		r.Submit(m.Entries[0].Data)
	case kind == pb.MsgReadIndex && !r.Members.Has(r.Self):
	case kind == pb.MsgVote && !r.Members.Has(sender) && val(m.Index) < r.Machine.Height():
		// A member that never heard of its removal would unseat every leader. etcd's transport refuses it too.
	case kind == pb.MsgSnap:
		r.applies.Flush() // An older change of configuration must not be applied on top of the snapshot's.
		fallthrough
	default:
		_ = r.raft.Step(m) // It refuses replies from strangers.
	}
}

var changes = map[operator.Verb]string{operator.Add: "v", operator.Promote: "v", operator.Remove: "r", operator.AddLearner: "l", operator.Demote: "l"}

func (r *replica) operate(request operator.Request) {
	if request.Verb == operator.Transfer {
		r.raft.TransferLeader(uint64(request.Member) + 1)
	} else if r.raft.BasicStatus().RaftState == raft.StateLeader {
		c := pb.ConfChangeV2{Changes: node.Must(pb.ConfChangesFromString(fmt.Sprint(changes[request.Verb], uint64(request.Member)+1)))}
		if r.Setting("joint_changes").Bool() {
			c.Transition = ref(pb.ConfChangeTransitionJointImplicit)
		}
		_ = r.raft.ProposeConfChange(&c) // The operator asks again.
	}
}

func (r *replica) ready() bool {
	if !r.raft.HasReady() || r.Stalled && !r.Setting("async_storage").Bool() {
		return false
	}
	ready := r.raft.Ready()
	if ready.SoftState != nil {
		r.Role([]string{"follower", "candidate", operator.Leader, "candidate"}[ready.RaftState], val(r.raft.BasicStatus().Term))
	}
	for _, read := range ready.ReadStates {
		r.ReadAt(read.RequestCtx[1:], read.Index)
	}
	if r.Setting("async_storage").Bool() {
		r.route(ready.Messages)
		return true
	}
	hard := cmp.Or(addr(ready.HardState), &pb.HardState{})
	if len(ready.Entries) > 0 || val(hard.Term) > 0 || !raft.IsEmptySnap(ready.Snapshot) {
		r.save(ref(pb.Message{Entries: ready.Entries, Snapshot: addr(ready.Snapshot), Term: hard.Term, Vote: hard.Vote, Commit: hard.Commit}))
	}
	r.route(ready.Messages)
	r.apply(ref(pb.Message{Entries: ready.CommittedEntries}))
	r.raft.Advance(ready)
	return true
}

func (r *replica) route(list []message) {
	for _, m := range list {
		switch to := val(m.To); to {
		case raft.LocalAppendThread:
			r.appends.Add(m)
		case raft.LocalApplyThread:
			r.applies.Add(m)
		case uint64(r.Self) + 1:
			_ = r.raft.Step(m)
		default:
			r.Out.Send(plan.ID(to-1), node.Must(encode(m)))
			if val(m.Type) == pb.MsgSnap {
				r.raft.ReportSnapshot(to, raft.SnapshotFinish)
			}
		}
	}
}

// save takes the library's messages to its storage and, as MsgSnap, the node's own snapshots, which have no index to restore.
func (r *replica) save(m message) {
	responses := m.Responses
	m.Responses = nil
	r.Save(node.Must(encode(m)))
	r.load(m)
	r.restore(m.Snapshot)
	r.route(responses)
}

func (r *replica) load(m message) {
	if val(m.Type) == pb.MsgSnap {
		// Either may have been overtaken by a leader's snapshot.
		_, _ = r.storage.CreateSnapshot(val(m.Index), addr(m.Snapshot.Metadata.ConfState), m.Snapshot.Data)
		_ = r.storage.Compact(val(m.Commit))
	} else if m.Snapshot != nil && !raft.IsEmptySnap(from(m.Snapshot)) {
		node.Check(r.storage.ApplySnapshot(from(m.Snapshot)))
	}
	node.Check(r.storage.Append(m.Entries))
	if val(m.Term) > 0 {
		node.Check(r.storage.SetHardState(ref(pb.HardState{Term: m.Term, Vote: m.Vote, Commit: m.Commit})))
	}
}

func (r *replica) restore(snapshot *pb.Snapshot) {
	if snapshot != nil && !raft.IsEmptySnap(from(snapshot)) {
		r.Restore(val(snapshot.Metadata.Index), snapshot.Data, r.configure(addr(snapshot.Metadata.ConfState)))
	}
}

func (r *replica) apply(m message) {
	for _, e := range m.Entries {
		if val(e.Type) == pb.EntryConfChangeV2 {
			r.ApplyChange(val(e.Index), val(e.Term), e.Data, r.configure(r.raft.ApplyConfChange(node.Must(decode[pb.ConfChangeV2](e.Data)))))
		} else {
			r.Apply(val(e.Index), val(e.Term), e.Data)
		}
	}
	r.route(m.Responses)
}

// snapshot goes behind the writes that wait, which hold a commit index that covers it.
func (r *replica) snapshot(state []byte, index, compactTo uint64) {
	snapshot := &pb.Snapshot{Data: state, Metadata: ref(pb.SnapshotMetadata{ConfState: from(r.config)})}
	r.appends.Add(ref(pb.Message{Type: ref(pb.MsgSnap), Snapshot: snapshot, Index: ref(index), Commit: ref(compactTo)}))
}

func (r *replica) configure(c *pb.ConfState) operator.Configuration {
	r.config = c
	return operator.Configuration{Voters: operator.Nodes(c.Voters), Learners: operator.Nodes(c.Learners), Outgoing: operator.Nodes(c.VotersOutgoing)}
}
