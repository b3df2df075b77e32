package library

import (
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
)

// syncPoints are reached as a sync begins. Syncs in a row have a point each, so that a crash
// falls inside a rare sequence of store calls as often as it falls on the commonest call.
var syncPoints = [...]string{"sync", "second-sync", "third-sync", "later-sync"}

// Points lists the points that every library reaches without naming them.
func Points() []string { return slices.Clone(syncPoints[:]) }

// Get returns the key's value, synced or not, or nil. It must not be changed.
func (h *Host) Get(key node.Key) []byte { return h.disk.Read(key) }

// List yields the table's values under the indexes 0, 1, 2 and so on, up to the first that is absent.
func (h *Host) List(table node.Table) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for index := uint64(0); ; index++ {
			value := h.Get(table.Key(index))
			if value == nil || !yield(value) {
				return
			}
		}
	}
}

// Put stores a value that never changes afterwards, or deletes the key if that is empty.
// Until a Sync, a crash keeps some prefix of the writes, each of them whole. Unlike
// node.Effects.Write, it holds back no message: waiting for the disk is the library's job.
func (h *Host) Put(key node.Key, value []byte) {
	h.Do(func(out *node.Effects) { out.WriteAsync(key, value) })
	runtime.Gosched()
}

// Sync blocks until all of the node's earlier writes are durable. Its other goroutines go on meanwhile.
func (h *Host) Sync() {
	done := make(chan struct{})
	h.Do(func(out *node.Effects) {
		h.lastSync++
		h.syncs[h.lastSync] = pendingSync{done: done, inARow: h.syncsInARow + 1}
		out.Point(syncPoints[min(h.syncsInARow, len(syncPoints)-1)], 0)
		out.SetTimerAfterSync(h.lastSync)
		if h.closed {
			h.releaseSyncs()
		}
	})
	<-done
}

type pendingSync struct {
	done   chan struct{}
	inARow int
}

func (h *Host) finishSync(timer node.Timer) {
	h.Do(func(*node.Effects) {
		pending, found := h.syncs[timer]
		if found {
			delete(h.syncs, timer)
			h.syncsInARow = pending.inARow
			close(pending.done)
		}
	})
}

func (h *Host) releaseSyncs() {
	for _, pending := range h.syncs {
		close(pending.done)
	}
	clear(h.syncs)
}

// cachedDisk shows the writes of the current step, and keeps repeated reads out of the trace.
type cachedDisk struct {
	mutex  sync.Mutex
	under  node.Disk
	values map[node.Key][]byte
}

func (d *cachedDisk) Read(key node.Key) []byte {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	value, known := d.values[key]
	if !known {
		value = d.under.Read(key)
		d.values[key] = value
	}
	if len(value) == 0 {
		return nil
	}
	return value
}

func (d *cachedDisk) note(effects []record.Event) {
	for i := range effects {
		e := &effects[i]
		if e.Kind == record.Write {
			d.mutex.Lock()
			d.values[node.Key(e.Num)] = e.Data
			d.mutex.Unlock()
		}
	}
}
