package kauricheck

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// A duty is something that a replica must do. Duties are judged after each step, by the replica's own
// inputs alone, and only where those prove that it had all that it needed. So they arise from honest
// senders' messages, and the duties about blocks only under an honest leader.

// ever is the most that a replica can have reached. A crash may have undone any of it.
type ever struct {
	highQC, vote message.Rank
	committed    uint64
	// certified lists, in order, the views of the QCs that it was sent. It may have ignored the highest.
	certified []uint64
}

// life is what a replica has certainly seen and done since it last started.
type life struct {
	process
	step step
	// view is 0 until the replica reports one.
	view     uint64
	position position
	// high is its highest QC, and highBlock that QC's block, or nil.
	high      message.Rank
	highBlock *block
	committed uint64

	pacemaker
	voter
	proposer
	fetcher
	clients []client
	awake   awakeClock
	owed    []owedMessage
}

// step is the latest input, and what the replica has made of it.
type step struct {
	// event is the input's place in the trace.
	event int
	kind  record.Kind
	got   messageSummary
	sent  []messageSummary
	// view, high and committed are as they were before it.
	view      uint64
	high      message.Rank
	committed uint64
	// votes are the heights that it voted for, in the view that it then was in.
	votes             []message.Rank
	entered, timedOut bool
	// gotNewQC says that the message bore a QC of the view, above any that the replica can have held.
	gotNewQC bool
}

// beginStep takes an input. A step is judged only when the next begins, so that it is known to be whole.
func (r *replica) beginStep(e *record.Event) {
	if e.Kind == record.Boot {
		r.life = life{process: newProcess(), high: r.highQC.value, committed: r.decided, voter: voter{inherited: r.ever.vote, early: map[plan.ID]int{}}}
		r.life.awake.lastStep = e.At
	}
	l := &r.life
	l.take(e)
	if e.Kind == record.Receive || e.Kind == record.Wake {
		l.awake.step(l.now, r.timers.base)
	}
	l.step = step{
		event: r.now, kind: e.Kind, sent: l.step.sent[:0], votes: l.step.votes[:0],
		view: l.view, high: l.high, committed: l.committed,
	}
	l.shortest = l.length
	l.longest = l.length
	l.mayRestart = false
}

// noteReceived takes the message that begins a step.
func (r *replica) noteReceived(m *messageFacts, from plan.ID) {
	l := &r.life
	r.summarize(&l.step.got, m, r.plan.Identity(from))
	l.newest = r.ever.highQC
	for _, qc := range m.qcs {
		r.mayHoldQC(qc.Block.Rank)
	}
	switch m.Kind {
	case message.ProposalKind:
		l.step.got.block.shown.Add(r.id)
	case message.BlocksKind:
		for _, b := range m.Blocks {
			r.named(b.Ref).shown.Add(r.id)
		}
		l.repeats++
	}
}

func (r *replica) mayHoldQC(rank message.Rank) {
	r.life.mayRestart = r.life.mayRestart || rank.Above(r.life.high) && rank.View >= r.life.view
	if rank.Above(r.ever.highQC) {
		r.ever.highQC = rank
	}
	at, listed := slices.BinarySearch(r.ever.certified, rank.View)
	if !listed {
		r.ever.certified = slices.Insert(r.ever.certified, at, rank.View)
	}
}

// notePoint follows the replica's own reports. What it then owes shows whether they were true.
func (r *replica) notePoint(e *record.Event) *brokenRule {
	l := &r.life
	switch string(e.Data) {
	case "view":
		r.enter(e.Num)
	case "timeout":
		return r.timeOut()
	case "censorship":
		return r.claimCensorship()
	case "propose":
		return r.propose(e.Num)
	case "vote":
		r.ever.vote = message.Rank{View: l.view, Height: e.Num}
		l.step.votes = append(l.step.votes, r.ever.vote)
	case "qc":
		r.madeQC(message.Rank{View: l.view, Height: e.Num})
	case "commit":
		l.committed = e.Num
		r.ever.committed = max(r.ever.committed, e.Num)
		l.setLength(r.timers.base)
	case "fetch":
		l.repeats++
	}
	return nil
}

// endStep works out what the step has obliged the replica to, and finds a duty that it can no longer meet.
func (r *replica) endStep() *brokenRule {
	l := &r.life
	if l.view == 0 {
		return nil
	}
	l.findNextWake()
	broken := r.learn()
	if broken == nil {
		broken = r.paceViews()
	}
	if broken == nil {
		broken = r.handleBlocks()
	}
	if broken == nil {
		broken = r.commitIfDue(l.highBlock, l.high == r.ever.highQC)
	}
	if broken == nil {
		broken = r.lead()
	}
	if broken == nil {
		broken = r.fetch()
	}
	if broken == nil {
		broken = r.checkOwed()
	}
	return broken
}

// learn takes the certificates that the replica cannot have passed over.
func (r *replica) learn() *brokenRule {
	l := &r.life
	got := &l.step.got
	proven := got.provenView()
	switch {
	case !got.honest || !got.verified:
		return nil
	case got.kind != message.ProposalKind:
	case !r.mustAccept(got):
		return nil
	case got.peer != r.leader(got.rank.View):
		// Whoever passed the proposal on may have changed its TC.
		proven = got.qc.View
	}
	if got.qc.Above(l.newest) && got.qc.View == l.view {
		l.mustRestart = true
		l.step.gotNewQC = true
	}
	if got.qc.Above(l.high) {
		l.high = got.qc.Rank
		l.highBlock = r.named(got.qc)
	}
	if l.view < proven {
		return neglected("view not entered", "stayed in view %d, though it was shown a certificate that opens view %d", l.view, proven)
	}
	return nil
}

// holds reports whether the replica certainly has the block and its ancestors, or a log that is past it.
func (r *replica) holds(b *block) bool {
	return b.height <= r.life.committed || b.voters.Has(r.id) || slices.Contains(r.life.voted, b)
}

// commitIfDue is the other half of rule C, for a block whose QC the replica has used.
func (r *replica) commitIfDue(b2 *block, used bool) *brokenRule {
	if !used || b2 == nil || b2.content == nil {
		return nil
	}
	b1 := b2.justify
	if b1.content == nil {
		return nil
	}
	b0 := b1.content.Justify.Block
	if b0.Height <= r.ever.committed || b2.content.View > b1.content.View+1 || b1.content.View > b0.View+1 || !r.holds(b2) {
		return nil
	}
	return brokenAt(b0, "no commit", "did not commit %v, though it held %v and a QC for it (rule C)", b0, b2.content.Ref)
}

func neglected(cause, format string, args ...any) *brokenRule {
	return &brokenRule{cause: cause, text: fmt.Sprintf(format, args...)}
}
