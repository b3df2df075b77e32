// Package store is the replicated key-value store that every protocol drives.
// It takes clients' commands, offers them for ordering, keeps the decided log
// on disk, applies each command once and answers. Machine is the same store
// for a library that keeps the log itself.
package store

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
)

const logTable node.Table = 0

// Decided is the next entry of the log, as a protocol hands it over.
type Decided struct {
	// ID names the block or value, and Parent the one that it builds on.
	ID, Parent record.Hash
	// Batch holds the commands to apply.
	Batch command.Batch
	// Proof is what goes to disk: the protocol's own encoding, which must hold
	// the batch and whatever a lagging peer needs.
	Proof []byte
}

// Store is one replica's copy.
type Store struct {
	env      node.Env
	state    state
	height   uint64
	sessions []session
	// snapshotCountsFrom is the height from which entries count towards the next snapshot.
	snapshotCountsFrom uint64
}

// Open rebuilds the store by replaying the log on disk, so that state, replies
// and height cannot disagree after a crash. batchOf finds the batch in a Proof.
// With a snapshot the replay starts late, but it always takes in the last entry.
// Long plans and some swarm seeds have snapshots, so keep no state of your own by way of batchOf.
func Open(env node.Env, batchOf func(proof []byte) command.Batch) *Store {
	s := newStore(env)
	s.loadSnapshot()
	// Only each client's last reply is worth encoding.
	last := make([]command.Reply, len(s.sessions))
	for proof := s.Proof(s.height + 1); proof != nil; proof = s.Proof(s.height + 1) {
		s.execute(batchOf(proof), func(client plan.ID, reply command.Reply) { last[client-plan.FirstClient] = reply })
	}
	for i, reply := range last {
		if reply.Seq > 0 {
			s.sessions[i].reply = reply.Encode()
		}
	}
	return s
}

func newStore(env node.Env) *Store {
	return &Store{env: env, state: state{cells: map[int64]cell{}, workload: env.Apply}, sessions: make([]session, len(env.Plan.Clients))}
}

// Height is the number of entries applied.
func (s *Store) Height() uint64 { return s.height }

// Proof reads the entry at a height from disk. It returns nil for a height
// that no earlier step committed.
func (s *Store) Proof(height uint64) []byte { return s.env.Disk.Read(logTable.Key(height)) }

// Commit writes the entry at Height()+1, applies it, answers its clients and
// reports the decision. The replies follow the write, so they wait for its sync.
func (s *Store) Commit(entry Decided, out *node.Effects) {
	out.Write(logTable.Key(s.height+1), entry.Proof)
	s.saveSnapshotIfDue(out)
	s.execute(entry.Batch, func(client plan.ID, reply command.Reply) {
		encoded := reply.Encode()
		s.session(client).reply = encoded
		out.Send(client, encoded)
	})
	out.Decide(record.Entry{Height: s.height, ID: entry.ID, Parent: entry.Parent, State: s.state.hash, Batch: entry.Batch})
}

func (s *Store) execute(batch command.Batch, answer func(plan.ID, command.Reply)) {
	s.height++
	for c, err := range batch.All() {
		// Only a quorum of liars can get an unsigned command decided, and even then it is not run.
		if err != nil || !s.authentic(&c) {
			continue
		}
		client := s.session(c.Client)
		client.repeat = nil
		if c.Seq <= client.applied {
			continue
		}
		client.applied = c.Seq
		answer(c.Client, command.Reply{Seq: c.Seq, Result: s.state.apply(c.Op)})
	}
}

func (s *Store) session(client plan.ID) *session { return &s.sessions[client-plan.FirstClient] }

func (s *Store) String() string {
	return fmt.Sprintf("store: height %d, state %016x, pending %v", s.height, s.state.hash, s.Pending(nil))
}
