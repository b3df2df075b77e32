package library

import (
	"iter"

	"github.com/faultline/faultline/impl/node"
)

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
