package host

import (
	"bufio"
	"context"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/faultline/faultline/harness/plan"
)

// Redial is the least time between two attempts to reach a peer.
const Redial = 100 * time.Millisecond

// Transport is one actor's end of its TCP connections. Between nodes each
// direction has a connection of its own, so that cutting one leaves the other
// its acknowledgements. A client's connection also carries the replies, since
// nobody can call a client.
type Transport struct {
	plan   *plan.Plan
	self   plan.ID
	secret []byte
	// outboxes is complete before any goroutine starts.
	outboxes map[plan.ID]*outbox
	inbox    chan message
	// room is taken by the bytes of each message in the inbox.
	room *semaphore.Weighted

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	calls calls
}

// NewTransport returns a transport that is not yet connected. All actors of a run share the secret.
func NewTransport(p *plan.Plan, self plan.ID, secret []byte) *Transport {
	t := &Transport{
		plan: p, self: self, secret: secret, outboxes: map[plan.ID]*outbox{},
		inbox: make(chan message, inboxMessages), room: semaphore.NewWeighted(inboxBytes),
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	for id := range plan.ID(len(p.Nodes)) {
		t.outboxes[id] = newOutbox()
	}
	for i := 0; i < len(p.Clients) && !self.IsClient(); i++ {
		t.outboxes[plan.FirstClient+plan.ID(i)] = newOutbox()
	}
	return t
}

// Close ends every connection and the listener.
func (t *Transport) Close() {
	t.cancel()
	t.running.Wait()
}

// Dial keeps up a connection to each other node, at the addresses listed by ID.
func (t *Transport) Dial(addresses []string) {
	for i, address := range addresses {
		if peer := plan.ID(i); t.plan.Identity(peer) != t.plan.Identity(t.self) {
			t.running.Go(func() { t.keepCalling(peer, address) })
		}
	}
}

func (t *Transport) keepCalling(peer plan.ID, address string) {
	dialer := net.Dialer{Control: tuneSocket}
	for t.ctx.Err() == nil {
		again := time.After(Redial)
		c := t.calls.open(t.ctx, peer, true, 1)
		// What waited for this attempt is lost with it, as all is that goes to a dead node.
		opening := append(hello(t.secret, t.self, peer), t.outboxes[peer].take()...)
		if conn, err := dialer.DialContext(c.ctx, "tcp", address); err == nil {
			t.converse(c, conn.(*net.TCPConn), opening)
		}
		t.calls.forget(c)
		select {
		case <-again:
		case <-t.ctx.Done():
		}
	}
}

// Accept serves the actors that call on the listener.
func (t *Transport) Accept(listener *net.TCPListener) {
	context.AfterFunc(t.ctx, func() { _ = listener.Close() })
	t.running.Go(func() {
		for t.ctx.Err() == nil {
			if conn, err := listener.AcceptTCP(); err == nil {
				greeting := t.calls.open(t.ctx, stranger, false, callsOfStrangers)
				t.running.Go(func() { t.answer(greeting, conn) })
			} else if t.ctx.Err() == nil {
				time.Sleep(Redial)
			}
		}
	})
}

func (t *Transport) answer(greeting *call, conn *net.TCPConn) {
	const helloWait = 30 * time.Second
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	spare, impatience := context.AfterFunc(greeting.ctx, hangUp), time.AfterFunc(helloWait, greeting.end)
	peer, genuine := readHello(conn, t.secret, t.self)
	impatience.Stop()
	inTime := spare()
	t.calls.forget(greeting)
	if !inTime || !genuine || !t.plan.Has(peer) || t.plan.Identity(peer) == t.plan.Identity(t.self) {
		return
	}
	most := callsOfNode
	if peer.IsClient() {
		most = callsOfClient
	}
	c := t.calls.open(t.ctx, peer, false, most)
	defer t.calls.forget(c)
	t.converse(c, conn, nil)
}

// converse carries messages until the connection or the call ends.
func (t *Transport) converse(c *call, conn *net.TCPConn, opening []byte) {
	t.calls.connect(c, conn)
	context.AfterFunc(c.ctx, func() { _ = conn.Close() })
	var writer sync.WaitGroup
	defer writer.Wait()
	defer c.end()
	if c.outgoing || c.peer.IsClient() {
		writer.Go(func() {
			defer c.end()
			if _, err := conn.Write(opening); err == nil {
				t.outboxes[c.peer].drain(c.ctx, conn)
			}
		})
	}
	for r := bufio.NewReaderSize(conn, 16<<10); ; {
		m, err := readFrame(r, c.peer)
		if err != nil || t.room.Acquire(c.ctx, int64(len(m.data))) != nil {
			return
		}
		select {
		case t.inbox <- m:
		case <-c.ctx.Done():
			t.room.Release(int64(len(m.data)))
			return
		}
	}
}

// abort resets the calls that match, losing what they hold, and counts them.
func (t *Transport) abort(match func(*call) bool) (calls uint64) {
	t.calls.each(func(c *call) {
		if !match(c) {
			return
		}
		if c.reset(); c.outgoing {
			t.outboxes[c.peer].take()
		}
		calls++
	})
	return calls
}

// settle gives what was sent a moment to reach the kernel, which delivers it after the process dies.
func (t *Transport) settle() {
	const patience = 200
	waits := 0
	for _, o := range t.outboxes {
		for ; o.busy() && waits < patience; waits++ {
			time.Sleep(time.Millisecond)
		}
	}
}
