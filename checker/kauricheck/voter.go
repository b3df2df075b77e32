package kauricheck

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// voter follows an honest leader's blocks down the tree, and their votes up. Such a leader builds on the highest
// QC of a quorum, which no lock outranks. So its blocks pass the rules V2 to V4 at every replica.
type voter struct {
	// offers are the view's proposals above the last vote.
	offers []offer
	// voted holds the latest blocks that the replica voted for.
	voted      []*block
	collectors []collector
	// inherited is the highest vote that the disk may have held at the start.
	inherited message.Rank
	// early counts, for each child, the votes that may have come before their block.
	early map[plan.ID]int
}

type offer struct {
	*block
	// binding says that the replica cannot have ignored it.
	binding bool
}

// collector holds the honest votes for one block.
type collector struct {
	rank message.Rank
	// block may be nil.
	block *block
	parts []part
	// open says that the replica has the block, and voted that its own vote is among the others.
	open, voted bool
	// unsure says that an early part may have had to make room.
	unsure bool
	// began is no later than the start of its wait for the children.
	began time.Duration
	// sent is the size of the largest sum passed up.
	sent int
}

// part is a child's largest sum.
type part struct {
	from    plan.ID
	signers int
	// early is its number among that child's early votes.
	early int
}

// mustAccept reports whether a proposal comes down the tree from an honest leader, in time.
func (r *replica) mustAccept(got *messageSummary) bool {
	l := &r.life
	if got.kind != message.ProposalKind || !got.honest || !got.verified || got.rank.View < l.step.view || got.rank.Height <= r.ever.committed {
		return false
	}
	position := r.positionIn(got.rank.View)
	return position.parent == got.peer && r.honest.Has(position.leader)
}

func (r *replica) positionIn(view uint64) position {
	if view == r.life.view {
		return r.life.position
	}
	return r.position(view, r.id)
}

func (r *replica) mayBeOvertaken(block message.Rank) bool {
	return block.View < r.life.view || !block.Above(r.ever.highQC)
}

// handleBlocks holds the duties to pass blocks down, to vote, and to pass votes up.
func (r *replica) handleBlocks() *brokenRule {
	l := &r.life
	got := &l.step.got
	switch {
	case l.step.kind == record.Boot:
		r.resumeVote()
	case got.kind == message.ProposalKind:
		r.noteProposal(got)
	case got.kind == message.VotesKind && got.honest:
		r.noteVotes(got)
	}
	for _, rank := range l.step.votes {
		broken := r.noteOwnVote(rank)
		if broken != nil {
			return broken
		}
	}
	l.collectors = slices.DeleteFunc(l.collectors, func(c collector) bool { return r.mayBeOvertaken(c.rank) })
	for i := range l.collectors {
		broken := r.judgeCollector(&l.collectors[i])
		if broken != nil {
			return broken
		}
	}
	return r.voteIfDue()
}

func (r *replica) judgeCollector(c *collector) *brokenRule {
	l := &r.life
	for i := range l.step.sent {
		sent := &l.step.sent[i]
		if sent.kind != message.VotesKind || sent.rank != c.rank {
			continue
		}
		c.sent = max(c.sent, sent.signers)
		missing := len(c.parts) < l.position.children.Len() && l.position.children.Within(r.honest)
		if missing && !l.timedOut && l.now < c.began+r.childWait() {
			return neglected("children not awaited", "passed up its votes for %v before its children had had %v to answer", c.rank, r.childWait())
		}
	}
	if l.position.leader == r.id && c.rank.View == l.view && c.voted && c.count() >= r.quorum {
		return neglected("no QC", "made no QC for %v, though it had the votes of a quorum", c.rank)
	}
	return nil
}

func (r *replica) childWait() time.Duration {
	return time.Duration(r.life.position.height) * r.timers.childWait
}

// resumeVote has a replica that starts with an uncertified vote send the block and the vote again.
func (r *replica) resumeVote() {
	l := &r.life
	last := r.top.value
	if last == nil || last.content.Rank != r.ever.vote || r.ever.vote.View != l.view || l.timedOut ||
		r.mayBeOvertaken(r.ever.vote) || !r.honest.Has(l.position.leader) {
		return
	}
	r.oweAll(l.position.children, owedMessage{kind: message.ProposalKind, rank: r.ever.vote, deadline: atOnce})
	r.collectOwnVote(r.ever.vote)
}

