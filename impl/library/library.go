// Package library runs ordinary Go code, with goroutines, timers and blocking calls,
// as a node in the simulator. The code sees virtual time, and reaches the network and
// the disk through a Host. Build with "faultline overlay" to make a seed repeat.
package library

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/bubble"
)

// Start begins one life of a node, from what its disk holds. It may block, and
// start goroutines. Messages, requests and actions wait until it returns.
type Start func(h *Host) Handlers

// Handlers take what reaches a node. Any may be nil. Each call has a goroutine of its
// own and may block; the next begins only when all of the node's goroutines are blocked.
type Handlers struct {
	// Message takes what a member gave to Send, Call or Begin.
	Message func(Message)
	// Request takes a client's message, which is for store.Machine's Request.
	Request func(node.Event)
	// Action takes a node.Action or node.Configure event.
	Action func(node.Event)
	// Close stops the library's goroutines, and frees what else it holds. The node is dead
	// by then: nothing leaves it, calls fail, and syncs return at once without storing.
	Close func()
	// String dumps the node's state for a person, in a few lines.
	String func() string
}

// Node returns the step function that runs the library.
func (start Start) Node(env node.Env) node.Node {
	h := &Host{
		Env:    env,
		syncs:  map[node.Timer]pendingSync{},
		calls:  map[uint64]*Call{},
		disk:   cachedDisk{under: env.Disk, values: map[node.Key][]byte{}},
		lastID: uint64(env.Rand.Uint32()),
	}
	h.Disk = &h.disk
	l := &life{host: h, start: start, bubble: bubble.New(env.Rand), alarm: bubble.Never}
	env.OnClose(l.close)
	return l
}

// Host is the machine under one life of a node. Any of the node's goroutines may call its methods.
type Host struct {
	// Env's Disk shows each write at once. Its Rand and Keys are not safe for several
	// goroutines, so use them inside Do.
	node.Env
	disk       cachedDisk
	writesFail atomic.Bool

	// mutex guards the rest.
	mutex sync.Mutex
	out   node.Effects
	// handlers is nil until Start returns, and inbox holds what waits for them.
	handlers *Handlers
	inbox    []node.Event
	closed   bool

	calls map[uint64]*Call
	// conns holds the ends of connections, oldest first. resender is set while any may have something to resend.
	conns    []*conn
	listener *listener
	resender *time.Timer
	// lastID numbers calls and the ends of connections. It starts at random, so that a late reply to an earlier life matches none.
	lastID uint64

	syncs    map[node.Timer]pendingSync
	lastSync node.Timer
	// syncsInARow counts the syncs that led to this step, each begun as the one before it ended.
	syncsInARow int
}

// Do lets f add effects, such as points and the output of store.Machine. It must not block or call the Host's methods.
func (h *Host) Do(f func(out *node.Effects)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	start := len(h.out.List)
	f(&h.out)
	h.disk.note(h.out.List[start:])
}

// Point is node.Effects.Point.
func (h *Host) Point(name string, value uint64) {
	h.Do(func(out *node.Effects) { out.Point(name, value) })
}

// Write adds a line to the node's log, which makes the Host an io.Writer for a library's logger.
func (h *Host) Write(line []byte) (int, error) {
	h.Do(func(out *node.Effects) { out.Logf("%s", bytes.TrimSuffix(line, []byte("\n"))) })
	return len(line), nil
}
