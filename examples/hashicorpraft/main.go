// Hashicorpraft tests github.com/hashicorp/raft, with its own goroutines, timers and TCP transport.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-msgpack/v2/codec"
	"github.com/hashicorp/raft"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/library"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/impl/store"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/messages"
)

var hashicorpraft = protocol.Protocol{
	Name: "hashicorpraft", Library: start, CrashOnly: true, Log: record.LibraryLog, Faults: []nemesis.Kind{nemesis.FailWrites},
	Operator: []operator.Verb{operator.Add, operator.AddLearner, operator.Remove, operator.Promote, operator.Demote, operator.Transfer, operator.Snapshot},
	Points:   []string{operator.Leader, "candidate", "follower", record.RestoredPoint}, Roles: []string{operator.Leader},
	Messages: messages.Format[rpc]{
		Types:  []string{"AppendEntries", "RequestVote", "InstallSnapshot", "Vote", "Response"},
		Decode: decode, Type: func(m rpc) string { return m.kind },
	},
	// Times count hops of the plan's network, so that they suit any machine.
	Settings: map[string][]string{
		"heartbeat_hops": {"40", "4", "4", "6", "6", "10"}, "election_percent": {"100", "100", "200"}, "lease_percent": {"50", "100"},
		"commit_hops": {"8", "2", "20"}, "rpc_hops": {"100", "8", "20"}, "append_entries": {"64", "1", "4"},
		"snapshot_hops": {"200", "5", "30"}, "snapshot_entries": {"50", "1", "8"}, "trailing_entries": {"20", "0", "3", "10240"},
		"pre_vote": {"true", "false"}, "pipeline": {"2", "2", "1", "130"}, "batch_apply": {"false", "true"},
		"fast_heartbeats": {"true", "false"}, "monotonic_log": {"false", "true"}, "pooled_connections": {"3", "3", "1"},
	},
}

func main() { os.Exit(cli.Main(hashicorpraft)) }

// server is the library's state machine, stores and stream layer. Each store call is atomic, as in raft-boltdb.
type server struct {
	*library.Host
	net.Listener
	raft      *raft.Raft
	machine   *library.Machine
	logs      *library.Map[uint64, *raft.Log]
	values    *library.Map[string, []byte]
	numbers   *library.Map[string, uint64]
	snapshots *library.Files[*raft.SnapshotMeta]
}

func start(h *library.Host) library.Handlers {
	s := &server{
		Host: h, Listener: h.Listen(), machine: library.NewMachine(h), snapshots: library.OpenFiles[*raft.SnapshotMeta](h, 19),
		// Only the log may fail, since the library panics on purpose if it cannot store its term.
		logs:   library.OpenMap[uint64, *raft.Log](h, 16).Fallible(),
		values: library.OpenMap[string, []byte](h, 17), numbers: library.OpenMap[string, uint64](h, 18),
	}
	s.bootstrap()
	timeout := s.Hops("heartbeat_hops")
	// ShutdownOnRemove is off, since a removed member may be added again.
	config := &raft.Config{
		ProtocolVersion: raft.ProtocolVersionMax, LocalID: raft.ServerID(s.Addr().String()),
		Logger:           hclog.New(&hclog.LoggerOptions{Output: h, DisableTime: true}),
		HeartbeatTimeout: timeout, ElectionTimeout: timeout * time.Duration(s.Setting("election_percent").Int()) / 100,
		CommitTimeout: s.Hops("commit_hops"), LeaderLeaseTimeout: timeout * time.Duration(s.Setting("lease_percent").Int()) / 100,
		MaxAppendEntries: s.Setting("append_entries").Int(), BatchApplyCh: s.Setting("batch_apply").Bool(), SnapshotInterval: s.Hops("snapshot_hops"),
		SnapshotThreshold: uint64(s.Setting("snapshot_entries").Int()), TrailingLogs: uint64(s.Setting("trailing_entries").Int()),
	}
	network := &raft.NetworkTransportConfig{Stream: s, Logger: config.Logger, MaxPool: s.Setting("pooled_connections").Int(), Timeout: s.Hops("rpc_hops")}
	s.setNewerOptions(config, network)
	transport := raft.NewNetworkTransportWithConfig(network)
	s.raft = node.Must(raft.NewRaft(config, s, s, s, s, transport))
	if !s.Setting("fast_heartbeats").Bool() {
		transport.SetHeartbeatHandler(nil)
	}
	s.raft.RegisterObserver(raft.NewObserver(nil, false, s.observe))
	return library.Handlers{
		Request: s.machine.Serve(func(command []byte) error { return s.raft.Apply(command, 0).Error() }), Action: s.operate,
		Close: func() { _ = s.raft.Shutdown().Error() }, String: func() string { return fmt.Sprint(s.raft.Stats(), "\n", s.machine) },
	}
}

// bootstrap writes the term last, unlike raft.BootstrapCluster, so that it can be done again after a crash.
func (s *server) bootstrap() {
	voters := operator.Initial(s.Plan).Voters
	if voters.Has(s.Self) && s.numbers.Get("CurrentTerm") == 0 {
		var c raft.Configuration
		for _, name := range s.Plan.Names(voters) {
			c.Servers = append(c.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name)})
		}
		node.Check(s.StoreLog(&raft.Log{Index: 1, Term: 1, Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(c)}))
		node.Check(s.numbers.Put("CurrentTerm", 1))
	}
}

