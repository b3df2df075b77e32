package chain

import (
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/wire"
)

// promiseTable is the last of the store's tables, so an adapter's own cannot collide with it.
const promiseTable node.Table = 15

// Promise saves what the node must not contradict after a restart, such as its votes for the next
// block, in place of the last promise. Messages that are sent afterwards wait until it is durable.
func (h *Host) Promise(data []byte) {
	h.Out.Write(promiseTable.Key(0), append(wire.AppendUint(nil, h.Height()), data...))
}

// Promised returns the last promise of an earlier step, or nil if a block has been committed since.
func (h *Host) Promised() []byte {
	r := wire.NewReader(h.Disk.Read(promiseTable.Key(0)))
	if r.Uint() != h.Height() || r.Failed() {
		return nil
	}
	return r.Rest()
}
