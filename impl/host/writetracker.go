package host

import (
	"bytes"
	"fmt"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/process"
)

// WriteTracker follows a node's journal to work out what a power cut would leave of
// its store. SIGKILL alone leaves the wrong thing: it loses every write still in
// the process and none that reached the page cache. The zero value is an empty store.
type WriteTracker struct {
	synced   process.MemoryDisk
	unsynced []process.Write
}

// Track takes the journal's next event, and fails on one that no host writes.
func (t *WriteTracker) Track(e *record.Event) error {
	switch e.Kind {
	case record.Write:
		// A copy, since the Data may be a small part of a block that could otherwise be freed.
		t.unsynced = append(t.unsynced, process.Write{Key: node.Key(e.Num), Value: bytes.Clone(e.Data)})
	case record.Synced:
		if e.Num > uint64(len(t.unsynced)) {
			return fmt.Errorf("%d writes are synced, of %d", e.Num, len(t.unsynced))
		}
		t.keep(int(e.Num))
	}
	return nil
}

// Share drops the tracker's own copy of a value for the event's, if that is a Write of the same.
func (t *WriteTracker) Share(e *record.Event) {
	key := node.Key(e.Num)
	if e.Kind == record.Write && len(e.Data) > 0 && bytes.Equal(t.synced[key], e.Data) {
		t.synced[key] = e.Data
	}
}

func (t *WriteTracker) keep(writes int) {
	if t.synced == nil {
		t.synced = process.MemoryDisk{}
	}
	t.synced.Store(t.unsynced[:writes])
	t.unsynced = t.unsynced[writes:]
}

// Crash keeps so many percent of the unsynced writes. It returns how many are
// lost, and the writes that bring the store to that state however far its last sync got.
func (t *WriteTracker) Crash(percent uint64) (repairs []process.Write, lost int) {
	pending := t.unsynced
	t.keep(len(process.Survivors(pending, percent)))
	for _, w := range pending {
		repairs = append(repairs, process.Write{Key: w.Key, Value: t.synced.Read(w.Key)})
	}
	lost = len(t.unsynced)
	t.unsynced = nil
	return repairs, lost
}
