package kauriattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// StaleQC opens each view that it leads with a block on every old QC that it
// remembers, oldest first, and later gives some blocks an older QC than it holds.
// Under another leader it calls for a view change, and hides its highest QC.
func StaleQC(s byzantine.Setup) byzantine.Step {
	a := newAttacker(s)
	return a.play(tactic{
		say: func(to plan.ID, m message.Message) bool {
			switch m := m.(type) {
			case message.Proposal:
				if a.leads(m.Block.View) {
					a.proposeStale(to, m)
				}
			case message.NewView:
				m.HighQC = a.recent[0].Justify
				a.forge(plan.SetOf(to), m)
				return true
			}
			return false
		},
		tick: func() {
			view, stale := a.latest().View, message.Certificates{HighQC: a.recent[0].Justify}
			a.forge(a.others, message.Timeout{View: view, Share: a.signer.TimeOut(view), Certificates: stale})
		},
	})
}

func (a *attacker) proposeStale(to plan.ID, p message.Proposal) {
	offer := func(draft message.Block) {
		a.forge(plan.SetOf(to), message.Proposal{Block: draft.Seal(a.signer.Propose), TC: p.TC})
	}
	draft := *p.Block
	if p.Block.Parent != p.Block.Justify.Block.Hash || p.Block.Justify.Block.View == p.Block.View {
		if draft.Justify = a.anyRecent().Justify; a.strikes() && !draft.Justify.Equal(p.Block.Justify) {
			offer(draft)
		}
		return
	}
	for _, old := range a.recent {
		if stale := old.Justify.Block; p.Block.Justify.Block.Above(stale.Rank) && stale != draft.Justify.Block {
			draft.Height, draft.Parent, draft.Justify = stale.Height+1, stale.Hash, old.Justify
			offer(draft)
		}
	}
}

// Censor ignores the commands of the first client that it hears from, or in half
// of its lives those of all. As leader it thus keeps a view that serves them nothing.
func Censor(s byzantine.Setup) byzantine.Step {
	everyone := s.Rand.IntN(2) == 0
	var victim plan.ID
	return func(in node.Event, out *node.Effects) {
		if in.Kind == node.Message && in.From.IsClient() && (everyone || !victim.IsClient() || in.From == victim) {
			victim = in.From
			s.Tally("commands ignored", out)
			return
		}
		s.Pass(in, out)
	}
}
