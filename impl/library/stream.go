package library

import (
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// This file makes ordered, reliable connections of the network's messages. Its functions need the Host's mutex.

const (
	// window is how many segments may await their acknowledgement before Write blocks.
	window = 256
	// A segment is sent again after one to two of these intervals. Most are acknowledged
	// before that by a segment in the other direction, which saves a message of its own.
	resendHops = 16
)

func (h *Host) newConn(peer plan.ID, remote uint64) *conn {
	h.lastID++
	c := &conn{host: h, peer: peer, local: h.lastID, remote: remote}
	c.changed.L = &h.mutex
	h.conns = append(h.conns, c)
	return c
}

// push sends a segment until it is acknowledged.
func (c *conn) push(kind segmentKind, data []byte) {
	s := segment{kind: kind, seq: c.sent, data: data}
	c.sent++
	c.unacked = append(c.unacked, s)
	c.host.resendLater()
	c.transmit(s)
}

func (c *conn) transmit(s segment) {
	s.from, s.to, s.ack = c.local, c.remote, c.received
	c.acknowledged = c.received
	c.host.sendSegment(c.peer, s)
}

func (h *Host) sendSegment(to plan.ID, s segment) {
	if to == h.Self {
		h.receiveSegment(to, s)
	} else {
		h.out.Send(to, s.encode())
	}
}

func (h *Host) resendLater() {
	if h.resender == nil {
		h.resender = time.AfterFunc(resendHops*h.Plan.Hop(), h.resend)
	}
}

// resend takes the mutex itself.
func (h *Host) resend() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.resender = nil
	for _, c := range slices.Clone(h.conns) {
		for _, s := range c.unacked {
			if s.seq < c.overdue {
				c.transmit(s)
			}
		}
		c.overdue = c.sent
		if len(c.unacked) > 0 {
			h.resendLater()
		}
	}
}

func (h *Host) receiveSegment(from plan.ID, s segment) {
	i := slices.IndexFunc(h.conns, func(c *conn) bool { return c.peer == from && c.owns(s) })
	switch {
	case i >= 0:
		h.conns[i].receive(s)
	case s.kind == openSegment && s.to == 0 && h.listener != nil:
		c := h.newConn(from, s.from)
		c.received = 1
		c.push(openSegment, nil)
		h.listener.add(c)
	case len(h.Plan.Instances(h.Self)) > 1:
		// Twins both get each segment, so the connection may be the other's.
	case s.kind != resetSegment:
		h.sendSegment(from, segment{kind: resetSegment, from: s.to, to: s.from})
	}
}

// owns lets an end that dials take the first answer, and one that was accepted a repeat of the dial.
func (c *conn) owns(s segment) bool {
	if s.to == 0 {
		return s.kind == openSegment && s.from == c.remote
	}
	return s.to == c.local && (c.remote == 0 || s.from == c.remote)
}

func (c *conn) receive(s segment) {
	defer c.changed.Broadcast()
	switch {
	case s.kind == resetSegment && c.remote == 0:
		c.end(syscall.ECONNREFUSED)
		return
	case s.kind == resetSegment:
		c.end(syscall.ECONNRESET)
		return
	}
	c.remote = s.from
	for len(c.unacked) > 0 && c.unacked[0].seq < s.ack {
		c.unacked = c.unacked[1:]
	}
	if s.kind != ackSegment {
		c.takeIn(s)
	}
	if c.closed && len(c.unacked) == 0 {
		c.end(io.EOF)
	}
}

// takeIn acknowledges at once only where the sender may be waiting for that.
func (c *conn) takeIn(s segment) {
	repeated := s.seq < c.received
	if s.seq > c.received {
		if c.early == nil {
			c.early = map[uint64]segment{}
		}
		c.early[s.seq] = s
	}
	for next := s.seq == c.received; next; s, next = c.early[c.received] {
		delete(c.early, c.received)
		c.received++
		if s.kind == closeSegment {
			c.end(io.EOF)
		} else if len(s.data) > 0 {
			c.unread = append(c.unread, s.data)
		}
	}
	if repeated || c.err != nil || c.received-c.acknowledged >= window/2 {
		c.transmit(segment{kind: ackSegment})
	}
}

// end forgets the connection. What has arrived can still be read.
func (c *conn) end(err error) {
	if c.err == nil {
		c.err = err
	}
	c.unacked = nil
	c.host.conns = slices.DeleteFunc(c.host.conns, func(other *conn) bool { return other == c })
	c.changed.Broadcast()
}

func (h *Host) failStreams() {
	for len(h.conns) > 0 {
		h.conns[0].end(ErrClosed)
	}
	if h.listener != nil {
		h.listener.changed.Broadcast()
	}
	if h.resender != nil {
		h.resender.Stop()
	}
}
