package kauriattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// forgeQC spreads QCs and TCs that no quorum has signed: with true signatures but
// too few, or with a quorum's names but not its signatures. It also builds
// blocks on them, as leader and in its answers to fetches.
func forgeQC(s byzantine.Setup) byzantine.Step {
	f := &forger{attacker: newAttacker(s)}
	f.pad = f.padAtRandom
	return f.run(strategy{onReceive: f.onReceive, onSend: f.onSend, tick: f.spread})
}

type forger struct {
	*attacker
	// pad passes the node's own share off as a quorum's.
	pad func(share []byte) message.Aggregate
	// short sums true votes, and stops short of a quorum.
	short message.QC
}

func (f *forger) onReceive(_ plan.ID, m message.Message) bool {
	switch m := m.(type) {
	case message.Proposal:
		if f.actsNow() {
			f.spread()
		}
	case message.Votes:
		f.gather(m)
	}
	return false
}

func (f *forger) gather(votes message.Votes) {
	if votes.Block != f.short.Block {
		f.short = message.QC(f.signer.Vote(votes.Block))
	}
	if f.short.Signers.Len()+votes.Signers.Len() >= f.config.Quorum {
		return
	}
	f.merge(&f.short, votes)
	if f.short.Signers.Len() == f.config.Quorum-1 && f.actsNow() {
		f.forge(f.others, message.Update{Certificates: message.Certificates{HighQC: f.short}})
	}
}

// onSend sends, ahead of a true proposal or range of blocks, one whose last block claims a QC for its parent.
func (f *forger) onSend(to plan.ID, m message.Message) bool {
	switch m := m.(type) {
	case message.Proposal:
		if f.leads(m.Block.View) && len(f.recent) > 1 && f.actsNow() {
			draft := *m.Block
			draft.Justify = f.qcFor(f.recent[len(f.recent)-2].Ref)
			f.forge(plan.SetOf(to), message.Proposal{Block: draft.Seal(f.signer.Propose), TC: m.TC})
		}
	case message.Blocks:
		n := len(m)
		if n > 0 && n < message.MaxRange {
			tip := m[n-1].Ref
			draft := message.Block{Ref: tip, Parent: tip.Hash, Justify: f.qcFor(tip)}
			draft.Height++
			f.forge(plan.SetOf(to), append(m[:n:n], draft.Seal(f.signer.Propose)))
		}
	}
	return false
}

func (f *forger) spread() {
	block := f.latest().Ref
	var forged message.Certificates
	switch f.Rand.IntN(4) {
	case 0:
		forged.TC = message.TC{View: block.View, Aggregate: f.pad(f.signer.TimeOut(block.View))}
	case 1:
		forged.HighQC = f.qcFor(withWrongHash(block))
	default:
		forged.HighQC = f.qcFor(block)
	}
	f.announce(f.others, block.View, forged)
}

// announce sends certificates in any of the messages that carry them.
func (f *forger) announce(to plan.Set, view uint64, forged message.Certificates) {
	switch f.Rand.IntN(4) {
	case 0:
		f.forge(to, message.NewView{View: view, Certificates: forged})
	case 1:
		f.forge(to, message.Timeout{View: view, Share: f.signer.TimeOut(view), Certificates: forged})
	default:
		f.forge(to, message.Update{Certificates: forged})
	}
}

func (f *forger) qcFor(block message.Ref) message.QC {
	return message.QC{Block: block, Aggregate: f.pad(f.signer.Vote(block).Signature)}
}

func (f *forger) padAtRandom(share []byte) message.Aggregate {
	alone := plan.SetOf(f.Self)
	members := f.config.Members
	quorum := f.config.Quorum
	switch f.Rand.IntN(6) {
	case 0:
		return message.Aggregate{}
	case 1:
		return message.Aggregate{Signers: alone, Signature: share}
	case 2:
		return f.latest().Justify.Aggregate
	case 3:
		strangers := plan.FirstN(min(members+quorum-1, plan.MaxNodes)).Without(plan.FirstN(members))
		return message.Aggregate{Signers: alone.Union(strangers), Signature: share}
	case 4:
		sum := share
		for range quorum - 1 {
			sum, _ = f.Keys.Add(sum, share) // The node's own share is well formed.
		}
		return message.Aggregate{Signers: plan.FirstN(quorum), Signature: sum}
	}
	return message.Aggregate{Signers: plan.FirstN(members), Signature: share}
}
