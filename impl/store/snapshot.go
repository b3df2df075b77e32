package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/wire"
)

const snapshotTable node.Table = 1

// A large state is saved less often, so that snapshots cost each entry a bounded number of bytes.
const usualSnapshotEvery, snapshotBytesForAnEntry = 64, 256

// saveSnapshotIfDue must follow the write of the next entry. No crash then
// keeps a snapshot without an entry after it, so Open always shows the protocol the last.
func (s *Store) saveSnapshotIfDue(out *node.Effects) {
	workload := &s.env.Plan.Workload
	if !workload.Snapshots || s.height < s.snapshotCountsFrom+uint64(cmp.Or(workload.SnapshotEvery, usualSnapshotEvery)) {
		return
	}
	b := s.appendSnapshot(nil)
	out.Write(snapshotTable.Key(0), b)
	s.postponeSnapshot(b)
}

func (s *Store) appendSnapshot(b []byte) []byte {
	b = wire.AppendUint(b, s.height)
	for i := range s.sessions {
		b = wire.AppendBytes(wire.AppendUint(b, s.sessions[i].applied), s.sessions[i].reply)
	}
	b = wire.AppendUint(b, uint64(len(s.state.cells)))
	for _, key := range slices.Sorted(maps.Keys(s.state.cells)) {
		values := s.state.cells[key].values
		b = wire.AppendUint(wire.AppendInt(b, key), uint64(len(values)))
		for _, value := range values {
			b = wire.AppendInt(b, value)
		}
	}
	return b
}

func (s *Store) postponeSnapshot(snapshot []byte) {
	s.snapshotCountsFrom = s.height + uint64(len(snapshot)/snapshotBytesForAnEntry)
}

func (s *Store) loadSnapshot() {
	if !s.env.Plan.Workload.Snapshots {
		return
	}
	snapshot := s.env.Disk.Read(snapshotTable.Key(0))
	if snapshot == nil {
		return
	}
	r := wire.NewReader(snapshot)
	err := s.readSnapshot(&r)
	if err != nil {
		panic(fmt.Sprintf("the snapshot on disk is corrupt: %v", err))
	}
	s.postponeSnapshot(snapshot)
}

// readSnapshot fills an empty store with the rest of the reader's input.
func (s *Store) readSnapshot(r *wire.Reader) error {
	s.height = r.Uint()
	for i := range s.sessions {
		applied := r.Uint()
		reply := r.Bytes()
		if applied > 0 {
			s.sessions[i].applied, s.sessions[i].reply = applied, reply
		}
	}
	for range r.Count() {
		key := r.Int()
		var loaded cell
		for range r.Count() {
			loaded = loaded.with(key, r.Int())
		}
		s.state.put(key, loaded)
	}
	return r.Finish()
}
