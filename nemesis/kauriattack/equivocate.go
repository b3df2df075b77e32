package kauriattack

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Equivocate, as leader, grows a rival branch beside its true one and shows each
// child either or both. Under another leader it votes for every block that it
// sees, and signs a conflicting vote for each as well.
//
// A fault with groups is played by byzantine.TwoFaced instead.
func Equivocate(s byzantine.Setup) byzantine.Step {
	if len(s.Fault.Groups) > 0 {
		return byzantine.TwoFaced(s)
	}
	return (&equivocator{attacker: newAttacker(s)}).step
}

type equivocator struct {
	attacker
	// rival is the twin of the block truth, on a branch whose first block has the height forkedAt.
	truth    message.Ref
	rival    *message.Block
	forkedAt uint64
	// spare is a client's command, with which a rival can differ from an empty block.
	spare command.Batch
}

func (e *equivocator) step(in node.Event, out *node.Effects) {
	if in.Kind == node.Message && in.From.IsClient() {
		e.spare = in.Data
	}
	e.rewrite(in, out, func(to plan.ID, m message.Message) bool {
		p, isProposal := m.(message.Proposal)
		if !isProposal || !e.leads(p.Block.View) || !e.growRival(p.Block) {
			return false
		}
		lie := message.Proposal{Block: e.rival, TC: p.TC}.Encode()
		switch e.Rand.IntN(4) {
		case 0:
			e.Forge(to, lie, out)
			return true
		case 1:
			e.Forge(to, lie, out)
		case 2:
			out.Send(to, p.Encode())
			e.Forge(to, lie, out)
			return true
		}
		return false
	})
	if p, isProposal := heard(in).(message.Proposal); isProposal && !e.leads(p.Block.View) {
		e.voteBothWays(p.Block.Ref, out)
	}
}

// growRival gives the block a rival, if it can. The rival branch goes on for as
// long as the true blocks' QCs are for blocks that both branches share.
func (e *equivocator) growRival(b *message.Block) bool {
	if b.Ref == e.truth {
		return e.rival != nil
	}
	draft := *b
	switch {
	case e.rival != nil && b.Parent == e.truth.Hash && b.View == e.truth.View && b.Justify.Block.Height < e.forkedAt:
		draft.Parent = e.rival.Hash
	case len(b.Payload) > 0:
		draft.Payload, e.forkedAt = nil, b.Height
	default:
		draft.Payload, e.forkedAt = slices.Clone(e.spare), b.Height
	}
	e.truth, e.rival = b.Ref, draft.Seal(e.signer.Propose)
	if e.rival.Hash == b.Hash {
		e.rival = nil
	}
	return e.rival != nil
}

func (e *equivocator) voteBothWays(block message.Ref, out *node.Effects) {
	shape := e.config.Shape(block.View)
	out.Send(shape.Parent(e.Self), e.signer.Vote(block).Encode())
	e.Forge(shape.Leader, e.signer.Vote(elsewhere(block)).Encode(), out)
}
