package host

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// outgoing is a message that leaves once its step is in the journal.
type outgoing struct {
	to               plan.ID
	sentAt, heldBack time.Duration
	data             []byte
	// heldBy, if not nil, is the rule that keeps it back.
	heldBy *runtime.LinkRule
}

// route turns a Send into outgoing messages, under the rules that act on whole messages.
func (l *loop) route(send record.Event) error {
	limit := largestFrom(l.Actor)
	if len(send.Data) > limit {
		return fmt.Errorf("%s sent a message of %d bytes; containers carry at most %d", l.Plan.Name(l.Actor), len(send.Data), limit)
	}
	if l.instances[send.Peer] == nil {
		l.instances[send.Peer] = l.Plan.Instances(send.Peer)
	}
	for _, to := range l.instances[send.Peer] {
		d := outgoing{to: to, sentAt: send.At, data: send.Data}
		for range l.applyRules(&d) {
			l.unsent = append(l.unsent, d)
		}
	}
	return nil
}

// applyRules returns the number of copies that leave.
func (l *loop) applyRules(d *outgoing) (copies int) {
	copies = 1
	dropped := false
	round := func() (uint64, bool) { return l.Factory.Round(d.data) }
	label := func() runtime.Label { return l.Factory.Label(d.data) }
	for i := range l.rules {
		rule := &l.rules[i]
		if !rule.Covers(l.Actor, d.to) {
			continue
		}
		drawn := rule.Fate(l.random(d.to), round, label)
		// No packet filter stands between a client and a node.
		var delay time.Duration
		if rule.Clients {
			drawn.Dropped = runtime.Happens(l.random(d.to), rule.LossPercent)
			delay = rule.Delay + runtime.UpTo(l.random(d.to), rule.Jitter)
		}
		switch {
		case drawn.Dropped && dropped:
			l.tally(rule.Fault, runtime.MessagesDropped, 1)
		case drawn.Dropped:
			dropped = true
			l.observe(record.Event{Kind: record.Drop, Peer: d.to, Fault: rule.Fault, Data: d.data})
		default:
			if delay > 0 {
				d.heldBack += delay
				l.tally(rule.Fault, runtime.MessagesHeld, 1)
			}
			if drawn.HeldBack > 0 {
				d.heldBack += drawn.HeldBack
				l.tally(rule.Fault, runtime.MessagesReordered, 1)
			}
			if drawn.Held {
				d.heldBy = rule
				l.tally(rule.Fault, runtime.MessagesHeld, 1)
			}
			if drawn.Duplicated {
				copies++
				l.tally(rule.Fault, runtime.MessagesDuplicated, 1)
			}
		}
	}
	if dropped {
		return 0
	}
	return copies
}

func (l *loop) random(to plan.ID) *rand.Rand {
	if l.randoms[to] == nil {
		l.randoms[to] = l.Plan.TimingStream("link", l.Plan.Name(l.Actor), l.Plan.Name(to), strconv.FormatUint(l.boot, 10))
	}
	return l.randoms[to]
}

func (l *loop) send(d outgoing) {
	out := l.Transport.outboxes[d.to]
	switch {
	case out == nil:
		// One client has no way to another.
	// The rule may have gone while the message waited for the journal.
	case d.heldBy != nil && d.heldBy.StillHolds(l.rules):
		l.Transport.held.Add(d, d.heldBy)
	case d.heldBack > 0:
		time.AfterFunc(d.heldBack, func() { out.push(d.sentAt, d.data) })
	default:
		out.push(d.sentAt, d.data)
	}
}

// setRules starts afresh on each link whose loss or cap has ended. TCP may
// have backed off for many seconds there, and would then deliver what was lost.
func (l *loop) setRules(rules []runtime.LinkRule) {
	l.Transport.abort(func(c *connection) bool { return c.outgoing && wasRelaxed(l.rules, rules, l.Actor, c.peer) })
	l.rules = rules
	l.releaseHeld()
}

func (l *loop) releaseHeld() {
	for _, d := range l.Transport.held.Release(l.rules) {
		l.send(d)
	}
}

// wasRelaxed reports whether a loss or a cap that was on the link is gone.
func wasRelaxed(before, after []runtime.LinkRule, from, to plan.ID) bool {
	type restriction struct {
		loss      int
		bandwidth plan.Bandwidth
	}
	remains := map[restriction]bool{{}: true}
	for _, rule := range after {
		if rule.Covers(from, to) {
			remains[restriction{rule.LossPercent, rule.Bandwidth}] = true
		}
	}
	return slices.ContainsFunc(before, func(rule runtime.LinkRule) bool {
		return !rule.Clients && rule.Covers(from, to) && !remains[restriction{rule.LossPercent, rule.Bandwidth}]
	})
}

func (l *loop) resetConnections(peers plan.Set, fault plan.FaultID) {
	l.tally(fault, runtime.ConnectionsReset, l.Transport.abort(func(c *connection) bool { return peers.Has(c.peer) }))
}

func (l *loop) tally(fault plan.FaultID, what string, times uint64) {
	l.observe(record.Event{Kind: record.Tally, Fault: fault, Num: times, Data: []byte(what)})
}
