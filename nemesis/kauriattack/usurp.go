package kauriattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// usurp proposes in views that others lead: as each view opens, which is before its leader
// can, and on top of the leader's blocks. In its own views it proposes nothing.
func usurp(s byzantine.Setup) byzantine.Step {
	u := &usurper{attacker: newAttacker(s)}
	u.divides = !u.oneIn(3)
	return u.run(strategy{onReceive: u.onReceive, onSend: u.onSend, tick: u.followLatest})
}

type usurper struct {
	*attacker
	// divides gives each replica a block of its own.
	divides bool
}

func (u *usurper) onReceive(_ plan.ID, m message.Message) bool {
	_, isProposal := m.(message.Proposal)
	if isProposal && u.actsNow() {
		u.followLatest()
	}
	return false
}

func (u *usurper) onSend(_ plan.ID, m message.Message) bool {
	switch m := m.(type) {
	case message.NewView:
		u.propose(m.View, m.HighQC.Block, m.Certificates)
	case message.Proposal:
		if u.leads(m.Block.View) {
			u.Tally("blocks withheld", u.out)
			return true
		}
	}
	return false
}

// followLatest proposes a rival or a child of the latest block, in the first view from that block's that another leads.
func (u *usurper) followLatest() {
	b := u.latest()
	view := b.View
	for u.leads(view) && u.others.Len() > 0 {
		view++
	}
	parent := message.Ref{Rank: message.Rank{Height: max(b.Height, 1) - 1}, Hash: b.Parent}
	u.propose(view, oneOf(u.attacker, parent, b.Ref), message.Certificates{HighQC: b.Justify})
}

func (u *usurper) propose(view uint64, parent message.Ref, c message.Certificates) {
	var b *message.Block
	for id := range u.others.All() {
		if b == nil || u.divides {
			b = u.draft(view, parent, c.HighQC).Seal(u.sign)
		}
		u.forge(plan.SetOf(id), message.Proposal{Block: b, TC: c.TC})
	}
}

// sign gives the node's own signature, the one on another block, or none.
func (u *usurper) sign(block message.Ref) []byte {
	switch u.Rand.IntN(4) {
	case 0:
		return u.latest().Signature
	case 1:
		return nil
	}
	return u.signer.Propose(block)
}