func (r *replica) noteProposal(got *messageSummary) {
	l := &r.life
	binding := r.mustAccept(got)
	if binding {
		r.oweAll(r.positionIn(got.rank.View).children, owedMessage{kind: message.ProposalKind, rank: got.rank, deadline: atOnce})
	}
	if !got.verified || got.rank.View != l.view || !r.honest.Has(l.position.leader) {
		return
	}
	// After a timeout in this step, the view may have begun too late for the proposal.
	binding = binding && !l.step.timedOut
	if binding {
		r.open(got.rank)
	}
	repeated := len(l.step.votes) == 0 && got.rank == r.ever.vote && r.holds(got.block)
	if binding && repeated && !l.timedOut && len(l.offers) < r.window {
		// The parent may have lost the vote.
		r.collectOwnVote(got.rank)
	}
	if !slices.Contains(l.offers, offer{got.block, binding}) {
		l.offers = append(l.offers, offer{got.block, binding})
	}
}

func (r *replica) noteOwnVote(rank message.Rank) *brokenRule {
	const mostRemembered = 16
	l := &r.life
	if rank.View != l.view || !r.honest.Has(l.position.leader) {
		return nil
	}
	r.collectOwnVote(rank)
	at := slices.IndexFunc(l.offers, func(o offer) bool { return o.height == rank.Height })
	if at < 0 {
		return nil
	}
	b := l.offers[at].block
	if len(l.voted) == mostRemembered {
		l.voted = slices.Delete(l.voted, 0, mostRemembered/2)
	}
	l.voted = append(l.voted, b)
	return r.commitIfDue(b.justify, true)
}

// voteIfDue finds a proposal that the replica still has, and had no reason to refuse.
func (r *replica) voteIfDue() *brokenRule {
	l := &r.life
	if len(l.offers) == 0 {
		return nil
	}
	var top uint64
	for _, o := range l.offers {
		top = max(top, o.height)
	}
	l.offers = slices.DeleteFunc(l.offers, func(o offer) bool { return o.height <= l.committed || !o.content.Above(r.lastVote()) })
	for i := range l.offers {
		o := &l.offers[i]
		o.binding = o.binding && top-o.height < uint64(r.window) && o.height > r.ever.committed
		if o.binding && !l.timedOut && o.content.Above(r.ever.vote) && r.holds(o.parent) {
			return brokenAt(o.content.Ref, "no vote", "did not vote for %v, though it held the ancestors and the rules allow it", o.content.Ref)
		}
	}
	return nil
}

// lastVote is the rank of the last vote that is known to be of this life.
func (r *replica) lastVote() message.Rank {
	if len(r.life.voted) == 0 {
		return message.Rank{}
	}
	return r.life.voted[len(r.life.voted)-1].content.Rank
}

func (l *life) collector(rank message.Rank) *collector {
	at := slices.IndexFunc(l.collectors, func(c collector) bool { return c.rank == rank })
	if at < 0 {
		at = len(l.collectors)
		c := collector{rank: rank}
		if rank.Above(l.inherited) {
			c.began = l.now
		}
		l.collectors = append(l.collectors, c)
	}
	return &l.collectors[at]
}

func (r *replica) open(rank message.Rank) *collector {
	c := r.life.collector(rank)
	if !c.open {
		c.open = true
		c.unsure = slices.ContainsFunc(c.parts, func(p part) bool { return r.life.early[p.from]-p.early >= r.window })
	}
	return c
}

func (r *replica) collectOwnVote(rank message.Rank) {
	c := r.open(rank)
	c.voted = true
	c.sent = 0
	r.passUp(c)
}

func (r *replica) noteVotes(got *messageSummary) {
	l := &r.life
	if !r.honest.Has(r.leader(got.rank.View)) {
		l.early[got.peer]++
		return
	}
	c := l.collector(got.rank)
	c.block = got.block
	if !c.open {
		l.early[got.peer]++
	}
	latest := part{from: got.peer, signers: got.signers, early: l.early[got.peer]}
	at := slices.IndexFunc(c.parts, func(p part) bool { return p.from == got.peer })
	switch {
	case at < 0:
		c.parts = append(c.parts, latest)
	case latest.signers > c.parts[at].signers:
		c.parts[at] = latest
	default:
		return
	}
	if c.open {
		r.passUp(c)
	}
}

// passUp gives a collector that has grown its deadline, which is at once if no child is missing.
func (r *replica) passUp(c *collector) {
	l := &r.life
	if l.position.leader == r.id || c.count() <= c.sent {
		return
	}
	d := owedMessage{kind: message.VotesKind, rank: c.rank, signers: c.count(), deadline: atOnce}
	if len(c.parts) < l.position.children.Len() {
		d.deadline = l.now + r.childWait()
	}
	r.owe(l.position.parent, d)
}

// count is the number of votes that the replica certainly has.
func (c *collector) count() (count int) {
	if c.unsure {
		return 0
	}
	for _, p := range c.parts {
		count += p.signers
	}
	if c.voted {
		count++
	}
	return count
}
