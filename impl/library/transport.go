package library

import (
	"context"
	"errors"
	"runtime"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/node"
)

// ErrClosed ends the calls and connections of a node that is dead.
var ErrClosed = errors.New("the node is closed")

// Message is what a member sent. Faults may lose, repeat, delay or reorder it.
type Message struct {
	// From sent Data, which must not be changed.
	From plan.ID
	Data []byte

	host *Host
	// call is zero for a one-way message.
	call uint64
}

// Reply answers a message that came from Call or Begin, at any later time. For one from Send it does nothing.
func (m Message) Reply(data []byte) {
	if m.call != 0 {
		m.host.send(m.From, frame{replyFrame, m.call, data})
	}
}

// Send sends a one-way message to a member, which may be this one. The data must never change afterwards.
func (h *Host) Send(to plan.ID, data []byte) { h.send(to, frame{kind: oneWayFrame, payload: data}) }

// Call sends a request to a member and waits for the reply. A member that is down
// or cut off gives no sign of it, so the context should have a timeout.
func (h *Host) Call(ctx context.Context, to plan.ID, request []byte) ([]byte, error) {
	return h.Begin(to, request).Wait(ctx)
}

// Call is a request that is under way.
type Call struct {
	host  *Host
	to    plan.ID
	id    uint64
	reply chan []byte
}

// Begin is Call without the wait, for a pipeline: requests leave in the order of the calls to Begin.
func (h *Host) Begin(to plan.ID, request []byte) *Call {
	c := &Call{host: h, to: to, reply: make(chan []byte, 1)}
	h.Do(func(*node.Effects) {
		h.lastID++
		c.id = h.lastID
		h.calls[c.id] = c
		if h.closed {
			h.failCalls()
		}
	})
	h.send(to, frame{callFrame, c.id, request})
	return c
}

// Wait returns the reply, the context's error or ErrClosed. Call it once.
func (c *Call) Wait(ctx context.Context) ([]byte, error) {
	select {
	case reply, answered := <-c.reply:
		if !answered {
			return nil, ErrClosed
		}
		return reply, nil
	case <-ctx.Done():
		c.host.Do(func(*node.Effects) { delete(c.host.calls, c.id) })
		return nil, ctx.Err()
	}
}

// send yields, as a system call would, so that the seed can put another goroutine's work in between.
func (h *Host) send(to plan.ID, f frame) {
	defer runtime.Gosched()
	if to == h.Self && f.kind == replyFrame {
		h.finishCall(to, f)
		return
	}
	h.Do(func(out *node.Effects) {
		if to == h.Self {
			h.inbox = append(h.inbox, node.Event{Kind: node.Message, From: to, Data: f.encode()})
		} else {
			out.Send(to, f.encode())
		}
	})
}

func (h *Host) finishCall(from plan.ID, reply frame) {
	h.Do(func(*node.Effects) {
		c := h.calls[reply.id]
		if c != nil && c.to == from {
			delete(h.calls, reply.id)
			c.reply <- reply.payload
		}
	})
}

func (h *Host) failCalls() {
	for _, c := range h.calls {
		close(c.reply)
	}
	clear(h.calls)
}
