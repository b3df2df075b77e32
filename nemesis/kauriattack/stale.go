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
	return l.play(tactic{hear: l.hear, say: l.say, tick: l.tick})
}

type staleLeader struct {
	*attacker
	// opened is the last view that it has opened so.
	opened uint64
	// tallies sum the votes for its stale blocks, and sequels counts the blocks that it may yet build on them.
	tallies []message.QC
	sequels int
}

func (l *staleLeader) tick() {
	view, stale := l.latest().View, message.Certificates{HighQC: l.recent[0].Justify}
	l.forge(l.others, message.Timeout{View: view, Share: l.signer.TimeOut(view), Certificates: stale})
}

func (l *staleLeader) say(to plan.ID, m message.Message) bool {
	switch m := m.(type) {
	case message.NewView:
		m.HighQC = l.recent[0].Justify
		l.forge(plan.SetOf(to), m)
		return true
	case message.Proposal:
		switch draft := *m.Block; {
		case !l.leads(draft.View):
		case draft.View > l.opened:
			l.open(m)
		case l.strikes():
			draft.Justify = l.anyRecent().Justify
			l.forge(plan.SetOf(to), message.Proposal{Block: draft.Seal(l.signer.Propose), TC: m.TC})
		}
	}
	return false
}

func (l *staleLeader) open(first message.Proposal) {
	const enoughToCommit = 4
	l.opened, l.tallies, l.sequels = first.Block.View, nil, l.Rand.IntN(enoughToCommit+1)
	previous := first.Block.Justify.Block
	for _, old := range l.recent {
		if stale := old.Justify.Block; first.Block.Justify.Block.Above(stale.Rank) && stale != previous {
			l.buildOn(old.Justify, first.TC)
			previous = stale
		}
	}
}

func (l *staleLeader) buildOn(qc message.QC, tc message.TC) {
	draft := message.Block{Parent: qc.Block.Hash, Justify: qc}
	draft.Rank = message.Rank{View: l.opened, Height: min(qc.Block.Height+1, message.MaxNumber)}
	b := draft.Seal(l.signer.Propose)
	l.tallies = append(l.tallies, message.QC(l.signer.Vote(b.Ref)))
	l.forge(l.upward(l.opened), message.Proposal{Block: b, TC: tc})
}

func (l *staleLeader) hear(_ plan.ID, m message.Message) bool {
	votes, isVotes := m.(message.Votes)
	for i := 0; isVotes && i < len(l.tallies); i++ {
		if l.merge(&l.tallies[i], votes); l.tallies[i].Signers.Len() < l.config.Quorum {
			continue
		}
		qc := l.tallies[i]
		if l.tallies = nil; l.sequels > 0 {
			l.sequels--
			l.buildOn(qc, message.TC{})
		} else {
			l.forge(l.others, message.Update{Certificates: message.Certificates{HighQC: qc}})
		}
	}
	return false
}
