package library

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// address is a member's name.
type address string

func (address) Network() string  { return "faultline" }
func (a address) String() string { return string(a) }

// DialContext opens a connection to the member of that name, which behaves as one of TCP does. Each Write is one
// message on the network, which is sent again until it arrives. A member that is down or cut off gives no sign
// of it, so the context should have a timeout. One that has restarted resets its old connections as they are used.
func (h *Host) DialContext(ctx context.Context, member string) (net.Conn, error) {
	peer, found := h.Plan.Find(member)
	if !found || peer.IsClient() {
		return nil, fmt.Errorf("dial %q: no member has that name", member)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.closed {
		return nil, ErrClosed
	}
	c := h.newConn(peer, 0)
	c.push(openSegment, nil)
	defer context.AfterFunc(ctx, c.wake)()
	for c.received == 0 && c.err == nil && ctx.Err() == nil {
		c.changed.Wait()
	}
	if c.received == 0 {
		c.end(ctx.Err())
		return nil, &net.OpError{Op: "dial", Net: c.RemoteAddr().Network(), Addr: c.RemoteAddr(), Err: c.err}
	}
	return c, nil
}

// DialTimeout is DialContext with a timeout. As in package net, zero means none.
func (h *Host) DialTimeout(member string, timeout time.Duration) (net.Conn, error) {
	if timeout == 0 {
		return h.DialContext(context.Background(), member)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return h.DialContext(ctx, member)
}

// Listen returns the node's one listener, whose address is its name. While there is none, dials are refused.
func (h *Host) Listen() net.Listener {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.listener == nil {
		h.listener = &listener{host: h}
		h.listener.changed.L = &h.mutex
	}
	return h.listener
}

type listener struct {
	host    *Host
	changed sync.Cond
	backlog []*conn
}

func (l *listener) add(c *conn) {
	l.backlog = append(l.backlog, c)
	l.changed.Broadcast()
}

func (l *listener) Addr() net.Addr { return address(l.host.Plan.Name(l.host.Self)) }

func (l *listener) Accept() (net.Conn, error) {
	l.host.mutex.Lock()
	defer l.host.mutex.Unlock()
	for l.host.listener == l && !l.host.closed {
		if len(l.backlog) > 0 {
			c := l.backlog[0]
			l.backlog = l.backlog[1:]
			return c, nil
		}
		l.changed.Wait()
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.host.mutex.Lock()
	defer l.host.mutex.Unlock()
	if l.host.listener != l {
		return net.ErrClosed
	}
	l.host.listener = nil
	for _, c := range l.backlog {
		c.close()
	}
	l.changed.Broadcast()
	return nil
}

// conn is one end of a connection. The Host's mutex guards it.
type conn struct {
	host *Host
	peer plan.ID
	// remote is 0 until a dial is answered.
	local, remote uint64
	changed       sync.Cond

	// sent counts the segments pushed, and overdue those that were pushed before the last resend.
	sent, overdue uint64
	unacked       []segment
	// received counts the segments taken in, and acknowledged those that the peer has been told of.
	received, acknowledged uint64
	// early holds the segments behind a gap, by seq.
	early  map[uint64]segment
	unread [][]byte

	readDeadline, writeDeadline time.Time
	// closed says that Close was called, and err why the connection is over.
	closed bool
	err    error
}

func (c *conn) LocalAddr() net.Addr  { return address(c.host.Plan.Name(c.host.Self)) }
func (c *conn) RemoteAddr() net.Addr { return address(c.host.Plan.Name(c.peer)) }

func (c *conn) Read(b []byte) (int, error) {
	c.host.mutex.Lock()
	defer c.host.mutex.Unlock()
	err := c.await(&c.readDeadline, func() bool { return len(c.unread) > 0 || len(b) == 0 })
	if err != nil || len(b) == 0 {
		return 0, err
	}
	n := copy(b, c.unread[0])
	c.unread[0] = c.unread[0][n:]
	if len(c.unread[0]) == 0 {
		c.unread = c.unread[1:]
	}
	return n, nil
}

// Write yields, as a system call would.
func (c *conn) Write(b []byte) (int, error) {
	defer runtime.Gosched()
	c.host.mutex.Lock()
	defer c.host.mutex.Unlock()
	err := c.await(&c.writeDeadline, func() bool { return c.err == nil && len(c.unacked) < window })
	if errors.Is(err, io.EOF) {
		return 0, syscall.EPIPE
	}
	if err != nil || len(b) == 0 {
		return 0, err
	}
	c.push(dataSegment, bytes.Clone(b))
	return len(b), nil
}

// await reads the deadline anew at each change, since it also binds a call that is already waiting.
func (c *conn) await(deadline *time.Time, ready func() bool) error {
	for {
		switch {
		case c.closed:
			return net.ErrClosed
		case !deadline.IsZero() && time.Until(*deadline) <= 0:
			return os.ErrDeadlineExceeded
		case ready():
			return nil
		case c.err != nil:
			return c.err
		case deadline.IsZero():
			c.changed.Wait()
		default:
			alarm := time.AfterFunc(time.Until(*deadline), c.wake)
			c.changed.Wait()
			alarm.Stop()
		}
	}
}

func (c *conn) wake() { c.change(func() {}) }

func (c *conn) change(f func()) {
	c.host.mutex.Lock()
	defer c.host.mutex.Unlock()
	f()
	c.changed.Broadcast()
}

func (c *conn) Close() (err error) {
	c.change(func() {
		if c.closed {
			err = net.ErrClosed
		}
		c.close()
	})
	return err
}

func (c *conn) close() {
	open := !c.closed && c.err == nil
	c.closed = true
	if open {
		c.push(closeSegment, nil)
	}
}

func (c *conn) SetDeadline(t time.Time) error {
	c.change(func() { c.readDeadline, c.writeDeadline = t, t })
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.change(func() { c.readDeadline = t })
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.change(func() { c.writeDeadline = t })
	return nil
}
