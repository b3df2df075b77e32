package chain

import (
	"bytes"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

// The host's own messages begin with these, which are too long for a library's to do so by chance.
const (
	requestPrefix = "\xffchain/GetBlock:"
	blockPrefix   = "\xffchain/Block:"
)

// CatchUpType returns "GetBlock" or "Block" for a message by which hosts catch up, and "" for any other bytes.
func CatchUpType(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte(requestPrefix)):
		return "GetBlock"
	case bytes.HasPrefix(data, []byte(blockPrefix)):
		return "Block"
	}
	return ""
}

// CatchUp makes the node ask a random member for the next block once in each period. It commits
// a block that has the votes of a quorum, and at once asks the same member for the one after.
func (h *Host) CatchUp(period time.Duration) {
	timer := h.NewTimer(func() { h.catchUp(plan.ID(h.Rand.IntN(h.Plan.Members()))) })
	h.catchUp = func(peer plan.ID) {
		if peer != h.Self {
			h.Out.Send(peer, wire.AppendUint([]byte(requestPrefix), h.Height()+1))
		}
		timer.Set(period)
	}
	timer.Set(period)
}

func (h *Host) receiveCatchUp(from plan.ID, data []byte) {
	request, isRequest := bytes.CutPrefix(data, []byte(requestPrefix))
	if isRequest {
		r := wire.NewReader(request)
		height := r.UintUpTo(h.Height())
		if r.Finish() == nil && height > 0 {
			h.Out.Send(from, append([]byte(blockPrefix), h.store.Proof(height)...))
		}
		return
	}
	fetched, err := certificates.Decode(data[len(blockPrefix):])
	if err == nil && h.catchUp != nil && fetched.Block.Parent == h.last.ID() && h.final(fetched) {
		h.Commit(fetched.Block, fetched.Votes)
		h.catchUp(from)
	}
}

func (h *Host) final(c certified) bool {
	ballot := h.NewBallot(c.Block.Batch, c.Block.Time, c.Block.Other)
	valid := 0
	for voter, vote := range c.Votes {
		if ballot.Check(voter, vote) == nil {
			valid++
		}
	}
	return valid >= h.Plan.Quorum.Threshold
}
