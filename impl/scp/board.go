package scp

import (
	"bytes"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// board holds each sender's newest NOMINATE, or newest ballot statement, on one
// slot. Senders who say the same thing share a camp, so that a body is decoded
// once and a vote costs by the number of opinions and not of nodes.
type board struct {
	camps []*camp
	seats []seat
	spare []*camp
}

type camp struct {
	statement.Body
	// encoded is nil for the node's own camp, which changes in place and which nobody joins.
	encoded []byte
	senders plan.Set
}

type seat struct {
	camp   *camp
	quorum *quorumSet
	// signed is the statement as it was sent.
	signed statement.Bundle
}

// find returns the camp of an encoded body, or nil.
func (b *board) find(encoded []byte) *camp {
	for _, c := range b.camps {
		if bytes.Equal(c.encoded, encoded) {
			return c
		}
	}
	return nil
}

// found opens a camp, in which somebody must then sit.
func (b *board) found(body *statement.Body, encoded []byte) *camp {
	if len(b.spare) == 0 {
		b.spare = append(b.spare, &camp{senders: make(plan.Set, (len(b.seats)+63)/64)})
	}
	c := b.spare[len(b.spare)-1]
	b.spare, b.camps = b.spare[:len(b.spare)-1], append(b.camps, c)
	c.Body, c.encoded = *body, encoded
	return c
}

// sit replaces a sender's statement with one of another camp.
func (b *board) sit(sender plan.ID, s seat) {
	b.unseat(sender)
	s.camp.senders.Add(sender)
	b.seats[sender] = s
}

func (b *board) unseat(sender plan.ID) {
	c := b.seats[sender].camp
	if c == nil {
		return
	}
	b.seats[sender] = seat{}
	if c.senders.Remove(sender); c.senders.Len() == 0 {
		at := slices.Index(b.camps, c)
		b.camps = slices.Delete(b.camps, at, at+1)
		b.release(c)
	}
}

// release keeps a camp for another use, but not its statement, which may be large.
func (b *board) release(c *camp) {
	clear(c.senders)
	*c = camp{senders: c.senders}
	b.spare = append(b.spare, c)
}

func (b *board) clear() {
	for _, c := range b.camps {
		b.release(c)
	}
	clear(b.seats)
	b.camps = b.camps[:0]
}
