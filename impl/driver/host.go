package driver

import (
	"bytes"
	"iter"
	"log"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/impl/store"
)

// SavedPoint is reached at each call of Host.Save.
const SavedPoint = "saved"

const wal node.Table = 16

// Host is the application around one life of a library.
type Host struct {
	// Env is the node's own.
	node.Env
	// Out takes the effects of the current step.
	Out *node.Effects
	// Machine is the replicated state. Change it only through the Host.
	Machine *store.Machine
	// Members are the nodes of the configuration that was last applied or restored, and before any those of the initial one.
	Members plan.Set
	// Stalled is true during a stall-storage fault, when nothing may be saved.
	Stalled bool

	handlers Handlers
	workers  []worker
	// records is the length of the wal, and snapshotAt the index of the last snapshot.
	records, snapshotAt uint64
	leads               bool
	// recovered says that Saved has reached the end of the wal.
	recovered bool
	// appended holds each client's last command in this leader's log.
	appended map[plan.ID]uint64
}

// Number reads a setting that counts something.
func (h *Host) Number(key string) uint64 { return uint64(h.Setting(key).Int()) }

// Logger returns a logger that writes to the node's log.
func (h *Host) Logger() *log.Logger { return log.New(logWriter{h}, "", 0) }

type logWriter struct{ host *Host }

func (w logWriter) Write(line []byte) (int, error) {
	w.host.Out.Logf("%s", bytes.TrimSuffix(line, []byte("\n")))
	return len(line), nil
}

// Save appends a record that is not empty to the node's write-ahead log. Nothing that the node does afterwards leaves before the sync.
func (h *Host) Save(record []byte) {
	// Either mistake would lose records at the next restart, and the checkers would blame the library.
	switch {
	case len(record) == 0:
		panic("driver: Host.Save got an empty record, which the disk cannot hold")
	case !h.recovered:
		panic("driver: Host.Save was called before Start had read all of Host.Saved")
	}
	h.Out.Write(wal.Key(h.records), record)
	h.Out.Point(SavedPoint, h.records)
	h.records++
}

// Saved yields the records that earlier lives saved, in order. Start must read all of them before it saves more.
func (h *Host) Saved() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			record := h.Disk.Read(wal.Key(h.records))
			h.recovered = record == nil
			if h.recovered || !yield(record) {
				return
			}
			h.records++
		}
	}
}

// Role reports that the node's role or its leader has changed. The role is a point, such as operator.Leader.
func (h *Host) Role(name string, term uint64) {
	h.leads = name == operator.Leader
	clear(h.appended)
	h.Out.Point(name, term)
}

// Submit hands Handlers.Submit a command that another member forwarded.
func (h *Host) Submit(raw []byte) { h.submit(node.Must(command.Decode(raw))) }

func (h *Host) submit(c command.Command) bool { return h.Members.Has(h.Self) && h.handlers.Submit(c) }

// Propose calls propose with the command's bytes, unless the node has appended it since it became
// the leader, as retries could flood a small window. It returns false if propose fails.
func (h *Host) Propose(c command.Command, propose func(raw []byte) error) bool {
	if c.Seq <= h.appended[c.Client] {
		return true
	}
	err := propose(c.Raw)
	if err == nil && h.leads {
		h.appended[c.Client] = c.Seq
	}
	return err == nil
}

// ReadAt answers the read with these bytes as soon as the index is applied.
func (h *Host) ReadAt(raw []byte, index uint64) {
	h.Machine.ReadAt(node.Must(command.Decode(raw)).ID, index, h.Out)
}

// Apply applies a committed entry that holds commands, or nothing.
func (h *Host) Apply(index, term uint64, batch command.Batch) {
	h.Machine.Apply(store.Entry{Index: index, Term: term, Batch: batch}, h.Out)
	if index >= h.snapshotAt+h.handlers.SnapshotEntries {
		h.snapshot(h.handlers.TrailingEntries)
	}
}

// ApplyChange applies a committed entry that led to this configuration, whose Index it fills in.
func (h *Host) ApplyChange(index, term uint64, change []byte, c operator.Configuration) {
	h.configure(index, c)
	h.Machine.Apply(store.Entry{Index: index, Term: term, Other: change}, h.Out)
	h.snapshot(h.handlers.TrailingEntries)
}

// Restore replaces the state and the configuration with those of a snapshot. It fills in the configuration's Index.
func (h *Host) Restore(index uint64, state []byte, c operator.Configuration) {
	node.Check(h.Machine.Restore(state, h.Out))
	h.snapshotAt = index
	h.configure(index, c)
}

func (h *Host) configure(index uint64, c operator.Configuration) {
	c.Index = index
	h.Out.Configuration(c)
	h.Members = c.Members()
}

func (h *Host) snapshot(trailing uint64) {
	h.snapshotAt = h.Machine.Height()
	h.handlers.Snapshot(h.Machine.Snapshot(), h.snapshotAt, h.snapshotAt-min(trailing, h.snapshotAt))
}

func (h *Host) partOfATick() time.Duration {
	return time.Duration(h.Rand.Int64N(int64(h.handlers.TickInterval)))
}
