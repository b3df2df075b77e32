package agent

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/florianl/go-nfqueue/v2"
	"github.com/mdlayher/netlink"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/runtime"
)

const (
	queueNumber = 1
	// The places of two fields in an IPv4 header.
	lengthOffset, sourceOffset, headerSize = 2, 12, 20
)

// holder delays packets in the kernel's queue, as not every kernel has netem.
type holder struct {
	queue *nfqueue.Nfqueue

	mu      sync.Mutex
	chance  *rand.Rand
	links   map[netip.Addr]*heldLink
	tallies map[control.Evidence]uint64
	failure error
}

// heldLink keeps the order of the packets from one node.
type heldLink struct {
	rules     []runtime.LinkRule
	capFreeAt time.Time
	waiting   []heldPacket
}

type heldPacket struct {
	id  uint32
	due time.Time
}

func newHolder() (*holder, error) {
	queue, err := nfqueue.Open(&nfqueue.Config{
		NfQueue: queueNumber, MaxQueueLen: 1 << 16, Copymode: nfqueue.NfQnlCopyPacket, MaxPacketLen: headerSize,
	})
	if err != nil {
		return nil, err
	}
	h := &holder{
		queue: queue, chance: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
		links: map[netip.Addr]*heldLink{}, tallies: map[control.Evidence]uint64{},
	}
	// A burst that overflows the socket loses packets, which TCP repeats.
	_ = queue.Con.SetReadBuffer(4 << 20)
	if err = queue.SetOption(netlink.NoENOBUFS, true); err == nil {
		err = queue.RegisterWithErrorFunc(context.Background(), h.receive, h.fail)
	}
	if err != nil {
		return nil, errors.Join(err, queue.Close())
	}
	return h, nil
}

func (h *holder) fail(err error) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failure = fmt.Errorf("the packet queue failed: %w", err)
	return 1
}

func (h *holder) link(from netip.Addr) *heldLink {
	if h.links[from] == nil {
		h.links[from] = new(heldLink)
	}
	return h.links[from]
}

func (h *holder) set(rules map[netip.Addr][]runtime.LinkRule) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, l := range h.links {
		l.rules = nil
	}
	for from := range rules {
		h.link(from).rules = rules[from]
	}
}

func (h *holder) receive(packet nfqueue.Attribute) int {
	if packet.PacketID == nil || packet.Payload == nil || len(*packet.Payload) < headerSize {
		return 0
	}
	header, now := *packet.Payload, time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	l := h.link(netip.AddrFrom4([4]byte(header[sourceOffset:])))
	wait, overflows := h.hold(l, int(binary.BigEndian.Uint16(header[lengthOffset:])), now)
	if overflows || (packet.Mark != nil && *packet.Mark == doomed) {
		h.decide(*packet.PacketID, nfqueue.NfDrop)
	} else if l.waiting = append(l.waiting, heldPacket{id: *packet.PacketID, due: now.Add(wait)}); len(l.waiting) == 1 {
		time.AfterFunc(wait, func() { h.release(l) })
	}
	return 0
}

func (h *holder) hold(l *heldLink, size int, now time.Time) (wait time.Duration, overflows bool) {
	for _, rule := range l.rules {
		backlog := max(0, l.capFreeAt.Sub(now))
		if rule.Bandwidth > 0 && backlog > runtime.LongestBacklog {
			h.tallies[control.Evidence{Fault: rule.Fault, What: control.PacketsDropped}]++
			overflows = true
			continue
		}
		wait += rule.Delay + runtime.UpTo(h.chance, rule.Jitter)
		if rule.Bandwidth > 0 {
			backlog += rule.Bandwidth.Transfer(size)
			l.capFreeAt, wait = now.Add(backlog), wait+backlog
		}
		h.tallies[control.Evidence{Fault: rule.Fault, What: control.PacketsHeld}]++
	}
	return wait, overflows
}

func (h *holder) release(l *heldLink) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for ; len(l.waiting) > 0; l.waiting = l.waiting[1:] {
		if wait := time.Until(l.waiting[0].due); wait > 0 {
			time.AfterFunc(wait, func() { h.release(l) })
			return
		}
		h.decide(l.waiting[0].id, nfqueue.NfAccept)
	}
}

func (h *holder) decide(packet uint32, verdict int) {
	if err := h.queue.SetVerdict(packet, verdict); err != nil {
		h.failure = fmt.Errorf("releasing a packet: %w", err)
	}
}

// addTallies also reports a failure, after which links lost more than the plan said.
func (h *holder) addTallies(tallies map[control.Evidence]uint64) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for evidence, count := range h.tallies {
		tallies[evidence] += count
	}
	return h.failure
}

func (h *holder) reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, l := range h.links {
		for _, packet := range l.waiting {
			h.decide(packet.id, nfqueue.NfDrop)
		}
		l.waiting = nil
	}
	clear(h.links)
	clear(h.tallies)
}
