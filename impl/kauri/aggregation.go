package kauri

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
)

// aggregation is the way up the tree.
type aggregation struct {
	// collectors has one for each uncertified block of the view, oldest first.
	collectors []*collector
	opened     node.Timer
	// early holds votes that came before their block, a few for each sender.
	early []earlyVotes
}

// collector is the impatient channel from a node's children, for one block. It
// ends when all have answered or at its deadline. The leader's ends with a QC or
// with the view.
type collector struct {
	collection
	block   message.Ref
	timer   node.Timer
	waiting bool
	// sent is the size of the last collection passed up.
	sent int
}

type earlyVotes struct {
	message.Votes
	from plan.ID
}

func (g *aggregation) find(block message.Ref) *collector {
	for _, c := range slices.Backward(g.collectors) {
		if c.block == block {
			return c
		}
	}
	return nil
}

// openCollector returns the collector of a block of the current view. It returns
// nil for a leaf, which needs none, and for a block that a QC has overtaken.
func (r *replica) openCollector(block message.Ref) *collector {
	g := &r.aggregation
	if (len(r.children) == 0 && !r.isLeader()) || !block.Above(r.highQC.Block.Rank) {
		return nil
	}
	open := g.find(block)
	if open != nil {
		return open
	}
	if len(g.collectors) == r.config.Window {
		oldest := g.collectors[0]
		r.closeCollectors(func(c *collector) bool { return c == oldest })
	}
	c := &collector{block: block, timer: firstCollectorTimer + g.opened, collection: collection{
		statement: message.Voted(block), parts: make([]part, 0, r.children.Len()+1),
	}}
	g.collectors = append(g.collectors, c)
	g.opened++
	g.early = slices.DeleteFunc(g.early, func(e earlyVotes) bool {
		if e.Block == block {
			c.put(part{Aggregate: e.Aggregate, from: e.from})
		}
		return e.Block == block
	})
	return c
}

func (r *replica) closeCollectors(done func(*collector) bool) {
	r.aggregation.collectors = slices.DeleteFunc(r.aggregation.collectors, func(c *collector) bool {
		if !done(c) {
			return false
		}
		r.stopWaiting(c)
		return true
	})
}

// forgetVotes drops the votes that the view or the highest QC has overtaken.
func (r *replica) forgetVotes() {
	r.closeCollectors(func(c *collector) bool { return r.overtaken(c.block) })
	r.aggregation.early = slices.DeleteFunc(r.aggregation.early, func(e earlyVotes) bool { return r.overtaken(e.Block) })
}

func (r *replica) overtaken(block message.Ref) bool {
	return block.View < r.view || !block.Above(r.highQC.Block.Rank)
}

// onVotes takes a child's collection. A child speaks for its own subtree only,
// which keeps the children's signers disjoint.
func (r *replica) onVotes(votes *message.Votes, from plan.ID) {
	if r.overtaken(votes.Block) || len(votes.Signers) == 0 {
		return
	}
	shape := r.config.Shape(votes.Block.View)
	if shape.Parent(from) != r.env.Self || !shape.Covers(from, votes.Signers) {
		return
	}
	c := r.aggregation.find(votes.Block)
	if c == nil {
		r.bufferEarly(earlyVotes{Votes: *votes, from: from})
	} else if c.put(part{Aggregate: votes.Aggregate, from: from}) {
		r.advance(c)
	}
}

// bufferEarly makes room at the sender's own cost, so that no child can crowd out another.
func (r *replica) bufferEarly(votes earlyVotes) {
	early := r.aggregation.early
	held := 0
	oldest := 0
	for i := len(early) - 1; i >= 0; i-- {
		if early[i].from == votes.from {
			held++
			oldest = i
		}
	}
	if held == r.config.Window {
		r.aggregation.early = slices.Delete(early, oldest, oldest+1)
	}
	r.aggregation.early = append(r.aggregation.early, votes)
}

// sendVote starts the replica's own vote on its way up, for the first time or again.
func (r *replica) sendVote(vote message.Votes) {
	c := r.openCollector(vote.Block)
	if c != nil {
		c.put(part{Aggregate: vote.Aggregate, from: r.env.Self, trusted: true})
		c.sent = 0
		r.advance(c)
	} else if !r.overtaken(vote.Block) {
		r.out.Send(r.shape.Parent(r.env.Self), vote.Encode())
	}
}

// advance acts on a collector that has grown. What comes after a deadline gets
// another, so that stragglers go up together.
func (r *replica) advance(c *collector) {
	switch {
	case r.isLeader():
		r.certify(c)
	case r.children.Within(c.heard):
		r.passUp(c)
	case !c.waiting:
		c.waiting = true
		r.out.SetTimer(c.timer, time.Duration(r.shape.Height(r.env.Self))*r.config.ChildWait)
	}
}

func (r *replica) onCollectorDeadline(timer node.Timer) {
	for _, c := range r.aggregation.collectors {
		if c.timer == timer {
			c.waiting = false
			r.passUp(c)
		}
	}
}

// passUpAll ends every wait at once.
func (r *replica) passUpAll() {
	for _, c := range r.aggregation.collectors {
		if c.waiting {
			r.passUp(c)
		}
	}
}

func (r *replica) passUp(c *collector) {
	r.stopWaiting(c)
	if c.count <= c.sent {
		return
	}
	total := c.sum(&r.verifier)
	if c.count > c.sent {
		c.sent = c.count
		r.out.Send(r.shape.Parent(r.env.Self), message.Votes{Block: c.block, Aggregate: total}.Encode())
	}
}

func (r *replica) stopWaiting(c *collector) {
	if c.waiting {
		c.waiting = false
		r.out.CancelTimer(c.timer)
	}
}

func (r *replica) certify(c *collector) {
	total, complete := c.certificate(&r.verifier)
	if complete {
		qc := message.QC{Block: c.block, Aggregate: total}
		r.verifier.remember(qc)
		r.out.Point(PointQC, qc.Block.Height)
		r.raiseHighQC(qc, r.env.Self)
	}
}
