package kauricheck

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/kauri/message"
)

// proposer follows a replica that leads its view.
type proposer struct {
	// resumed says that it may have proposed in the view before it last started.
	resumed bool
	// joined holds the senders of NewView.
	joined plan.Set
	// first, last and certified are heights of the view's blocks; first is 0 before any.
	first, last, certified uint64
	// pace counts the intervals that have passed since it last proposed: the least, and then the idle leader's.
	pace     int
	paceEnds time.Duration
	// withCommands is the height of its last block that holds any, and committedThen its log's when it last proposed.
	withCommands, committedThen uint64
}

func (r *replica) countNewView() {
	got := &r.life.step.got
	if got.kind == message.NewViewKind && got.rank.View == r.life.view {
		r.life.joined.Add(got.peer)
	}
}

func (r *replica) propose(height uint64) *brokenRule {
	l := &r.life
	r.countNewView()
	opens := l.first == 0 && !l.resumed
	if opens && l.view > 1 && l.joined.Len()+1 < r.quorum {
		return neglected("early proposal", "proposed in view %d when only %d others had reported their highest QCs", l.view, l.joined.Len())
	}
	if l.first == 0 {
		l.first = height
		l.certified = height - 1
	}
	l.last = height
	l.pace = 0
	l.paceEnds = l.now + r.timers.blockInterval
	l.committedThen = r.ever.committed
	d := owedMessage{kind: message.ProposalKind, rank: message.Rank{View: l.view, Height: height}, deadline: atOnce}
	// A QC of an earlier view that comes late may be off the branch.
	if opens || l.high.View == l.view {
		d.qc = l.high
	}
	got := &l.step.got
	if opens && got.kind == message.NewViewKind && got.honest && got.qc.Above(d.qc) {
		d.qc = got.qc.Rank
	}
	r.oweAll(l.position.children, d)
	return nil
}

func (r *replica) madeQC(rank message.Rank) {
	l := &r.life
	r.mayHoldQC(rank)
	l.mustRestart = true
	l.high = rank
	l.highBlock = l.collector(rank).block
	l.certified = max(l.certified, rank.Height)
}

// lead holds the duty to propose.
func (r *replica) lead() *brokenRule {
	const dueIfWork, idle = 1, 2
	l := &r.life
	if l.position.leader != r.id {
		return nil
	}
	r.countNewView()
	for i := range l.step.sent {
		sent := &l.step.sent[i]
		if sent.kind != message.ProposalKind || sent.rank.View != l.view || sent.rank.Height <= l.withCommands || len(sent.block.content.Payload) == 0 {
			continue
		}
		l.withCommands = sent.rank.Height
		if sent.block.repeatsParent() {
			return brokenAt(sent.block.content.Ref, "command proposed again", "proposed %v with a command that its parent holds", sent.block.content.Ref)
		}
	}
	for l.pace < idle && l.passed(l.paceEnds) {
		l.pace++
		l.paceEnds = l.now + r.timers.idleInterval - r.timers.blockInterval
	}
	switch {
	case l.pace < dueIfWork || l.resumed || l.timedOut:
	case l.first == 0:
		joined := l.view == 1 || l.joined.Shared(r.honest)+1 >= r.quorum
		holdsHighest := r.ever.highQC == message.Rank{} || l.high == r.ever.highQC && l.highBlock != nil && r.holds(l.highBlock)
		if joined && holdsHighest {
			return neglected("no proposal", "did not open view %d, though a quorum had entered it", l.view)
		}
	case l.last-l.certified >= r.stretch || r.limitsBlocks(l.view) && l.last-l.first+1 >= r.blocksPerView:
	case l.pace == idle || l.withCommands > l.committedThen:
		return neglected("no proposal", "proposed no block after height %d of view %d, though one was due and the stretch had room", l.last, l.view)
	}
	return nil
}

// repeatsParent takes a block whose commands are well formed.
func (b *block) repeatsParent() bool {
	if b.parent.content == nil || len(b.parent.content.Payload) == 0 {
		return false
	}
	inParent := map[command.ID]bool{}
	for c, err := range b.parent.content.Payload.All() {
		inParent[c.ID] = err == nil
	}
	for c, err := range b.content.Payload.All() {
		if err == nil && inParent[c.ID] {
			return true
		}
	}
	return false
}
