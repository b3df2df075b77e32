package kauriattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// staleQC opens each view that it leads with a block on every old QC that it
// remembers, oldest first, and builds on any of them that a quorum votes for. Later
// in a view it gives some blocks an older QC than it holds. Under another leader
// it calls for a view change, and hides its highest QC.
func staleQC(s byzantine.Setup) byzantine.Step {
	l := &staleLeader{attacker: newAttacker(s)}
	return l.run(strategy{onReceive: l.onReceive, onSend: l.onSend, tick: l.tick})
}

type staleLeader struct {
	*attacker
	// opened is the last view that it has opened so.
	opened uint64
	// voteSums sum the votes for its stale blocks, and followUps counts the blocks that it may yet build on them.
	voteSums  []message.QC
	followUps int
}

func (l *staleLeader) tick() {
	view := l.latest().View
	stale := message.Certificates{HighQC: l.recent[0].Justify}
	l.forge(l.others, message.Timeout{View: view, Share: l.signer.TimeOut(view), Certificates: stale})
}

func (l *staleLeader) onSend(to plan.ID, m message.Message) bool {
	switch m := m.(type) {
	case message.NewView:
		m.HighQC = l.recent[0].Justify
		l.forge(plan.SetOf(to), m)
		return true
	case message.Proposal:
		draft := *m.Block
		switch {
		case !l.leads(draft.View):
		case draft.View > l.opened:
			l.open(m)
		case l.actsNow():
			draft.Justify = l.anyRecent().Justify
			l.forge(plan.SetOf(to), message.Proposal{Block: draft.Seal(l.signer.Propose), TC: m.TC})
		}
	}
	return false
}

func (l *staleLeader) open(first message.Proposal) {
	const enoughToCommit = 4
	l.opened = first.Block.View
	l.voteSums = nil
	l.followUps = l.Rand.IntN(enoughToCommit + 1)
	previous := first.Block.Justify.Block
	for _, old := range l.recent {
		stale := old.Justify.Block
		if first.Block.Justify.Block.Above(stale.Rank) && stale != previous {
			l.buildOn(old.Justify, first.TC)
			previous = stale
		}
	}
}

func (l *staleLeader) buildOn(qc message.QC, tc message.TC) {
	draft := message.Block{Parent: qc.Block.Hash, Justify: qc}
	draft.Rank = message.Rank{View: l.opened, Height: min(qc.Block.Height+1, message.MaxNumber)}
	b := draft.Seal(l.signer.Propose)
	l.voteSums = append(l.voteSums, message.QC(l.signer.Vote(b.Ref)))
	l.forge(l.upward(l.opened), message.Proposal{Block: b, TC: tc})
}

func (l *staleLeader) onReceive(_ plan.ID, m message.Message) bool {
	votes, isVotes := m.(message.Votes)
	for i := 0; isVotes && i < len(l.voteSums); i++ {
		l.merge(&l.voteSums[i], votes)
		if l.voteSums[i].Signers.Len() < l.config.Quorum {
			continue
		}
		qc := l.voteSums[i]
		l.voteSums = nil
		if l.followUps > 0 {
			l.followUps--
			l.buildOn(qc, message.TC{})
		} else {
			l.forge(l.others, message.Update{Certificates: message.Certificates{HighQC: qc}})
		}
	}
	return false
}
