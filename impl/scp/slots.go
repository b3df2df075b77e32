package scp

import (
	"bytes"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/store"
)

// slot holds the statements on one slot.
type slot struct {
	index                uint64
	nominations, ballots table
}

func (s *slot) tables() [2]*table { return [2]*table{&s.nominations, &s.ballots} }

func (s *slot) tableFor(kind statement.Kind) *table {
	if kind == statement.Nominate {
		return &s.nominations
	}
	return &s.ballots
}

// slots holds the current slot, the later ones that peers have spoken on, and
// the previous one, whose late statements may still need relaying.
type slots struct {
	slot, previous *slot
	window         []*slot
	spare          *slot
}

// slotAt returns a slot of the window.
func (n *replica) slotAt(index uint64) *slot {
	s := &n.window[index%n.settings.window]
	if *s == nil {
		if n.spare == nil {
			members := n.net.members()
			n.spare = &slot{nominations: table{entries: make([]entry, members)}, ballots: table{entries: make([]entry, members)}}
		}
		*s = n.spare
		n.spare = nil
		(*s).index = index
	}
	return *s
}

// openSlot starts afresh on the slot after the log, with what peers have said on it.
func (n *replica) openSlot(own *quorumSet) {
	n.slot = n.slotAt(n.store.Height() + 1)
	n.useQuorumSet(own)
	n.intervalPassed = false
	n.knownValid = n.knownValid[:0]
	for id := range plan.ID(n.net.members()) {
		n.admitEarlyStatements(id)
	}
	n.nomination = nomination{
		leaderDraw: leaderDraw{slot: n.slot.index, previous: n.lastHash},
		own:        n.addOwnStatement(statement.Nominate),
	}
	n.ballots = ballots{phase: statement.Prepare, table: &n.slot.ballots, own: n.addOwnStatement(statement.Prepare)}
	n.ballots.sent = *n.ballots.own
	n.gossip.stalls = 0
	n.out.SetTimer(paceTimer, n.settings.SlotInterval)
	n.advanceBallots()
}

func (n *replica) useQuorumSet(own *quorumSet) {
	n.trust.restart(n.env.Self, own)
	former := n.voter.quorum
	if former == own {
		return
	}
	n.voter.quorum = own
	n.eligible = n.net.leaderWeights(n.env.Self, own)
	if former != nil && !bytes.Equal(former.encoded, own.encoded) {
		n.out.Point(pointReconfigured, n.slot.index)
		// The request tells newly trusted nodes that they have a listener.
		n.gossip.due = &pendingRequest{count: 1}
	}
}

// admitEarlyStatements finishes with what a peer said before the slot opened,
// when no value could be judged yet.
func (n *replica) admitEarlyStatements(id plan.ID) {
	if id == n.env.Self {
		return
	}
	said := n.slot.ballots.entries[id].group
	if said != nil && !n.validBallots(&said.Body) {
		n.slot.ballots.remove(id)
	}
	for _, table := range n.slot.tables() {
		set := table.entries[id].quorum
		if set != nil && n.trust.nodes.Has(id) {
			n.trust.note(id, set)
		}
	}
}

// addOwnStatement puts an empty statement of the node's own in a table.
func (n *replica) addOwnStatement(kind statement.Kind) *statement.Body {
	table := n.slot.tableFor(kind)
	own := table.newGroup()
	own.Kind = kind
	table.add(own, nil)
	table.put(n.env.Self, entry{group: own, quorum: n.voter.quorum})
	return &own.Body
}

// closeDecidedSlots hands each externalized value to the store, in order. The
// statements that peers sent ahead may decide many slots at once.
func (n *replica) closeDecidedSlots() {
	for n.ballots.phase == statement.Externalize {
		n.out.Point(pointExternalize, n.slot.index)
		n.stopTimers()
		x := n.ballots.c.Value
		parent := n.lastHash
		externalize := n.announce(n.ballots.own)
		n.last = x
		n.lastHash = x.Hash()
		n.store.Commit(store.Decided{ID: n.lastHash, Parent: parent, Batch: x.Batch(), Proof: n.proof(externalize)}, n.out)
		n.retireSlot()
		n.openSlot(n.configured)
	}
}

func (n *replica) retireSlot() {
	if n.previous != nil {
		n.previous.nominations.clear()
		n.previous.ballots.clear()
		n.spare = n.previous
	}
	n.previous = n.slot
	n.window[n.slot.index%n.settings.window] = nil
}
