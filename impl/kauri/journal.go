package kauri

import (
	"slices"

	"github.com/faultline/faultline/impl/node"
)

// journal keeps the blocks voted for and their ancestors on disk until the log
// passes them. Each takes a new slot, so that a crash in the middle of a change
// of branch cannot damage the old one.
type journal struct {
	// heights are those of the blocks in the slots from first up.
	first   uint64
	heights []uint64
}

func (j *journal) end() uint64 { return j.first + uint64(len(j.heights)) }

// keep writes b and its uncommitted ancestors, parents first.
func (j *journal) keep(b *block, out *node.Effects) {
	if b == nil || b.journalled {
		return
	}
	j.keep(b.parent, out)
	b.journalled = true
	out.Write(journalTable.Key(j.end()), b.Raw)
	j.heights = append(j.heights, b.Height)
}

// release frees the oldest slots up to a committed height. It must follow the log's writes.
func (j *journal) release(committed uint64, out *node.Effects) {
	freed := 0
	for ; freed < len(j.heights) && j.heights[freed] <= committed; freed++ {
		out.Delete(journalTable.Key(j.first))
		j.first++
	}
	j.heights = slices.Delete(j.heights, 0, freed)
}
