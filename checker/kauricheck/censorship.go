package kauricheck

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
)

// censorshipTimers is how many view timers a command may wait in one view.
const censorshipTimers = 4

// client is what a replica knows of one. It learns late that a command was applied, from the reply.
type client struct {
	newest, applied uint64
	// waitsSince is the earliest that the client can have begun to wait.
	waitsSince time.Duration
	// unanswered numbers a request that has had no reply, or is 0. It came at askedAwake.
	unanswered uint64
	askedAwake time.Duration
}

// awakeClock is the least time that a replica counts, since it counts at most one timer between two steps.
type awakeClock struct{ now, lastStep time.Duration }

func (c *awakeClock) step(now, limit time.Duration) {
	c.now += min(now-c.lastStep, limit)
	c.lastStep = now
}

// noteClient takes a request or a reply.
func (r *replica) noteClient(e *record.Event) {
	l := &r.life
	if l.clients == nil {
		l.clients = make([]client, len(r.plan.Clients))
	}
	c := &l.clients[e.Peer-plan.FirstClient]
	// A message that does not decode has the number 0.
	if e.Kind == record.Send {
		reply, _ := command.DecodeReply(e.Data)
		if !r.plan.Workload.LocalReads {
			c.applied = max(c.applied, reply.Seq)
		}
		if reply.Seq >= c.unanswered {
			c.unanswered = 0
		}
		return
	}
	request, _ := command.Decode(e.Data)
	if c.unanswered == 0 {
		c.unanswered = request.Seq
		c.askedAwake = l.awake.now
	}
	if request.Seq > max(c.newest, c.applied) {
		if c.newest <= c.applied {
			c.waitsSince = l.now
		}
		c.newest = request.Seq
	}
}

// claimCensorship demands a command that has waited long enough in the view. A clock that jumps can make it seem so.
func (r *replica) claimCensorship() *brokenRule {
	l := &r.life
	allowed := censorshipTimers * l.length
	l.censored = l.clockChanged
	for _, c := range l.clients {
		l.censored = l.censored || c.newest > c.applied && l.now-max(c.waitsSince, l.entered) > allowed
	}
	if !l.censored {
		return neglected("needless timeout", "gave view %d up for censorship, though no command had waited %v in it", l.view, allowed)
	}
	return nil
}

// deposeCensor is the converse, for a replica that has not timed out. It must judge the leader at each new QC of the view.
func (r *replica) deposeCensor() *brokenRule {
	l := &r.life
	if l.clockChanged || !l.step.gotNewQC || l.high.View != l.view || !r.holds(l.highBlock) {
		return nil
	}
	allowed := censorshipTimers * l.longest
	for i := range l.clients {
		c := &l.clients[i]
		if c.unanswered == 0 || l.awake.now-max(c.askedAwake, l.enteredAwake) <= allowed {
			continue
		}
		first := command.ID{Client: plan.FirstClient + plan.ID(i), Seq: c.unanswered}
		if l.highBlock.omits(first) {
			return neglected("censorship ignored", "stayed in view %d, though its leader had left the commands of %s waiting for over %v",
				l.view, r.plan.Name(first.Client), allowed)
		}
		c.unanswered = 0
	}
	return nil
}

// omits reports whether the block's whole branch is known, and has neither the command nor a later one of its client.
func (b *block) omits(first command.ID) bool {
	for ; b.height > 0; b = b.parent {
		if b.content == nil {
			return false
		}
		for c, err := range b.content.Payload.All() {
			if err == nil && c.Client == first.Client && c.Seq >= first.Seq {
				return false
			}
		}
	}
	return true
}
