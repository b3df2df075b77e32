package kauricheck

import "github.com/faultline/faultline/impl/kauri/message"

// fetcher follows a replica's requests for blocks.
type fetcher struct {
	// lacked is a block that it needs and was never sent, or nil.
	lacked *block
	// asked is its last Fetch, and awaited says that no other can be waiting for the disk.
	asked   messageSummary
	awaited bool
	// repeats is how often it may yet ask that peer again: once for each new need and each answer.
	repeats int
}

// fetch holds the duties to ask for missing blocks, of one peer after another, and to answer.
func (r *replica) fetch() *brokenRule {
	const retryAfterChildWaits = 3
	l := &r.life
	got := &l.step.got
	if got.kind == message.FetchKind && got.honest && got.rank.Height <= got.block.height && got.block.height > 0 &&
		(max(1, got.rank.Height) <= l.step.committed || r.holds(got.block)) {
		r.owe(got.peer, owedMessage{kind: message.BlocksKind, deadline: atOnce})
	}
	before := l.lacked
	l.lacked = r.lacking()
	if l.lacked != nil && l.lacked == before && r.answersInPart(got) {
		r.owe(r.id, owedMessage{kind: message.FetchKind, deadline: atOnce})
	}
	asked := false
	for i := range l.step.sent {
		sent := &l.step.sent[i]
		if sent.kind != message.FetchKind {
			continue
		}
		// With a quorum of three there is always another signer to ask.
		if l.asked.kind == message.FetchKind && sent.peer == l.asked.peer && r.quorum >= 3 {
			l.repeats--
		}
		if l.repeats < 0 {
			return neglected("same peer asked", "asked %s for blocks again, though it had not answered", r.plan.Name(sent.peer))
		}
		l.asked = *sent
		asked = true
	}
	l.awaited = l.synced == l.written
	if l.awaited {
		l.repeats = 0
	}
	if l.lacked != nil && !asked && !l.owes(message.FetchKind) {
		r.owe(r.id, owedMessage{kind: message.FetchKind, deadline: l.now + retryAfterChildWaits*r.timers.childWait})
	}
	return nil
}

// lacking returns the block of the replica's highest QC or the parent of a proposal, if it needs one that nobody has sent it.
func (r *replica) lacking() *block {
	l := &r.life
	lacks := func(b *block) bool { return b.height > r.ever.committed && !b.shown.Has(r.id) }
	if l.highBlock != nil && l.high == r.ever.highQC && lacks(l.highBlock) && r.leader(l.high.View) != r.id {
		return l.highBlock
	}
	for _, o := range l.offers {
		// It may have made a parent of an earlier view itself.
		if o.binding && lacks(o.parent) && o.parent.content != nil && r.leader(o.parent.content.View) != r.id {
			return o.parent
		}
	}
	return nil
}

// answersInPart reports whether the message is the range that the replica waits for, so that it must ask for the rest.
func (r *replica) answersInPart(got *messageSummary) bool {
	l := &r.life
	return got.kind == message.BlocksKind && got.honest && !got.gap && l.awaited && got.peer == l.asked.peer && l.asked.block == l.lacked &&
		got.rank.Height == l.step.committed+1 && l.committed == r.ever.committed && got.block.height >= l.asked.rank.Height
}
