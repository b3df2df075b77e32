package sim

import (
	"math/rand/v2"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// network is a machine's end of its links.
type network struct {
	// links is indexed as cluster.machines, and filled on first use.
	links  []*link
	uplink uplink
	// Messages sent up to these numbers were on connections that no longer exist.
	bootedAfterSend, resetAfterSend uint64
	resetBy                         plan.FaultID
}

// link is one direction between two machines. Like TCP, it keeps order.
type link struct {
	chance      *rand.Rand
	lastArrival time.Duration
	// capFreeAt is when a bandwidth cap will have let the backlog through.
	capFreeAt time.Duration
	// waiting holds the messages that queue for the uplink; the first is being sent.
	waiting []transfer
	// backlog is their sending time at the full rate.
	backlog time.Duration
	// rules are those that covered the link after so many ruleChanges.
	rules       []*runtime.LinkRule
	ruleChanges int
}

func (c *cluster) link(from, to *machine) *link {
	if from.links == nil {
		from.links = make([]*link, len(c.machines))
	}
	l := &from.links[c.index(to.id)]
	if *l == nil {
		*l = &link{chance: c.plan.TimingStream("link", c.plan.Name(from.id), c.plan.Name(to.id))}
	}
	return *l
}

// send lets a message leave once the step that made it has had its CPU time.
func (c *cluster) send(from *machine, identity plan.ID, data []byte, after time.Duration) {
	for _, id := range c.machine(identity).instances {
		to := c.machine(id)
		if after > 0 {
			c.schedule(c.now+after, task{kind: departure, from: from, to: to, data: data})
		} else {
			c.depart(from, to, data)
		}
	}
}

// sendForgery notes that the attack has acted if the message sets out for a running machine.
// That only tells the heal not to wait for it: the evidence is the message's delivery.
func (c *cluster) sendForgery(from *machine, send record.Event, after time.Duration) {
	events := len(c.trace)
	c.send(from, send.Peer, send.Data, after)
	dropped := len(c.trace) > events
	if !dropped && c.machine(send.Peer).process != nil {
		c.acted[send.Fault] = true
	}
}

func (c *cluster) depart(from, to *machine, data []byte) {
	if c.plan.Machine.Uplink > 0 && !from.id.IsClient() {
		c.queueTransfer(from, to, data)
	} else {
		c.transmit(from, to, data)
	}
}

// delivery is what the rules in force do to one message.
type delivery struct {
	// capped is the part of the delay that comes from bandwidth caps.
	capped          time.Duration
	droppedBy       plan.FaultID
	delay, heldBack time.Duration
	copies          int
	heldBy          *runtime.LinkRule
}

func (c *cluster) transmit(from, to *machine, data []byte) {
	l := c.link(from, to)
	f := delivery{copies: 1, delay: c.plan.Machine.Latency.Std() + runtime.UpTo(l.chance, c.plan.Machine.Jitter.Std())}
	if l.ruleChanges != c.ruleChanges {
		c.refreshRules(l, from.id, to.id)
	}
	for _, rule := range l.rules {
		// Most rules of a round partition are for other rounds.
		if rule.Rounds.Period == 0 || c.inRounds(data, rule.Rounds) {
			c.applyRule(&f, rule, l, data)
		}
	}
	if f.droppedBy != 0 {
		c.observe(record.Event{Kind: record.Drop, Actor: from.id, Peer: to.id, Fault: f.droppedBy, Data: data})
		return
	}
	if f.heldBy != nil {
		c.hold(task{kind: arrival, from: from, to: to, data: data}, f)
		return
	}
	l.lastArrival = max(l.lastArrival, c.now+f.delay)
	for range f.copies {
		c.schedule(l.lastArrival+f.heldBack, task{kind: arrival, from: from, to: to, data: data, stamp: c.tasks.pushed + 1})
	}
}

func (c *cluster) refreshRules(l *link, from, to plan.ID) {
	l.ruleChanges = c.ruleChanges
	start := len(c.linkRules)
	for i := range c.rules {
		rule := &c.rules[i]
		if rule.Covers(from, to) {
			c.linkRules = append(c.linkRules, rule)
		}
	}
	l.rules = c.linkRules[start:]
}

func (c *cluster) applyRule(f *delivery, rule *runtime.LinkRule, l *link, data []byte) {
	count := func(what string) {
		c.evidence[effect{rule.Fault, what}]++
		c.acted[rule.Fault] = true
	}
	drawn := rule.Fate(l.chance, func() (uint64, bool) { return c.round(data) }, func() runtime.Label { return c.label(data) })
	overflows := rule.Bandwidth > 0 && l.capFreeAt > c.now+runtime.LongestBacklog
	if runtime.Happens(l.chance, rule.LossPercent) || drawn.Dropped || overflows {
		// The Drop event is the evidence of one rule only.
		if f.droppedBy != 0 {
			count(runtime.MessagesDropped)
		} else {
			f.droppedBy = rule.Fault
			c.acted[rule.Fault] = true
		}
		return
	}
	held := rule.Delay + runtime.UpTo(l.chance, rule.Jitter)
	if rule.Bandwidth > 0 {
		const packetHeaders = 66
		l.capFreeAt = max(l.capFreeAt, c.now) + rule.Bandwidth.Transfer(packetHeaders+len(data))
		// Caps that overlap share one backlog. Waiting for it once for each would outlast the liveness bound.
		backlog := l.capFreeAt - c.now
		capped := min(f.capped+backlog, max(backlog, runtime.LongestBacklog))
		held += capped - f.capped
		f.capped = capped
	}
	if held > 0 || rule.Bandwidth > 0 {
		f.delay += held
		count(runtime.MessagesHeld)
	}
	if drawn.Held {
		f.heldBy = rule
		count(runtime.MessagesHeld)
	}
	if drawn.HeldBack > 0 {
		f.heldBack += drawn.HeldBack
		count(runtime.MessagesReordered)
	}
	if drawn.Duplicated {
		f.copies++
		count(runtime.MessagesDuplicated)
	}
}

func (c *cluster) arrive(t *task) {
	from := t.from
	to := t.to
	var blamed plan.FaultID
	betweenNodes := !from.id.IsClient() && !to.id.IsClient()
	switch {
	case to.process == nil || t.stamp <= to.bootedAfterSend:
	case betweenNodes && t.stamp <= to.resetAfterSend:
		blamed = to.resetBy
	case betweenNodes && t.stamp <= from.resetAfterSend:
		blamed = from.resetBy
	default:
		c.feed(to, &record.Event{Kind: record.Receive, Peer: from.id, Data: t.data})
		return
	}
	c.observe(record.Event{Kind: record.Drop, Actor: from.id, Peer: to.id, Fault: blamed, Data: t.data})
}

func (c *cluster) resetConnections(m *machine, fault plan.FaultID) {
	if m.process != nil {
		m.resetAfterSend = c.tasks.pushed
		m.resetBy = fault
		c.evidence[effect{fault, runtime.ConnectionsReset}] += uint64(len(c.plan.Nodes) - 1)
	}
}
