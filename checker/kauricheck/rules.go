package kauricheck

import (
	"fmt"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// Rules demands that honest replicas obey the voting rules, across restarts too,
// vote only for well-formed blocks, send only signatures that verify, and commit
// only with the certificates in hand. It also holds them to their duties.
var Rules = checker.Searching("kauri-rules", 0, checkRules)

// brokenRule is a broken rule. Its text follows the replica's name.
type brokenRule struct {
	cause, text string
	height      uint64
	// earlier is the place in the trace of what the replica has contradicted, or 0.
	earlier int
	// isDuty says that the replica only left something out, so that what it has bound itself to is still known.
	isDuty bool
}

func brokenAt(block message.Ref, cause, format string, args ...any) *brokenRule {
	return &brokenRule{cause: cause, height: block.Height, text: fmt.Sprintf(format, args...)}
}

func (b *brokenRule) against(earlier int) *brokenRule {
	b.earlier = earlier
	return b
}

// run is what the judging of all replicas shares.
type run struct {
	*blockIndex
	plan   *plan.Plan
	honest plan.Set
	timers timers
	// judgesDuties needs known timers, and no more faulty members than the protocol tolerates.
	judgesDuties bool
}

func newRun(rec *record.Record) *run {
	r := &run{blockIndex: newBlockIndex(rec), plan: rec.Plan, honest: plan.FirstN(rec.Plan.Members()).Without(rec.Guarantee.Byzantine)}
	r.timers, r.judgesDuties = timersOf(rec.Plan)
	r.judgesDuties = r.judgesDuties && r.honest.Len() >= r.quorum
	return r
}

// replica is what one honest replica has bound itself to. A restart clears none of it.
type replica struct {
	*run
	id plan.ID
	// now is the place in the trace of the event being judged.
	now int
	// owesDuties ends with a missed duty, since what is due next may follow from that.
	owesDuties bool

	// view and timedOut are the latest views that it has spoken in and given up.
	view, timedOut since[uint64]
	// highQC is the highest QC that it has shown or voted on.
	highQC since[message.Rank]
	// top is its highest vote.
	top since[*block]
	// lock follows from all its votes, and settledLock from those of earlier views.
	lock, settledLock since[message.Ref]
	// unapplied are the blocks for which it holds a QC that rule C has not yet been given.
	unapplied []*block
	// unverified are the collections that reached it as leader and do not verify.
	unverified []message.QC
	votes      int
	// decided is the height of its log on disk.
	decided uint64

	ever ever
	life life
}

// since is a value and the place in the trace that set it.
type since[T comparable] struct {
	value T
	event int
}

func checkRules(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
	if lacksShape(rec) {
		return unknownShape
	}
	if rec.Plan.Members() == 1 {
		return checker.NotApplicable("A cluster of one sends no votes to judge.")
	}
	shared := newRun(rec)
	replicas := make([]replica, len(rec.Plan.Nodes))
	for id := range replicas {
		replicas[id] = replica{run: shared, id: plan.ID(id), owesDuties: shared.judgesDuties}
	}
	// After a broken rule it is unknown what a replica has bound itself to.
	var broken plan.Set
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if !shared.honest.Has(e.Actor) || broken.Has(e.Actor) {
			continue
		}
		r := &replicas[e.Actor]
		for b := r.judge(rec.Trace, i); b != nil; b = r.judge(rec.Trace, i) {
			f := r.violation(rec, b)
			if stopsAt(f) {
				return f
			}
			stopsAt(checker.NodeSkipped())
			if !b.isDuty {
				broken.Add(r.id)
				break
			}
			// The rules have not yet seen this event.
			r.owesDuties = false
		}
	}
	votes := 0
	for id := range replicas {
		votes += replicas[id].votes
	}
	if votes == 0 && len(rec.Decisions) == 0 {
		return checker.NotJudged("No honest replica voted or committed.")
	}
	const obeyed = "%d votes of honest replicas obey the rules, and each of their commits had its certificates. "
	if !shared.judgesDuties {
		return checker.Passed(obeyed+"Their duties are not judged with too many faulty members, or timers that the plan leaves open.", votes)
	}
	return checker.Passed(obeyed+"They met their duties.", votes)
}

func (r *replica) violation(rec *record.Record, b *brokenRule) finding.Finding {
	f := finding.Finding{
		Verdict: finding.Violation, Cause: b.cause, Summary: rec.Plan.Name(r.id) + " " + b.text + ".",
		Nodes: []plan.ID{r.id}, Height: b.height, At: rec.Trace[r.now].At, Events: []int{r.now},
	}
	if b.earlier > 0 && b.earlier != r.now {
		f.Events = []int{b.earlier, r.now}
	}
	return f
}

func asDuty(b *brokenRule) *brokenRule {
	if b != nil {
		b.isDuty = true
	}
	return b
}

// isHalt finds the fork that no decision shows, because the replica stopped short of making it.
func isHalt(e *record.Event) bool {
	return e.Kind == record.Point && string(e.Data) == message.PointConflict
}

func repeatsMulticast(trace []record.Event, i int) bool {
	if i == 0 || trace[i].Kind != record.Send {
		return false
	}
	before := &trace[i-1]
	return before.Kind == record.Send && before.Actor == trace[i].Actor && betweenReplicas(before) &&
		string(before.Data) == string(trace[i].Data)
}

