package process

import (
	"slices"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
)

// Write is one change to a disk. An empty Value deletes the key.
type Write struct {
	Key   node.Key
	Value []byte
}

// disk lays the unsynced writes over the durable ones, and holds back the
// output that follows them.
type disk struct {
	synced   node.Disk
	unsynced []Write
	// durable counts the writes synced since the boot.
	durable int
	// barrier is the value of durable for which output waits. Asynchronous writes do not raise it.
	barrier int
	held    []heldOutput
}

type heldOutput struct {
	event record.Event
	// needs is the value of durable that lets it go.
	needs int
}

// written counts the writes since the boot.
func (d *disk) written() int { return d.durable + len(d.unsynced) }

// hold keeps the event back until so many writes are durable, and returns false if they already are.
func (d *disk) hold(e *record.Event, needs int) bool {
	if needs > d.durable {
		d.held = append(d.held, heldOutput{event: *e, needs: needs})
	}
	return needs > d.durable
}

func (d *disk) release(writes int, emit func(*record.Event)) {
	d.durable += writes
	d.unsynced = slices.Delete(d.unsynced, 0, writes)
	still := d.held[:0]
	for i := range d.held {
		if d.held[i].needs <= d.durable {
			emit(&d.held[i].event)
		} else {
			still = append(still, d.held[i])
		}
	}
	clear(d.held[len(still):])
	d.held = still
}

// Unsynced returns the writes that are not yet durable, oldest first, valid until
// the next step. The runtime stores a prefix and then feeds a Synced event.
func (p *Process) Unsynced() []Write { return p.disk.unsynced }

// Survivors returns the unsynced writes that outlive a crash which keeps so many percent.
func Survivors(unsynced []Write, percent uint64) []Write {
	return unsynced[:uint64(len(unsynced))*min(percent, 100)/100]
}

// recordedDisk is the node's view. It records each read of the durable disk,
// which is an input that a replay cannot work out for itself.
type recordedDisk Process

func (r *recordedDisk) Read(key node.Key) []byte {
	for _, w := range slices.Backward(r.disk.unsynced) {
		if w.Key == key {
			return nilIfEmpty(w.Value)
		}
	}
	value := r.disk.synced.Read(key)
	(*Process)(r).emit(&record.Event{Kind: record.Read, Num: uint64(key), Data: value})
	return nilIfEmpty(value)
}

func nilIfEmpty(b []byte) []byte {
	if len(b) == 0 {
		return nil
	}
	return b
}

// MemoryDisk is a disk in memory.
type MemoryDisk map[node.Key][]byte

// Read implements node.Disk.
func (m MemoryDisk) Read(key node.Key) []byte { return m[key] }

// Size returns the bytes of all values.
func (m MemoryDisk) Size() (size int64) {
	for _, value := range m {
		size += int64(len(value))
	}
	return size
}

// Store applies the writes in order.
func (m MemoryDisk) Store(writes []Write) {
	for _, w := range writes {
		if len(w.Value) == 0 {
			delete(m, w.Key)
		} else {
			m[w.Key] = w.Value
		}
	}
}
