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
	nominations, ballots board
}

func (s *slot) boards() [2]*board { return [2]*board{&s.nominations, &s.ballots} }

func (s *slot) boardFor(kind statement.Kind) *board {
	if kind == statement.Nominate {
		return &s.nominations
	}
	return &s.ballots
}

// slots holds the current slot, the later ones that peers have spoken on, and
// the previous one, whose late statements may still need relaying.
type slots struct {
	slot, previous *slot
	window         [Window]*slot
	spare          *slot
}

// slotAt returns a slot of the window.
func (n *replica) slotAt(index uint64) *slot {
	s := &n.window[index%Window]
	if *s == nil {
		if n.spare == nil {
			members := n.net.members()
			n.spare = &slot{nominations: board{seats: make([]seat, members)}, ballots: board{seats: make([]seat, members)}}
		}
		*s, n.spare = n.spare, nil
		(*s).index = index
	}
	return *s
}

// openSlot starts afresh on the slot after the log, with what peers have said on it.
func (n *replica) openSlot(own *quorumSet) {
	n.slot = n.slotAt(n.store.Height() + 1)
	n.useQuorumSet(own)
	n.rested, n.knownValid = false, n.knownValid[:0]
	for id := range plan.ID(n.net.members()) {
		n.admitEarlyStatements(id)
	}
	n.nomination = nomination{
		lottery: lottery{slot: n.slot.index, previous: n.lastHash},
		own:     n.takeSeat(statement.Nominate),
	}
	n.ballots = ballots{phase: statement.Prepare, own: n.takeSeat(statement.Prepare)}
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
	n.voter.quorum, n.contenders = own, n.net.weigh(n.env.Self, own)
	if former != nil && !bytes.Equal(former.encoded, own.encoded) {
		n.out.Point(pointReconfigured, n.slot.index)
		// The request tells newly trusted nodes that they have a listener.
		n.gossip.due = &plea{count: 1}
	}
}

// admitEarlyStatements finishes with what a peer said before the slot opened,
// when no value could be judged yet.
func (n *replica) admitEarlyStatements(id plan.ID) {
	if id == n.env.Self {
		return
	}
	if said := n.slot.ballots.seats[id].camp; said != nil && !n.validBallots(&said.Body) {
		n.slot.ballots.unseat(id)
	}
	for _, board := range n.slot.boards() {
		if set := board.seats[id].quorum; set != nil && n.trust.nodes.Has(id) {
			n.trust.note(id, set)
		}
	}
}

// takeSeat puts an empty statement of the node's own on a board.
func (n *replica) takeSeat(kind statement.Kind) *statement.Body {
	board := n.slot.boardFor(kind)
	own := board.found(&statement.Body{Kind: kind}, nil)
	board.sit(n.env.Self, seat{camp: own, quorum: n.voter.quorum})
	return &own.Body
}

// closeDecidedSlots hands each externalized value to the store, in order. The
// statements that peers sent ahead may decide many slots at once.
func (n *replica) closeDecidedSlots() {
	for n.ballots.phase == statement.Externalize {
		n.out.Point(pointExternalize, n.slot.index)
		n.stopTimers()
		x, parent, externalize := n.ballots.c.Value, n.lastHash, n.sign(n.ballots.own)
		n.last, n.lastHash = x, x.Hash()
		n.store.Commit(store.Decided{ID: n.lastHash, Parent: parent, Batch: x.Batch(), Proof: n.proof(externalize)}, n.out)
		n.gossip.outbox = append(n.gossip.outbox, externalize...)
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
	n.previous, n.window[n.slot.index%Window] = n.slot, nil
}
