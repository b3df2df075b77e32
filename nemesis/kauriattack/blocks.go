package kauriattack

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/kauri/message"
)

// draft returns an unsigned block of the view on top of a parent.
func (a *attacker) draft(view uint64, parent message.Ref, justify message.QC) message.Block {
	b := message.Block{Parent: parent.Hash, Justify: justify, Payload: a.anyPayload()}
	b.Rank = message.Rank{View: view, Height: min(parent.Height+1, message.MaxNumber)}
	return b
}

func (a *attacker) latestRequest() []byte {
	if len(a.requests) == 0 {
		return nil
	}
	return a.requests[len(a.requests)-1]
}

// anyPayload orders the newest command and some older ones, which may have been ordered before.
// That also keeps two blocks with one parent apart.
func (a *attacker) anyPayload() (payload command.Batch) {
	if len(a.requests) == 0 {
		return nil
	}
	next := a.latestRequest()
	for range 1 + a.Rand.IntN(4) {
		if len(payload)+len(next) <= a.config.BlockBytes {
			payload = append(payload, next...)
		}
		next = oneOf(a, a.requests...)
	}
	return payload
}

// shuffledHonest lists the members that are not in on the attack.
func (a *attacker) shuffledHonest() []plan.ID {
	honest := a.others.Without(a.Plan.SetOf(a.Fault.Target)).IDs()
	a.Rand.Shuffle(len(honest), func(i, j int) { honest[i], honest[j] = honest[j], honest[i] })
	return honest
}

// nextViewLed returns the first view that the node leads, from that one up. The stars come to every member in turn.
func (a *attacker) nextViewLed(view uint64) uint64 {
	last := view + uint64(len(a.config.Leaders)+a.config.Members*a.config.Cycle())
	for view < last && !a.leads(view) {
		view++
	}
	return min(view, message.MaxNumber)
}

// ownBlocks holds the latest blocks that an attack has made, of which its inner node knows nothing.
type ownBlocks []*message.Block

func (o *ownBlocks) add(b *message.Block) *message.Block {
	*o = keepLast(append(*o, b), message.MaxRange)
	return b
}

// serve answers a fetch for one of the blocks, and reports whether it could.
func (o ownBlocks) serve(a *attacker, f message.Fetch, to plan.ID) bool {
	var blocks message.Blocks
	wanted := f.Hash
	for _, b := range slices.Backward(o) {
		if b.Hash == wanted && b.Height >= f.From {
			blocks = append(blocks, b)
			wanted = b.Parent
		}
	}
	if len(blocks) == 0 {
		return false
	}
	slices.Reverse(blocks)
	a.forge(plan.SetOf(to), blocks)
	return true
}
