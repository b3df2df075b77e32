package kauriattack

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// rivalBranches, as leader, gets two branches certified by turns, within a view or from one view to the
// next, and keeps the newest QC of each to itself. After some turns it shows both QCs, and forks again.
// It knows no voting rule: it offers blocks, and builds on whichever a quorum votes for.
// Under another leader it votes for every block of a fellow target.
func rivalBranches(s byzantine.Setup) byzantine.Step {
	b := &brancher{forger: forger{attacker: newAttacker(s)}}
	b.pad = b.padAtRandom
	return b.run(strategy{onReceive: b.onReceive, onSend: b.onSend, tick: b.voteForLatest, onAlarm: b.onAlarm})
}

type brancher struct {
	forger
	made ownBlocks
	// view is the latest that it leads, and tc opened that.
	view uint64
	tc   message.TC
	// top is the greatest height certified in the view, or 0.
	top uint64

	// current is the branch that was certified last. rival may be nil.
	current, rival *branch
	// extensions counts the blocks left in the current branch's turn, and turns the changes of branch left.
	extensions, turns int
	// signers is how many votes it takes for a QC.
	signers int

	round
}

// branch is a line of certified blocks.
type branch struct {
	// qcs are its latest, oldest first.
	qcs []message.QC
	// audience is shown its blocks first. The other replicas are not bound by them.
	audience plan.Set
}

func (b *branch) tip() message.QC { return b.qcs[len(b.qcs)-1] }

func (b *brancher) onReceive(from plan.ID, m message.Message) bool {
	switch m := m.(type) {
	case message.Proposal:
		leader := b.shape(m.Block.View).Leader
		if from == leader && b.Plan.SetOf(b.Fault.Target).Has(leader) {
			b.forge(plan.SetOf(leader), b.signer.Vote(m.Block.Ref))
		}
	case message.Votes:
		b.onVotes(m)
	case message.Fetch:
		return b.made.serve(b.attacker, m, from)
	}
	return false
}

// onSend takes the inner node's first proposal of a view as the sign that a quorum has entered it.
func (b *brancher) onSend(_ plan.ID, m message.Message) bool {
	p, isProposal := m.(message.Proposal)
	if !isProposal || !b.leads(p.Block.View) {
		return false
	}
	if p.Block.View > b.view {
		b.open(p)
	}
	return true
}

func (b *brancher) open(first message.Proposal) {
	public := first.Block.Justify
	switch {
	case b.top == 0:
		// Nothing was certified in its last view, so its branches lead nowhere.
		b.startFrom(public)
	case public.Block.Above(b.current.tip().Block.Rank):
		// Another leader has had a turn.
		hidden := b.current
		b.startFrom(public)
		b.rival = hidden
		b.extensions = 0
	}
	b.view = first.Block.View
	b.tc = first.TC
	b.top = 0
	b.nextRound()
}

func (b *brancher) startFrom(qc message.QC) {
	b.current = &branch{qcs: []message.QC{qc}}
	b.planFork()
}

// planFork draws how the next two branches are to grow.
func (b *brancher) planFork() {
	b.rival = nil
	b.extensions = 1 + b.Rand.IntN(4)
	b.turns = oneOf(b.attacker, 1, 1, 2, 3, 3, 4)
	b.signers = b.config.Quorum
	if b.oneIn(12) {
		b.signers--
	}
	b.current.audience = b.drawAudience()
}

// drawAudience returns all the replicas, or just enough for a QC.
func (b *brancher) drawAudience() plan.Set {
	if b.signers == b.config.Quorum && b.oneIn(2) {
		return b.others
	}
	honest := b.shuffledHonest()
	spared := min(len(honest), b.config.Members-b.signers)
	return b.others.Without(plan.SetOf(honest[:spared]...))
}

// nextRound offers the next blocks. Of several, a replica votes for the first that its rules allow.
func (b *brancher) nextRound() {
	b.beginRound()
	if b.turns == 0 && b.extensions == 0 {
		b.showRival()
		b.planFork()
	}
	if b.extensions > 0 {
		b.offerOn(b.current)
		return
	}
	if b.rival == nil {
		depth := min(len(b.current.qcs)-1, 1+b.Rand.IntN(3))
		b.rival = &branch{qcs: slices.Clone(b.current.qcs[:len(b.current.qcs)-depth]), audience: b.drawAudience()}
	}
	b.offerOn(b.rival)
	// Within a view it mostly lets a refusal end the view, and tries again in the next.
	if b.top == 0 || b.oneIn(6) {
		b.offerOn(b.current)
	}
}

// showRival gives the rival's last QC to one replica or all. It does so in a block, since a replica acts on a bare QC only if that is its highest.
func (b *brancher) showRival() {
	if b.rival == nil {
		return
	}
	to := b.others
	honest := b.shuffledHonest()
	if len(honest) > 0 && b.oneIn(2) {
		to = plan.SetOf(honest[0])
	}
	qc := b.rival.tip()
	b.forge(to, message.Proposal{Block: b.made.add(b.draft(b.view, qc.Block, qc).Seal(b.signer.Propose)), TC: b.tc})
}

// onCertified moves on with the branch that got a QC.
func (b *brancher) onCertified(on *branch, qc message.QC) {
	const mostQCs = 5
	on.qcs = keepLast(append(on.qcs, qc), mostQCs)
	b.top = max(b.top, qc.Block.Height)
	switch {
	case on == b.rival:
		b.current, b.rival = b.rival, b.current
		b.turns--
		b.extensions = oneOf(b.attacker, 0, 0, 0, 1, 1, 2)
	case b.extensions > 0:
		b.extensions--
	default:
		// The replicas have refused the rival.
		b.turns = 0
	}
}
