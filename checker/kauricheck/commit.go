package kauricheck

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// receive notes the QCs that a message gives the replica, or lets a leader make.
func (r *replica) receive(got *messageFacts) {
	for _, qc := range got.qcs {
		r.holdCertified(r.named(qc.Block))
	}
	votes := (*message.QC)(&got.Votes)
	switch {
	case got.Kind != message.VotesKind || votes.Block.View == 0 || r.leader(votes.Block.View) != r.id:
	case r.validVotes(*votes):
		r.gather(*votes)
	default:
		r.unverified = append(r.unverified, *votes)
	}
}

func (r *replica) gather(votes message.QC) {
	b := r.named(votes.Block)
	if b.content != nil && b.content.Ref != votes.Block {
		return
	}
	b.gathered = b.gathered.Union(votes.Signers)
	b.gathered.Add(r.id)
	if b.gathered.Len() >= r.quorum {
		b.certified = true
		r.holdCertified(b)
	}
}

// recoverVotes gathers the votes in bad collections whose errors cancel out. A leader
// verifies the sum first, and rightly takes it.
func (r *replica) recoverVotes() {
	const mostSums = 1 << 10
	sums := map[message.Ref][]message.QC{}
	for _, part := range r.unverified {
		earlier := sums[part.Block]
		sums[part.Block] = append(sums[part.Block], part)
		for _, sum := range earlier[:min(len(earlier), mostSums)] {
			signature, wellFormed := r.verifier.Keys.Add(sum.Signature, part.Signature)
			if !wellFormed || sum.Signers.Shared(part.Signers) > 0 {
				continue
			}
			sum.Aggregate = message.Aggregate{Signers: sum.Signers.Union(part.Signers), Signature: signature}
			sums[part.Block] = append(sums[part.Block], sum)
			if r.validVotes(sum) {
				r.gather(sum)
			}
		}
	}
}

func (r *replica) holdCertified(b *block) {
	n := len(r.unapplied)
	if n == 0 || r.unapplied[n-1] != b {
		r.unapplied = append(r.unapplied, b)
	}
}

func (r *replica) decide(e *record.Event) *brokenRule {
	entry, _ := record.DecodeEntry(*e) // Record.Index has refused a malformed one.
	b := r.at(place{height: entry.Height, hash: entry.ID})
	if !b.committers.Has(r.id) {
		r.unapplied = slices.DeleteFunc(r.unapplied, r.applyCommitRule)
	}
	if !b.committers.Has(r.id) {
		r.recoverVotes()
		r.unapplied = slices.DeleteFunc(r.unapplied, r.applyCommitRule)
	}
	switch {
	case !b.committers.Has(r.id):
		text := fmt.Sprintf("committed %v at height %d without the certificates that rule C asks for", entry.ID, entry.Height)
		return &brokenRule{cause: "commit without certificates", height: entry.Height, text: text}
	case string(b.content.Payload) != string(entry.Batch):
		return brokenAt(b.content.Ref, "wrong payload", "committed %v with other commands than the block holds", b.content.Ref)
	}
	return nil
}

// applyCommitRule is rule C for a certified block. It reports false while a block that it needs is unknown.
func (r *replica) applyCommitRule(b2 *block) bool {
	if b2.content == nil {
		return false
	}
	b1 := b2.justify
	if b1.content == nil {
		return false
	}
	b0 := b1.content.Justify.Block
	if !b2.justified || !b1.justified || b2.content.View > b1.content.View+1 || b1.content.View > b0.View+1 {
		return true
	}
	top := b1.justify
	done := top
	for ; done.height > 0 && !done.committers.Has(r.id); done = done.parent {
		if done.content == nil {
			return false
		}
	}
	for b := top; b != done; b = b.parent {
		b.committers.Add(r.id)
	}
	return true
}
