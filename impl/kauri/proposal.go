package kauri

import (
	"bytes"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
)

// parkedProposal has passed every check that needs no ancestor.
type parkedProposal struct {
	*message.Block
	from plan.ID
}

// onProposal is the way down the tree. It forwards before it verifies the QC or
// writes anything, so that the children need not wait for either.
func (r *replica) onProposal(p message.Proposal, in node.Event) {
	b := p.Block
	if b.View < r.view || b.Height <= r.chain.committed().Height || len(b.Payload) > r.config.BlockBytes {
		return
	}
	shape := r.shape
	children := r.children
	if b.View != r.view {
		shape = r.config.Shape(b.View)
		children = shape.Children(r.env.Self)
	}
	// A parent repeats a block after a restart, or sends one that a fetch has outrun.
	known := r.chain.held(b.Ref)
	if known != nil && (in.From != shape.Parent(r.env.Self) || !bytes.Equal(known.Raw, b.Raw)) {
		return
	}
	if known == nil && !r.verifier.signedByLeader(b) {
		return
	}
	r.out.Multicast(children, in.Data)
	if known == nil && !r.validContent(b) {
		return
	}
	r.learn(&message.Certificates{HighQC: b.Justify, TC: p.TC}, in.From)
	if b.View == r.view {
		r.openCollector(b.Ref)
		r.park(parkedProposal{Block: b, from: in.From})
	}
}

// validContent checks the payload and the justify QC.
func (r *replica) validContent(b *message.Block) bool {
	return len(b.Payload) <= r.config.BlockBytes && r.store.Valid(b.Payload) && r.verifier.validQC(b.Justify)
}

// park queues a proposal for adoptParked. The lowest makes room, since a fetch can bring it back.
func (r *replica) park(p parkedProposal) {
	if slices.ContainsFunc(r.parked, func(other parkedProposal) bool { return other.Hash == p.Hash }) {
		return
	}
	at := len(r.parked)
	for at > 0 && r.parked[at-1].Height > p.Height {
		at--
	}
	r.parked = slices.Insert(r.parked, at, p)
	if len(r.parked) > r.config.Window {
		r.parked = slices.Delete(r.parked, 0, 1)
	}
}

// adoptParked applies the voting rule and the commit rule to each proposal whose
// ancestors are all here.
func (r *replica) adoptParked() {
	for i := 0; i < len(r.parked) && !r.halted; {
		p := r.parked[i]
		b, orphan := r.link(p.Block)
		if orphan {
			i++
			continue
		}
		r.parked = slices.Delete(r.parked, i, i+1)
		if b != nil {
			r.voteIfAllowed(b)
			r.applyQC(b.Justify)
		}
	}
}

// link puts a block whose signatures hold into the tree. It returns nil for one
// that the log has passed, that is ill formed, or that is an orphan so far.
func (r *replica) link(unlinked *message.Block) (b *block, orphan bool) {
	if unlinked.Height <= r.chain.committed().Height {
		return nil, false
	}
	b = r.chain.held(unlinked.Ref)
	if b != nil {
		return b, false
	}
	b = r.chain.place(unlinked)
	if b == nil {
		return nil, true
	}
	if !r.chain.fits(b) {
		return nil, false
	}
	r.chain.add(b)
	return b, false
}
