package kauriattack

import (
	"bytes"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
)

// round holds a brancher's offers until one of them is certified.
type round struct {
	offers []*offer
	age    time.Duration
	// certified says that an offer has its QC.
	certified bool
	// postponed is the branch whose valid block is offered only once a flawed one has had its time, or nil.
	postponed *branch
}

// offer is a block, after any uncertified ancestors that are proposed with it, and the votes for it.
type offer struct {
	on     *branch
	blocks []*message.Block
	votes  []message.Votes
}

func (o *offer) block() message.Ref { return o.blocks[len(o.blocks)-1].Ref }

func (b *brancher) beginRound() {
	b.round = round{}
	b.out.SetTimer(b.Timer(alarmTimer), b.config.BlockInterval)
}

// onAlarm keeps an honest leader's pace. When the votes are overdue, all replicas get the offers once more.
func (b *brancher) onAlarm() {
	b.age += b.config.BlockInterval
	overdue := 2 * time.Duration(b.config.Levels()) * b.Plan.Hop()
	switch {
	case b.certified:
		b.nextRound()
	case b.age < overdue:
		b.out.SetTimer(b.Timer(alarmTimer), b.config.BlockInterval)
	case b.postponed != nil:
		b.offer(b.postponed, 1, false)
	default:
		for _, o := range b.offers {
			b.send(o, b.others)
		}
	}
}

// offerOn offers a block on the branch, at times behind one with a flaw. Uncertified blocks in
// between can lift it above the heights that the replicas have voted for.
func (b *brancher) offerOn(on *branch) {
	switch b.Rand.IntN(8 * b.odds) {
	case 0:
		b.offer(on, 1, true)
	case 1:
		// The replicas need time to fetch the flawed parent.
		b.offer(on, 2, true)
		b.postponed = on
		return
	}
	length := 1
	height := on.tip().Block.Height
	if b.top > height && b.top-height < uint64(b.config.Stretch) && !b.oneIn(4) {
		length += int(b.top - height)
	} else if b.oneIn(8) {
		length += b.Rand.IntN(min(b.config.Stretch, message.MaxRange/8) + 1)
	}
	b.offer(on, length, false)
}

// offer proposes a line of blocks, of which the first may be flawed.
func (b *brancher) offer(on *branch, length int, flawed bool) {
	o := &offer{on: on}
	parent := on.tip().Block
	for i := range length {
		block := b.draft(b.view, parent, on.tip()).Seal(b.signer.Propose)
		if i == 0 && flawed {
			block = b.withFlaw(*block, on)
		}
		o.blocks = append(o.blocks, b.made.add(block))
		parent = block.Ref
	}
	if b.oneIn(3) {
		// The replicas must fetch the ancestors.
		o.blocks = keepLast(o.blocks, 1)
	}
	o.votes = []message.Votes{b.signer.Vote(parent)}
	b.offers = append(b.offers, o)
	b.send(o, on.audience)
}

func (b *brancher) send(o *offer, to plan.Set) {
	for _, block := range o.blocks {
		b.forge(to, message.Proposal{Block: block, TC: b.tc})
	}
}

// withFlaw changes one part of a signed block. Some of the changes are within the rules.
func (b *brancher) withFlaw(draft message.Block, on *branch) *message.Block {
	switch b.Rand.IntN(9) {
	case 0:
		draft.Justify = oneOf(b.attacker, b.current.qcs...)
	case 1:
		draft.Justify = oneOf(b.attacker, on.qcs...)
	case 2:
		draft.Justify = b.qcFor(draft.Justify.Block)
	case 3:
		draft.View = max(1, draft.View-1)
	case 4:
		draft.View = b.nextViewLed(draft.View + 1)
	case 5:
		draft.Height++
	case 6:
		draft.Payload = b.corrupt(draft.Payload)
	case 7:
		const mostCopies = 32
		draft.Payload = bytes.Repeat(draft.Payload, min(mostCopies, 1+b.config.BlockBytes/max(1, len(draft.Payload))))
	default:
		return draft.Seal(func(message.Ref) []byte { return b.corrupt(draft.Signature) })
	}
	return draft.Seal(b.signer.Propose)
}

func (b *brancher) onVotes(votes message.Votes) {
	at := slices.IndexFunc(b.offers, func(o *offer) bool { return o.block() == votes.Block })
	if at < 0 || b.certified || !b.signer.Verify(votes.Aggregate, message.Voted(votes.Block)) {
		return
	}
	o := b.offers[at]
	// Sums may overlap, so the largest go in first.
	o.votes = append(o.votes, votes)
	slices.SortStableFunc(o.votes, func(x, y message.Votes) int { return y.Signers.Len() - x.Signers.Len() })
	o.votes = o.votes[:min(len(o.votes), 2*b.config.Members)]
	sum := message.QC(o.votes[0])
	for _, part := range o.votes[1:] {
		b.merge(&sum, part)
	}
	if sum.Signers.Len() < b.signers {
		return
	}
	b.certified = true
	b.onCertified(o.on, sum)
	if b.age > 0 {
		b.nextRound()
	}
}
