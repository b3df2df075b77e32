package message

import (
	"fmt"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/wire"
)

// MaxRange is the most blocks that one Blocks message holds.
const MaxRange = 64

// Fetch asks for the block with that Height and Hash, and for its ancestors from the height From up.
type Fetch struct {
	From, Height uint64
	Hash         record.Hash
}

// Encode implements Message.
func (f Fetch) Encode() []byte {
	return append(wire.AppendUint(wire.AppendUint(begin(FetchKind, 48), f.From), f.Height), f.Hash[:]...)
}

func (f Fetch) String() string { return fmt.Sprintf("fetch h%d:%v from h%d", f.Height, f.Hash, f.From) }

// Blocks answers a Fetch with the lowest part of what it asked for, parents first.
type Blocks []*Block

// Encode implements Message.
func (blocks Blocks) Encode() []byte {
	size := 2
	for _, b := range blocks {
		size += len(b.Raw)
	}
	data := wire.AppendUint(begin(BlocksKind, size), uint64(len(blocks)))
	for _, b := range blocks {
		data = append(data, b.Raw...)
	}
	return data
}

func readBlocks(r *wire.Reader) Blocks {
	blocks := make(Blocks, r.UintUpTo(MaxRange))
	for i := range blocks {
		blocks[i] = readBlock(r)
	}
	return blocks
}

func (blocks Blocks) String() string {
	switch len(blocks) {
	case 0:
		return "blocks none"
	case 1:
		return fmt.Sprintf("blocks %v", blocks[0].Ref)
	}
	return fmt.Sprintf("blocks %v to %v", blocks[0].Ref, blocks[len(blocks)-1].Ref)
}
