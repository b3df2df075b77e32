package kauriattack

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// dropVotes withholds its subtree's votes: all of them or, in half of its lives,
// all but its own. In half it also keeps others' blocks from its children. While
// it has had nothing to withhold, it sends empty collections.
func dropVotes(s byzantine.Setup) byzantine.Step {
	a := newAttacker(s)
	keepsOwn := a.oneIn(2)
	starves := a.oneIn(2)
	dropped := false
	drop := func(m message.Message) bool {
		_, isVotes := m.(message.Votes)
		if isVotes {
			dropped = true
			a.Tally("collections withheld", a.out)
		}
		return isVotes
	}
	return a.run(strategy{
		onReceive: func(_ plan.ID, m message.Message) bool { return drop(m) },
		onSend: func(_ plan.ID, m message.Message) bool {
			p, isProposal := m.(message.Proposal)
			if isProposal && starves && !a.leads(p.Block.View) {
				a.Tally("blocks withheld", a.out)
				return true
			}
			// A leaf has only its own to withhold.
			return (!keepsOwn || a.config.Shape(a.latest().View).Height(a.Self) == 0) && drop(m)
		},
		tick: func() {
			if !dropped {
				a.forge(a.upwardAndOne(), message.Votes{Block: a.latest().Ref})
			}
		},
	})
}

// repeatVotes passes each vote up several times: alone, as its child sent it,
// in the subtree's sum, and in that sum again.
func repeatVotes(s byzantine.Setup) byzantine.Step {
	a := newAttacker(s)
	repeat := func(_ plan.ID, m message.Message) bool {
		// A root that repeated votes to its children would trade them with another attacker for ever.
		votes, isVotes := m.(message.Votes)
		if isVotes && !a.leads(votes.Block.View) && a.actsNow() {
			for range 1 + a.Rand.IntN(a.config.Faults+1) {
				a.forge(a.upward(votes.Block.View), votes)
			}
		}
		return false
	}
	return a.run(strategy{
		onReceive: func(from plan.ID, m message.Message) bool {
			p, isProposal := m.(message.Proposal)
			if isProposal {
				m = a.signer.Vote(p.Block.Ref)
			}
			return repeat(from, m)
		},
		onSend: repeat,
		tick:   a.voteForLatest,
	})
}

// misplaceVotes passes up votes that verify, but come from the wrong part of the tree. The targets give
// each other every vote that they see, so these may reach a parent before their block does.
func misplaceVotes(s byzantine.Setup) byzantine.Step {
	a := newAttacker(s)
	allies := s.Plan.SetOf(s.Fault.Target).Intersect(a.others)
	var shared message.Ref
	shareOwnVote := func(_ plan.ID, m message.Message) bool {
		p, isProposal := m.(message.Proposal)
		if isProposal && p.Block.Ref != shared && a.actsNow() {
			shared = p.Block.Ref
			a.forge(allies, a.signer.Vote(shared))
		}
		return false
	}
	return a.run(strategy{
		onReceive: func(from plan.ID, m message.Message) bool {
			votes, isVotes := m.(message.Votes)
			switch {
			case !isVotes:
				shareOwnVote(from, m)
			case allies.Has(from):
				if a.oneIn(2) {
					a.add(&votes.Aggregate, a.signer.Vote(votes.Block).Aggregate)
				}
				// Allies would pass it round for ever.
				a.forge(a.upward(votes.Block.View).Without(allies), votes)
			case a.actsNow():
				a.forge(allies, votes)
			}
			return false
		},
		onSend: shareOwnVote,
		tick:   a.voteForLatest,
	})
}

// garbleVotes passes up collections that do not verify, some before any honest
// child could answer and some in place of the true one.
func garbleVotes(s byzantine.Setup) byzantine.Step {
	a := newAttacker(s)
	return a.run(strategy{
		onReceive: func(_ plan.ID, m message.Message) bool {
			p, isProposal := m.(message.Proposal)
			if isProposal && a.actsNow() {
				a.forge(a.upward(p.Block.View), a.garble(a.signer.Vote(p.Block.Ref)))
			}
			return false
		},
		onSend: func(to plan.ID, m message.Message) bool {
			votes, isVotes := m.(message.Votes)
			if !isVotes || !a.actsNow() {
				return false
			}
			a.forge(plan.SetOf(to), a.garble(votes))
			return true
		},
		tick: func() { a.forge(a.upwardAndOne(), a.garble(a.signer.Vote(a.latest().Ref))) },
	})
}

func (a *attacker) garble(votes message.Votes) message.Votes {
	switch a.Rand.IntN(5) {
	case 0:
		votes.Signature = a.signer.Vote(withWrongHash(votes.Block)).Signature
	case 1:
		votes.Signature, _ = a.Keys.Add(votes.Signature, a.signer.Vote(votes.Block).Signature) // No sum garbles as well.
	case 2:
		shape := a.shape(votes.Block.View)
		votes.Signers = votes.Signers.Union(shape.Children(a.Self))
		votes.Signature = a.signer.Propose(votes.Block)
	case 3:
		votes.Signers = plan.FirstN(a.config.Members)
	default:
		votes.Signature = a.corrupt(votes.Signature)
	}
	return votes
}

// corrupt returns a copy with a bit flipped, or cut short.
func (a *attacker) corrupt(data []byte) []byte {
	if len(data) == 0 {
		return []byte{1}
	}
	at := a.Rand.IntN(len(data))
	if a.oneIn(4) {
		return data[:at]
	}
	data = slices.Clone(data)
	data[at] ^= 1 << a.Rand.IntN(8)
	return data
}
