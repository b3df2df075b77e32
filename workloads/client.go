package workloads

import (
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/quorum"
)

// alarm is the client's only timer: it has one thing to wait for at a time.
const alarm node.Timer = 0

type client struct {
	env     node.Env
	members plan.Set
	quorum  quorum.Set

	draw     func() (plan.ScriptedOp, bool)
	upcoming plan.ScriptedOp
	// more says that upcoming holds an operation.
	more bool
	// closing holds what is left of the operations that follow the heal.
	closing []plan.Op

	current command.Command
	open    bool
	// final says that current is one of those, and so has no deadline.
	final    bool
	deadline time.Duration
	// asked holds the nodes to which a local read has gone.
	asked   plan.Set
	replies tally
}

// Manner fits a client to its protocol.
type Manner struct {
	// Trusting makes it believe the first reply, as clients do where no node lies.
	Trusting bool
	// WritesLast adds FinalWrite to its final reads.
	WritesLast bool
}

// NewClient builds the client env.Self of a plan that Validate accepts.
func NewClient(env node.Env, manner Manner) node.Node {
	p := env.Plan
	c := &client{
		env: env, members: plan.FirstN(p.Members()), quorum: quorum.Resolve(p, p.Quorum),
		draw: schedule(p, env.Self), closing: FinalReads(p, env.Self),
	}
	if manner.WritesLast {
		c.closing = append(c.closing, FinalWrite(p, env.Self, 0))
	}
	if manner.Trusting {
		// Any one node blocks a set that needs them all.
		c.quorum = quorum.Resolve(p, plan.QuorumSet{Threshold: c.members.Len(), Nodes: p.Names(c.members)})
	}
	c.upcoming, c.more = c.draw()
	return c
}

// Step implements node.Node.
func (c *client) Step(in node.Event, out *node.Effects) {
	switch {
	case in.Kind == node.Message:
		c.hear(in, out)
	case in.Kind != node.Start && in.Kind != node.Timeout:
	case !c.open:
		c.advance(in.Now, out)
	case c.final || in.Now < c.deadline:
		c.send(c.members, in.Now, out)
	default:
		c.complete(record.Result{Outcome: record.Unknown}, nil, in.Now, out)
	}
}

// advance starts the next operation, or waits until it is due.
func (c *client) advance(now time.Duration, out *node.Effects) {
	p := c.env.Plan
	switch end := p.Duration.Std(); {
	case now < end && !c.more:
		out.SetTimer(alarm, end-now)
	case now < end && now < c.upcoming.At.Std():
		out.SetTimer(alarm, c.upcoming.At.Std()-now)
	case now < end:
		c.invoke(c.upcoming.Op, now, out)
		c.upcoming, c.more = c.draw()
	case len(c.closing) > 0:
		c.final = true
		c.invoke(c.closing[0], now, out)
		c.closing = c.closing[1:]
	default:
		out.CancelTimer(alarm)
		out.Point(record.FinishedPoint, 0)
	}
}

func (c *client) invoke(op plan.Op, now time.Duration, out *node.Effects) {
	c.current = command.Sign(c.env.Keys, command.ID{Client: c.env.Self, Seq: c.current.Seq + 1}, op)
	c.open, c.deadline = true, now+c.env.Plan.Workload.Timeout.Std()
	c.replies.reset(c.current.Seq)
	clear(c.asked)
	out.Invoke(c.current.Seq, op)
	c.send(c.firstAudience(), now, out)
}

// firstAudience is all members, but for a cheque: the two clients that spend it
// go to different halves of the cluster, and to the rest only when they retry.
func (c *client) firstAudience() (audience plan.Set) {
	if op := c.current.Op; op.Kind != plan.Transfer || op.Old == 0 {
		return c.members
	}
	for id := range c.members.All() {
		if id%2 == c.env.Self%2 {
			audience.Add(id)
		}
	}
	return audience
}

func (c *client) send(audience plan.Set, now time.Duration, out *node.Effects) {
	if c.readsLocally() {
		// Each try picks afresh, or a final read could wait for ever on a dead node.
		to := plan.ID(c.env.Rand.IntN(c.members.Len()))
		c.asked.Add(to)
		out.Send(to, c.current.Raw)
	} else {
		out.Multicast(audience, c.current.Raw)
	}
	wait := c.env.Plan.Workload.Retry.Std()
	if !c.final {
		wait = min(wait, c.deadline-now)
	}
	out.SetTimer(alarm, wait)
}

func (c *client) readsLocally() bool {
	return c.env.Plan.Workload.LocalReads && c.current.Op.Kind == plan.Read
}

func (c *client) hear(in node.Event, out *node.Effects) {
	local := c.readsLocally()
	if !c.open || !c.members.Has(in.From) || local && !c.asked.Has(in.From) {
		return
	}
	if a := c.replies.add(in.From, in.Data); a != nil && (local || c.quorum.BlockedBy(a.from)) {
		c.complete(a.result, a.from, in.Now, out)
	}
}

func (c *client) complete(result record.Result, answeredBy plan.Set, now time.Duration, out *node.Effects) {
	c.open = false
	out.Complete(c.current.Seq, result, answeredBy)
	c.advance(now, out)
}

func (c *client) String() string {
	if !c.open {
		return fmt.Sprintf("client: idle after %d operations", c.current.Seq)
	}
	return fmt.Sprintf("client: waiting on #%d %v, heard from %v",
		c.current.Seq, c.current.Op, c.env.Plan.Names(c.replies.heard))
}
