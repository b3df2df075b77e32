package host

import (
	"context"
	"math"
	"net"
	"slices"
	"sync"

	"github.com/faultline/faultline/harness/plan"
)

// stranger is the peer of a call that has not said hello yet.
const stranger plan.ID = math.MaxUint16

// call is one connection, from the attempt to make it.
type call struct {
	peer     plan.ID
	outgoing bool
	ctx      context.Context
	end      context.CancelFunc
	// conn is nil until it carries messages. calls.mu guards it.
	conn *net.TCPConn
}

func (c *call) reset() {
	if c.conn != nil {
		_ = c.conn.SetLinger(0) // It fails only if the connection is gone already.
	}
	c.end()
}

// calls lists a transport's calls, oldest first.
type calls struct {
	mu   sync.Mutex
	list []*call
}

// open adds a call. If there are then too many of its direction with that peer, it resets the oldest.
func (cs *calls) open(ctx context.Context, peer plan.ID, outgoing bool, most int) *call {
	c := &call{peer: peer, outgoing: outgoing}
	c.ctx, c.end = context.WithCancel(ctx)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.list = append(cs.list, c)
	for _, other := range slices.Backward(cs.list) {
		if other.peer != peer || other.outgoing != outgoing {
			continue
		}
		if most--; most < 0 {
			other.reset()
		}
	}
	return c
}

func (cs *calls) connect(c *call, conn *net.TCPConn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.conn = conn
}

func (cs *calls) forget(c *call) {
	c.end()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.list = slices.DeleteFunc(cs.list, func(other *call) bool { return other == c })
}

// each visits the calls that have not ended.
func (cs *calls) each(visit func(*call)) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.list {
		if c.ctx.Err() == nil {
			visit(c)
		}
	}
}