// judge takes the replica's next event. It leaves now at the event to blame.
func (r *replica) judge(trace []record.Event, i int) *brokenRule {
	e := &trace[i]
	if e.Kind.IsInput() && e.Kind != record.Boot && r.owesDuties {
		r.now = r.life.step.event
		broken := asDuty(r.endStep())
		if broken != nil {
			return broken
		}
	}
	r.now = i
	if e.Kind.IsInput() {
		r.beginStep(e)
	}
	switch e.Kind {
	case record.Receive, record.Send:
		return r.exchange(e, repeatsMulticast(trace, i))
	case record.Decide:
		r.decided = e.Num
		return r.decide(e)
	case record.Write:
		r.life.written++
	case record.SetTimer:
		r.life.setTimer(e)
	case record.Point:
		if isHalt(e) {
			const text = "halted, holding certificates that commit a block which conflicts with its log"
			return &brokenRule{cause: "conflicting commit", height: e.Num, text: text}
		}
		if r.owesDuties {
			return asDuty(r.notePoint(e))
		}
	}
	return nil
}

func (r *replica) exchange(e *record.Event, repeated bool) *brokenRule {
	sent := &r.life.step.sent
	switch {
	case e.Peer.IsClient():
		r.noteClient(e)
	case repeated:
		*sent = append(*sent, (*sent)[len(*sent)-1])
		(*sent)[len(*sent)-1].peer = e.Peer
	case e.Kind == record.Receive:
		facts := r.read(e.Data)
		r.receive(facts)
		r.noteReceived(facts, e.Peer)
	default:
		facts := r.read(e.Data)
		*sent = append(*sent, messageSummary{})
		r.summarize(&(*sent)[len(*sent)-1], facts, e.Peer)
		return r.send(facts)
	}
	return nil
}

func (r *replica) send(sent *messageFacts) *brokenRule {
	switch sent.Kind {
	case message.Malformed:
		return &brokenRule{cause: "malformed message", text: "sent a message that does not decode"}
	case message.ProposalKind:
		ref := sent.Proposal.Block.Ref
		if !sent.verified {
			return brokenAt(ref, "unsigned proposal", "sent %v, which the leader of its view has not signed", ref)
		}
		if r.leader(ref.View) == r.id {
			return r.vote(ref)
		}
	case message.VotesKind:
		m := &sent.Votes
		if !r.validVotes(message.QC(*m)) {
			return brokenAt(m.Block, "bad aggregate", "passed up votes of %v for %v that do not verify", m.Aggregate, m.Block)
		}
		if !r.inSubtree(m.Block.View, r.id, m.Signers) {
			return brokenAt(m.Block, "votes from outside the subtree", "passed up votes of %v for %v, not all of which are its subtree's", m.Aggregate, m.Block)
		}
		if m.Signers.Has(r.id) {
			return r.vote(m.Block)
		}
	case message.TimeoutKind:
		m := &sent.Timeout
		if !r.verifier.Verify(message.Single(r.id, m.Share), message.TimedOut(m.View)) {
			return &brokenRule{cause: "bad timeout", text: fmt.Sprintf("sent a timeout of view %d that does not verify", m.View)}
		}
		if m.View > r.timedOut.value {
			r.timedOut = since[uint64]{m.View, r.now}
		}
		return r.announce(m.View, &m.Certificates, sent.verified)
	case message.NewViewKind:
		return r.announce(sent.NewView.View, &sent.NewView.Certificates, sent.verified)
	case message.UpdateKind:
		return r.show(&sent.Update.Certificates, sent.verified)
	case message.BlocksKind:
		for _, served := range sent.Blocks {
			b := r.named(served.Ref)
			if !b.signed || !b.justified {
				return brokenAt(served.Ref, "ill-formed block", "served %v, but it %s", served.Ref, r.ownFlaw(b))
			}
		}
	}
	return nil
}

// announce judges the claim to be in a view.
func (r *replica) announce(view uint64, c *message.Certificates, validQC bool) *brokenRule {
	b := r.show(c, validQC)
	if b != nil {
		return b
	}
	if view != c.TC.View+1 && view != c.HighQC.Block.View {
		return &brokenRule{cause: "unjustified view", text: fmt.Sprintf("entered view %d with no certificate for it, only %v", view, c)}
	}
	return r.sendInView(view)
}

func (r *replica) sendInView(view uint64) *brokenRule {
	if view < r.view.value {
		text := fmt.Sprintf("went back to view %d after it had entered view %d", view, r.view.value)
		return &brokenRule{cause: "earlier view", text: text, earlier: r.view.event}
	}
	if view > r.view.value {
		r.view = since[uint64]{view, r.now}
		r.settledLock = r.lock
	}
	return nil
}

// show judges the certificates that the replica calls its newest.
func (r *replica) show(c *message.Certificates, validQC bool) *brokenRule {
	high := c.HighQC.Block
	switch {
	case !validQC:
		return brokenAt(high, "bad certificate", "took an invalid QC for %v, signed by %v, as its highest", high, c.HighQC.Aggregate)
	case !r.validTC(&c.TC):
		return brokenAt(high, "bad certificate", "took an invalid TC for view %d, signed by %v", c.TC.View, c.TC.Aggregate)
	case r.highQC.value.Above(high.Rank):
		return brokenAt(high, "forgotten QC", "gave the QC for %v as its highest, though it had held one for %v",
			high, r.highQC.value).against(r.highQC.event)
	}
	r.holdQC(c.HighQC.Block.Rank)
	return nil
}

func (r *replica) holdQC(rank message.Rank) {
	if rank.Above(r.highQC.value) {
		r.highQC = since[message.Rank]{rank, r.now}
	}
}
