package kauriattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// forgeChain shows each half of the replicas a chain of its own, long enough to commit, in which
// every QC is forged. The blocks are of the next view that the node leads, so their signatures hold.
// It also spreads TCs whose true signatures are one too few.
func forgeChain(s byzantine.Setup) byzantine.Step {
	c := &chainForger{forger: forger{attacker: newAttacker(s)}}
	c.pad = c.padAtRandom
	if rogues(s.Plan).Has(s.Self) {
		c.pad = c.padWithVictims
	}
	return c.run(strategy{onReceive: c.onReceive, tick: c.tick})
}

type chainForger struct {
	forger
	made ownBlocks
	// timeouts sums those of the latest view.
	timeouts message.TC
}

func (c *chainForger) onReceive(from plan.ID, m message.Message) bool {
	switch m := m.(type) {
	case message.Fetch:
		return c.made.serve(c.attacker, m, from)
	case message.Timeout:
		c.gatherTimeout(m.View, message.Single(from, m.Share))
	}
	return false
}

func (c *chainForger) gatherTimeout(view uint64, share message.Aggregate) {
	if view != c.timeouts.View {
		c.timeouts = message.TC{View: view, Aggregate: message.Single(c.Self, c.signer.TimeOut(view))}
	}
	if c.add(&c.timeouts.Aggregate, share) && c.timeouts.Signers.Len() == c.config.Quorum-1 {
		c.announce(c.others, view, message.Certificates{TC: c.timeouts})
	}
}

func (c *chainForger) tick() {
	if len(c.made) > 0 && !c.actsNow() {
		return
	}
	base := oneOf(c.attacker, c.latest(), c.anyRecent()).Justify
	view := c.nextViewLed(c.latest().View)
	others := c.others.IDs()
	half := len(others) / 2
	c.show(plan.SetOf(others[:half]...), view, base)
	c.show(plan.SetOf(others[half:]...), view, base)
}

// show proposes a chain, or names its top and leaves the replicas to fetch it, if they can.
func (c *chainForger) show(to plan.Set, view uint64, qc message.QC) {
	const longest = 4
	proposes := c.oneIn(3)
	withholds := !proposes && c.oneIn(3)
	tc := message.TC{View: view - 1, Aggregate: c.pad(c.signer.TimeOut(view - 1))}
	for range oneOf(c.attacker, 1, longest, longest) {
		b := c.draft(view, qc.Block, qc).Seal(c.signer.Propose)
		if !withholds {
			c.made.add(b)
		}
		if proposes {
			c.forge(to, message.Proposal{Block: b, TC: tc})
		}
		qc = c.qcFor(b.Ref)
	}
	c.announce(to, view, message.Certificates{HighQC: qc})
}
