package store

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/wire"
)

// Machine is the store as the state machine of a library that keeps the log itself,
// for a protocol with record.LibraryLog. It lives in memory: after a restart the
// library fills it again, from a snapshot or from the first entry. It answers only
// the clients that asked this node. Several goroutines may call it at once.
type Machine struct {
	mutex sync.Mutex
	store *Store
	// last is the newest entry applied, or the one at which the restored snapshot was taken.
	last record.Entry
	// reads holds, by client, the read that waits for an index.
	reads []indexedRead
}

// Entry is a committed entry of a library's log.
type Entry struct {
	// Index is its place in the log, from 1, and becomes its height.
	Index uint64
	// Term is the term or view that the log stores with it, if all nodes see the same.
	Term uint64
	// Batch holds the Raw bytes of any number of commands, end to end.
	Batch command.Batch
	// Other holds what else the nodes must agree on, such as a change of configuration.
	Other []byte
}

type indexedRead struct {
	// seq is 0 if no read waits.
	seq, index uint64
	op         plan.Op
}

// NewMachine returns an empty state machine.
func NewMachine(env node.Env) *Machine {
	return &Machine{store: newStore(env), reads: make([]indexedRead, len(env.Plan.Clients))}
}

// Request handles a message from a client, and answers a command that was applied before.
// It returns true for a command that awaits its answer, again on each retry, since a
// library may drop a proposal. Propose its Raw bytes, or for a read call ReadAt.
func (m *Machine) Request(in node.Event, out *node.Effects) (command.Command, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	c, ok := m.store.decodeRequest(in)
	if !ok {
		return command.Command{}, false
	}
	m.store.accept(c, in, out)
	client := m.store.session(c.Client)
	return c, c.Seq > client.applied && c.Seq == client.newest.Seq
}

// Pending returns the commands that were asked of this node and still await their answer, by client.
func (m *Machine) Pending() command.Batch {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.store.Pending(func(id command.ID) bool { return m.store.session(id.Client).readSeq == id.Seq })
}

// Valid is as Store.Valid.
func (m *Machine) Valid(batch command.Batch) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.store.Valid(batch)
}

// Height is the index of the newest entry in the state.
func (m *Machine) Height() uint64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.last.Height
}

// Apply runs the entry's commands, except those that ran before, answers their clients and
// reports the decision. Indexes that the library skips count as empty entries. An index
// that does not rise is reported as it is, for the chain checker to judge.
func (m *Machine) Apply(entry Entry, out *node.Effects) {
	const longestSkip = 1 << 16
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if entry.Index > m.last.Height+longestSkip {
		panic(fmt.Sprintf("the library applied index %d straight after index %d", entry.Index, m.last.Height))
	}
	for m.last.Height+1 < entry.Index {
		m.apply(Entry{Index: m.last.Height + 1}, out)
	}
	m.apply(entry, out)
	m.serveReads(out)
}

func (m *Machine) apply(entry Entry, out *node.Effects) {
	m.store.execute(entry.Batch, func(id plan.ID, reply command.Reply) {
		client := m.store.session(id)
		client.reply = reply.Encode()
		if client.newest.Seq == reply.Seq {
			out.Send(id, client.reply)
		}
	})
	m.store.height = entry.Index
	m.last = record.Entry{Height: entry.Index, ID: entry.id(m.last.ID), Parent: m.last.ID, State: m.store.state.hash, Batch: entry.Batch}
	out.Decide(m.last)
}

// id covers the parent, so the ID in a snapshot stands for the whole log behind it.
func (e Entry) id(parent record.Hash) record.Hash {
	b := append(make([]byte, 0, 256), parent[:]...)
	b = wire.AppendUint(b, e.Index)
	b = wire.AppendUint(b, e.Term)
	b = wire.AppendBytes(b, e.Batch)
	return sha256.Sum256(append(b, e.Other...))
}

// ReadAt answers a read that Request returned, past the log, as soon as Height has reached
// the index. It does nothing if the client has moved on, and panics if the command is no read.
func (m *Machine) ReadAt(id command.ID, index uint64, out *node.Effects) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	asked := m.store.session(id.Client).newest
	if asked.ID != id {
		return
	}
	if !asked.Op.IsRead() {
		panic(fmt.Sprintf("ReadAt was given %q, which must go through the log", asked.Op))
	}
	read := &m.reads[id.Client-plan.FirstClient]
	// A retry must not push back a read that already waits.
	if read.seq != id.Seq || index < read.index {
		*read = indexedRead{seq: id.Seq, index: index, op: asked.Op}
	}
	m.serveReads(out)
}

func (m *Machine) serveReads(out *node.Effects) {
	for i, read := range m.reads {
		if read.seq == 0 || read.index > m.last.Height {
			continue
		}
		m.reads[i] = indexedRead{}
		m.store.sessions[i].readSeq = read.seq
		out.Send(plan.FirstClient+plan.ID(i), command.Reply{Seq: read.seq, Result: m.store.state.apply(read.op)}.Encode())
	}
}

// Snapshot returns the state at Height, with each client's last reply.
func (m *Machine) Snapshot() []byte {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	b := slices.Concat(m.last.ID[:], m.last.Parent[:])
	return m.store.appendSnapshot(wire.AppendBytes(b, m.last.Batch))
}

// Restore replaces the state with any node's Snapshot, and reports that snapshot's entry
// with the hash of the state that it really holds, so that the checkers compare it with
// the other nodes' at that height. After an error the state is as it was.
func (m *Machine) Restore(snapshot []byte, out *node.Effects) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	r := wire.NewReader(snapshot)
	last := record.Entry{ID: r.Hash(), Parent: r.Hash(), Batch: r.Bytes()}
	restored := newStore(m.store.env)
	err := restored.readSnapshot(&r)
	if err != nil {
		return fmt.Errorf("these %d bytes are not a snapshot of the store: %w", len(snapshot), err)
	}
	for i := range restored.sessions {
		restored.sessions[i].request = m.store.sessions[i].request
	}
	last.Height = restored.height
	last.State = restored.state.hash
	m.store = restored
	m.last = last
	out.Point(record.RestoredPoint, last.Height)
	if last.Height > 0 {
		out.Decide(last)
	}
	m.serveReads(out)
	return nil
}

func (m *Machine) String() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.store.String()
}
