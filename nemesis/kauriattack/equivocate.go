package kauriattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// equivocate grows, as leader, a rival branch beside its true one and shows each
// child either or both. Under another leader it votes for every block that it
// sees, and signs a conflicting vote for each as well.
//
// A fault with groups is carried out by byzantine.TwoFaced instead, unless the node has
// a rogue key: its honest copies would then sign nothing.
func equivocate(s byzantine.Setup) byzantine.Step {
	if len(s.Fault.Groups) > 0 && !rogues(s.Plan).Has(s.Self) {
		return byzantine.TwoFaced(s)
	}
	e := &equivocator{attacker: newAttacker(s)}
	return e.run(strategy{onReceive: e.onReceive, onSend: e.onSend, tick: e.tick})
}

type equivocator struct {
	*attacker
	// rival, if it has a block, conflicts with truth, on a branch that starts at the height forkedAt.
	truth, rival message.Proposal
	forkedAt     uint64
}

func (e *equivocator) onReceive(_ plan.ID, m message.Message) bool {
	p, isProposal := m.(message.Proposal)
	if isProposal && !e.leads(p.Block.View) {
		e.voteBothWays(p.Block.Ref)
	}
	return false
}

func (e *equivocator) onSend(to plan.ID, m message.Message) bool {
	p, isProposal := m.(message.Proposal)
	if !isProposal || !e.leads(p.Block.View) || !e.extendRival(p) {
		return false
	}
	child := plan.SetOf(to)
	switch e.Rand.IntN(4) {
	case 0:
		e.forge(child, e.rival)
		return true
	case 1:
		e.forge(child, e.rival)
	case 2:
		e.out.Send(to, p.Encode())
		e.forge(child, e.rival)
		return true
	}
	return false
}

// tick offers both blocks again, in case a restart has made a replica forget its vote.
func (e *equivocator) tick() {
	if e.rival.Block == nil || e.rival.Block.View < e.latest().View {
		e.voteBothWays(e.latest().Ref)
		return
	}
	first := e.truth
	second := e.rival
	if e.oneIn(2) {
		first, second = second, first
	}
	e.forge(e.upward(first.Block.View), first)
	e.forge(e.upward(first.Block.View), second)
}

// extendRival gives the block a rival, if it can. The rival branch goes on for as
// long as the true blocks' QCs are for blocks that both branches share.
func (e *equivocator) extendRival(p message.Proposal) bool {
	b := p.Block
	before := e.truth.Block
	draft := *p.Block
	if before != nil && b.Ref == before.Ref {
		return e.rival.Block != nil
	}
	switch {
	case e.rival.Block != nil && b.Parent == before.Hash && b.View == before.View && b.Justify.Block.Height < e.forkedAt:
		draft.Parent = e.rival.Block.Hash
	case !e.actsNow():
	case len(b.Payload) > 0:
		draft.Payload = nil
		e.forkedAt = b.Height
	default:
		draft.Payload = e.latestRequest()
		e.forkedAt = b.Height
	}
	e.truth = p
	e.rival = message.Proposal{Block: draft.Seal(e.signer.Propose), TC: p.TC}
	if e.rival.Block.Hash == b.Hash {
		e.rival.Block = nil
	}
	return e.rival.Block != nil
}

func (e *equivocator) voteBothWays(block message.Ref) {
	e.out.Multicast(e.upward(block.View), e.signer.Vote(block).Encode())
	witnesses := e.upwardAndOne()
	leader := e.shape(block.View).Leader
	if leader != e.Self {
		witnesses.Add(leader)
	}
	e.forge(witnesses, e.signer.Vote(withWrongHash(block)))
}
