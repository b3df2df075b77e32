package kauricheck

import (
	"fmt"

	"github.com/faultline/faultline/impl/kauri/message"
)

// vote judges a vote as it leaves, which for a leader is with its proposal. An
// internal node holds each vote until its children answer, so the votes of one
// view may leave in any order.
func (r *replica) vote(ref message.Ref) *brokenRule {
	b := r.named(ref)
	if b.content == nil || b.content.Ref != ref {
		return brokenAt(ref, "ill-formed block", "voted for %v, a block that nobody had sent it", ref)
	}
	if b.voters.Has(r.id) {
		return nil
	}
	b.voters.Add(r.id)
	r.votes++
	flaw := r.flaw(b)
	if flaw != "" {
		return brokenAt(ref, "ill-formed block", "voted for %v, but %s", ref, flaw)
	}
	broken := r.sendInView(ref.View)
	if broken != nil {
		return broken
	}
	broken = r.votingRules(b)
	if broken != nil {
		return broken
	}
	top := r.top.value
	if top == nil || ref.Above(top.content.Rank) {
		r.top = since[*block]{b, r.now}
	}
	lock := b.lock()
	if lock.Above(r.lock.value.Rank) {
		r.lock = since[message.Ref]{lock, r.now}
	}
	r.holdQC(b.content.Justify.Block.Rank)
	return nil
}

func (r *replica) votingRules(b *block) *brokenRule {
	ref := b.content.Ref
	top := r.top.value
	switch {
	case ref.View <= r.timedOut.value:
		return brokenAt(ref, "vote after timeout", "voted for %v after it had timed out of that view (rule V1)", ref).
			against(r.timedOut.event)
	case top != nil && top.content.View == ref.View && top.height == b.height:
		return brokenAt(ref, "double vote", "voted for both %v and %v (rule V1)", top.content.Ref, ref).against(r.top.event)
	case top != nil && top.content.View == ref.View && onRivalBranches(top, b):
		return brokenAt(ref, "two branches", "voted for %v and %v, on two branches of one view (rule V2)", top.content.Ref, ref).
			against(r.top.event)
	case b.breaksLock(r.settledLock.value):
		return brokenAt(ref, "broken lock", "voted for %v, which neither extends its lock %v nor has a higher QC (rule V3)",
			ref, r.settledLock.value).against(r.settledLock.event)
	case b.height-b.content.Justify.Block.Height > r.stretch:
		return brokenAt(ref, "outside the window", "voted for %v, more than %d blocks above its QC (rule V4)", ref, r.stretch)
	}
	return nil
}

// onRivalBranches is true only where the known blocks prove it.
func onRivalBranches(a, b *block) bool {
	if a.height > b.height {
		a, b = b, a
	}
	ancestor := b.ancestor(a.height)
	return ancestor != nil && ancestor != a
}

// flaw words what is wrong with the block or an ancestor, if anything is.
func (r *replica) flaw(tip *block) string {
	b := tip
	for ; !b.sound; b = b.parent {
		flaw := r.ownFlaw(b)
		if flaw != "" && b == tip {
			return "it " + flaw
		} else if flaw != "" {
			return fmt.Sprintf("its ancestor %v %s", b.content.Ref, flaw)
		}
		if b.parent.content == nil {
			// A leader that crashed may have a block on disk that it never sent.
			if r.leader(b.content.View) == r.id {
				return ""
			}
			return fmt.Sprintf("nobody had sent it the parent of %v", b.content.Ref)
		}
	}
	for b = tip; !b.sound; b = b.parent {
		b.sound = true
	}
	return ""
}

func (r *replica) ownFlaw(b *block) string {
	content := b.content
	justified := content.Justify.Block
	ancestor := b.ancestor(justified.Height)
	switch {
	case !b.signed:
		return "lacks the signature of its view's leader"
	case !b.justified:
		return fmt.Sprintf("carries an invalid QC for %v, signed by %v", justified, content.Justify.Aggregate)
	case justified.Height >= b.height,
		ancestor != nil && (ancestor.hash != justified.Hash || ancestor.content != nil && ancestor.content.Ref != justified):
		return fmt.Sprintf("carries a QC for %v, which is not its ancestor", justified)
	case b.parent.content != nil && b.parent.content.View > content.View:
		return "has a parent of a later view"
	case len(content.Payload) > r.blockBytes:
		return fmt.Sprintf("holds more than %d bytes of commands", r.blockBytes)
	case !r.signedByClients(content.Payload):
		return "holds a command that no client signed"
	}
	return ""
}