func (s *server) observe(o *raft.Observation) bool {
	state, ok := o.Data.(raft.RaftState)
	// The library promises that no other server is "considered for elections".
	voter := raft.Server{Suffrage: raft.Voter, ID: raft.ServerID(s.Addr().String()), Address: raft.ServerAddress(s.Addr().String())}
	if state == raft.Leader && !slices.Contains(s.raft.GetConfiguration().Configuration().Servers, voter) {
		panic("a server was elected that its own configuration gives no vote")
	}
	if ok && state != raft.Shutdown {
		s.Point([]string{"follower", "candidate", operator.Leader}[state], s.numbers.Get("CurrentTerm"))
	}
	return false
}

// operate ignores refusals, since the operator asks again.
func (s *server) operate(in node.Event) {
	request, _ := operator.Parse(s.Plan, string(in.Data))
	id := raft.ServerID(s.Plan.Name(request.Member))
	switch request.Verb {
	case operator.Add, operator.Promote:
		s.raft.AddVoter(id, raft.ServerAddress(id), 0, s.Hops("rpc_hops"))
	case operator.AddLearner:
		s.raft.AddNonvoter(id, raft.ServerAddress(id), 0, s.Hops("rpc_hops"))
	case operator.Demote:
		s.raft.DemoteVoter(id, 0, s.Hops("rpc_hops"))
	case operator.Remove:
		s.raft.RemoveServer(id, 0, s.Hops("rpc_hops"))
	case operator.Transfer:
		s.raft.LeadershipTransferToServer(id, raft.ServerAddress(id))
	case operator.Snapshot:
		if s.raft.Snapshot().Error() == nil {
			s.Do(func(out *node.Effects) { out.Evidence(in.Fault, "snapshots taken") })
		}
	}
}

func (s *server) Apply(l *raft.Log) any {
	s.machine.Apply(store.Entry{Index: l.Index, Term: l.Term, Batch: l.Data})
	return nil
}

func (s *server) StoreConfiguration(index uint64, c raft.Configuration) {
	s.machine.Apply(store.Entry{Index: index, Other: fmt.Append(nil, c)})
	s.report(index, c)
}

func (s *server) report(index uint64, c raft.Configuration) {
	reported := operator.Configuration{Index: index}
	for _, member := range c.Servers {
		reported = operator.WithMember(s.Plan, reported, string(member.ID), member.Suffrage == raft.Voter)
	}
	s.Do(func(out *node.Effects) { out.Configuration(reported) })
}

func (s *server) Dial(to raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	return s.DialTimeout(string(to), timeout)
}

func (s *server) Snapshot() (raft.FSMSnapshot, error) {
	return state(s.machine.Snapshot()), nil
}
func (s *server) Restore(r io.ReadCloser) error        { return s.machine.Restore(r) }
func (s *server) List() ([]*raft.SnapshotMeta, error)  { return s.snapshots.List(), nil }
func (s *server) Get(key []byte) ([]byte, error)       { return s.values.Get(string(key)), nil }
func (s *server) Set(key, value []byte) error          { return s.values.Put(string(key), value) }
func (s *server) GetUint64(key []byte) (uint64, error) { return s.numbers.Get(string(key)), nil }
func (s *server) SetUint64(key []byte, n uint64) error { return s.numbers.Put(string(key), n) }
func (s *server) IsMonotonic() bool                    { return s.Setting("monotonic_log").Bool() }
func (s *server) FirstIndex() (uint64, error)          { return s.logs.First(), nil }
func (s *server) LastIndex() (uint64, error)           { return s.logs.Last(), nil }
func (s *server) DeleteRange(from, to uint64) error    { return s.logs.DeleteRange(from, to) }
func (s *server) StoreLog(l *raft.Log) error           { return s.logs.Put(l.Index, l) }

func (s *server) StoreLogs(logs []*raft.Log) error {
	return s.logs.PutAll(logs, func(l *raft.Log) uint64 { return l.Index })
}

func (s *server) GetLog(index uint64, into *raft.Log) error {
	if s.logs.Get(index) == nil {
		return raft.ErrLogNotFound
	}
	*into = *s.logs.Get(index)
	return nil
}

// Create gives ids that sort as the library's file store sorts its snapshots.
func (s *server) Create(v raft.SnapshotVersion, index, term uint64, c raft.Configuration, at uint64, _ raft.Transport) (raft.SnapshotSink, error) {
	s.report(at, c)
	id := fmt.Sprintf("%09d-%09d", term, index)
	return s.snapshots.Create(id, &raft.SnapshotMeta{Version: v, ID: id, Index: index, Term: term, Configuration: c, ConfigurationIndex: at}), nil
}

func (s *server) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	meta, data, err := s.snapshots.Open(id)
	node.Check(err) // No snapshot is ever deleted.
	meta.Size = data.Size()
	return meta, io.NopCloser(data), nil
}

type state []byte

func (b state) Release() {}

func (b state) Persist(sink raft.SnapshotSink) error {
	_, err := sink.Write(b)
	return err
}

// rpc is what faults and reports see of a message.
type rpc struct {
	kind                                                         string
	Term, PrevLogEntry, LeaderCommitIndex, LastLogIndex, LastLog uint64
	Entries                                                      []struct{ Index, Term uint64 }
	Success, Granted                                             *bool
}

var msgpack codec.MsgpackHandle

// decode reads one write of the transport. Its first byte is a request's type, or a response's empty error.
func decode(b []byte) (m rpc, err error) {
	if len(b) == 0 {
		return m, io.EOF
	}
	err = codec.NewDecoderBytes(b[1:], &msgpack).Decode(&m)
	m.kind = []string{"AppendEntries", "RequestVote", "InstallSnapshot", "TimeoutNow", "RequestPreVote", "Response"}[min(b[0], 5)]
	if m.Granted != nil {
		m.kind = "Vote"
	}
	return m, err
}
