package scp

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/quorum"
	"github.com/faultline/faultline/impl/scp/statement"
)

// stance is how far a statement backs a claim.
type stance uint8

const (
	silent stance = iota
	voted
	accepted
)

// claim tells the stance of any statement on one question.
type claim func(*statement.Body) stance

// voter does federated voting for one node. The node's own statement sits on
// the board like a peer's, and counts only for what it says.
type voter struct {
	self   plan.ID
	quorum *quorumSet
	// backers and accepters are the result of the last poll.
	backers, accepters plan.Set
}

// canAccept holds if a quorum votes for or accepts the claim, or a blocking set accepts it.
func (v *voter) canAccept(b *board, c claim) bool {
	v.poll(b, c)
	return v.isBlocking(v.accepters) || v.holdsQuorum(b, v.backers)
}

// canConfirm holds if a quorum accepts the claim.
func (v *voter) canConfirm(b *board, c claim) bool {
	// Most claims fail on the node's own statement, which saves the poll.
	if c(&b.seats[v.self].camp.Body) != accepted {
		return false
	}
	v.poll(b, c)
	return v.holdsQuorum(b, v.accepters)
}

// senders returns those whose statements pass the test, valid until the next poll.
func (v *voter) senders(b *board, test func(*statement.Body) bool) plan.Set {
	v.poll(b, func(s *statement.Body) stance { return stanceIf(test(s), voted) })
	return v.backers
}

func (v *voter) poll(b *board, c claim) {
	for i := range v.backers {
		v.backers[i], v.accepters[i] = 0, 0
	}
	for _, camp := range b.camps {
		switch c(&camp.Body) {
		case accepted:
			addAll(v.accepters, camp.senders)
			addAll(v.backers, camp.senders)
		case voted:
			addAll(v.backers, camp.senders)
		case silent:
		}
	}
}

func (v *voter) isBlocking(nodes plan.Set) bool { return v.quorum.BlockedBy(nodes) }

// holdsQuorum reports whether some of the nodes, the voter among them, form a
// quorum. It uses the set up.
func (v *voter) holdsQuorum(b *board, nodes plan.Set) bool {
	if !nodes.Has(v.self) || !v.quorum.SatisfiedBy(nodes) {
		return false
	}
	quorum.Prune(nodes, func(id plan.ID) *quorum.Set {
		// Whoever has externalized has seen its own quorum, and needs no other.
		if seat := &b.seats[id]; seat.camp.Kind != statement.Externalize {
			return &seat.quorum.Set
		}
		return nil
	})
	return nodes.Has(v.self)
}

func stanceIf(holds bool, s stance) stance {
	if holds {
		return s
	}
	return silent
}

func addAll(to, nodes plan.Set) {
	for i, word := range nodes {
		to[i] |= word
	}
}
