package scp

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds how a node answers a request. Answers are ordinary statements,
// which the asker judges as ever.

// flood is the last request of an asker that the node passed on.
type flood struct {
	slot uint64
	at   time.Duration
}

func (n *replica) onRequest(from plan.ID, m statement.Message) {
	r := m.Request
	self := n.env.Self
	if !n.gossip.neighbours.Has(from) {
		return
	}
	direct := len(r.Trail) <= 1
	first := len(r.Trail) > 0 && n.forwardFlood(from, m)
	if !first && !direct {
		return
	}
	answer := statement.Message{Head: n.slot.index}
	if direct {
		n.noteRequest(from, r)
	} else {
		answer.Route = slices.Clone(r.Trail)
		slices.Reverse(answer.Route)
	}
	switch {
	case direct && r.Helpers.Has(self):
		answer.Statements = n.statementsFor(r, true)
	// A neighbour on the same slot hears the node's own rebroadcast.
	case r.Wanted.Has(self) && (!direct || r.Slot < n.slot.index):
		answer.Statements = n.statementsFor(r, false)
	}
	if len(answer.Statements) > 0 {
		n.out.Send(from, answer.Encode())
	}
}

// forwardFlood passes a flooded request on, unless it has just done so, and reports whether it did.
func (n *replica) forwardFlood(from plan.ID, m statement.Message) bool {
	g := &n.gossip
	onward := *m.Request
	asker := onward.Trail[0]
	last, seen := g.floods[asker]
	repeated := seen && onward.Slot <= last.slot && (n.now-last.at).Abs() < n.settings.Rebroadcast/2
	if repeated || onward.Trail[len(onward.Trail)-1] != from || slices.Contains(onward.Trail, n.env.Self) {
		return false
	}
	g.floods[asker] = flood{slot: onward.Slot, at: n.now}
	to := g.neighbours.Without(plan.SetOf(onward.Trail...))
	onward.Trail = append(slices.Clone(onward.Trail), n.env.Self)
	n.out.Multicast(to, statement.Message{Head: n.slot.index, Request: &onward}.Encode())
	return true
}

// statementsFor gathers the node's statements on the slots asked for, from disk
// and then from the current slot, with or without those of its peers.
func (n *replica) statementsFor(r *statement.Request, withPeers bool) statement.Bundle {
	var answer statement.Bundle
	for i := range min(r.Count, n.settings.window) {
		index := r.Slot + i
		switch {
		case index > n.slot.index || len(answer) >= n.settings.answerBytes:
			return answer
		case index < n.slot.index:
			proof := statement.Bundle(n.store.Proof(index))
			own := new(statement.Envelope)
			if !withPeers && proof.Next(own) {
				proof = own.Raw
			}
			answer = append(answer, proof...)
		case withPeers:
			for _, table := range n.slot.tables() {
				for id, entry := range table.entries {
					if r.Lacking.Has(plan.ID(id)) && len(answer) < largestStatement {
						answer = append(answer, entry.signed...)
					}
				}
			}
		default:
			answer = append(answer, n.ownStatements()...)
		}
	}
	return answer
}
