package library_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/library"
	"github.com/faultline/faultline/impl/node"
)

// link carries messages between two machines, each of which takes the other for n2.
type link struct {
	ends    [2]*machine
	carried [2]int
	now     time.Duration
	// copies says how often a message arrives.
	copies func() int
	chance *rand.Rand
}

func connect(a, b *machine) *link {
	return &link{ends: [2]*machine{a, b}, copies: func() int { return 1 }, chance: plan.Stream(1)}
}

// run delivers each millisecond's messages in a random order.
func (l *link) run(length time.Duration) {
	for end := l.now + length; l.now < end; l.now += time.Millisecond {
		for i, from := range l.ends {
			from.runUntil(l.now)
			var batch [][]byte
			for _, e := range from.trace[l.carried[i]:] {
				for n := l.copies(); e.Kind == record.Send && n > 0; n-- {
					batch = append(batch, e.Data)
				}
			}
			l.carried[i] = len(from.trace)
			l.chance.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
			for _, data := range batch {
				l.ends[1-i].Step(record.Event{Kind: record.Receive, At: l.now, Peer: 1, Data: data})
			}
		}
	}
}

func script(f func(h *library.Host)) library.Start {
	return func(h *library.Host) library.Handlers {
		f(h)
		return library.Handlers{}
	}
}

func echo(h *library.Host) {
	listener := h.Listen()
	for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
		go func() {
			_, _ = io.Copy(c, c)
			c.Close()
		}()
	}
}

func TestAConnectionDeliversEachByteOnceAndInOrder(t *testing.T) {
	var sent, got bytes.Buffer
	client := boot(t, script(func(h *library.Host) {
		c := node.Must(h.DialTimeout("n2", 0))
		// That is more writes than may be in flight, and nothing comes back to carry the acknowledgements.
		for i := range 600 {
			fmt.Fprint(io.MultiWriter(c, &sent), i, " ")
		}
		c.Close()
	}))
	server := boot(t, script(func(h *library.Host) {
		_, err := got.ReadFrom(node.Must(h.Listen().Accept()))
		fmt.Fprint(h, err)
	}))
	l := connect(client, server)
	l.copies = func() int { return l.chance.IntN(3) }
	l.run(time.Second)
	server.expect(t, record.Log, "<nil>")
	if sent.Len() < 600 || got.String() != sent.String() {
		t.Errorf("the server read %q of %d bytes", got.String(), sent.Len())
	}
	before := len(client.data(record.Send))
	l.run(100 * time.Millisecond)
	if len(client.data(record.Send)) > before {
		t.Error("a connection that is over still sends")
	}
}

func TestHowAConnectionFails(t *testing.T) {
	var errs []error
	ask := func(c net.Conn) error {
		node.Must(c.Write([]byte("?")))
		node.Check(c.SetReadDeadline(time.Now().Add(50 * time.Millisecond)))
		_, err := c.Read(make([]byte, 1))
		return err
	}
	client := boot(t, script(func(h *library.Host) {
		_, err := h.DialTimeout("n1", time.Second)
		errs = append(errs, err)
		c := node.Must(h.DialTimeout("n2", time.Second))
		errs = append(errs, ask(c))
		time.Sleep(100 * time.Millisecond)
		errs = append(errs, ask(c))
		_, err = h.DialTimeout("n2", 20*time.Millisecond)
		errs = append(errs, err)
		time.Sleep(200 * time.Millisecond)
		_, err = c.Write([]byte("?"))
		errs = append(errs, err, c.Close(), c.Close())
	}))
	l := connect(client, boot(t, script(echo)))
	l.run(50 * time.Millisecond)
	l.copies = func() int { return 0 }
	l.run(200 * time.Millisecond)
	l.ends[1], l.carried[1], l.copies = boot(t, script(echo)), 0, func() int { return 1 }
	l.run(200 * time.Millisecond)

	want := []error{syscall.ECONNREFUSED, nil, os.ErrDeadlineExceeded, context.DeadlineExceeded, syscall.ECONNRESET, nil, net.ErrClosed}
	for i := range want {
		if len(errs) != len(want) || !errors.Is(errs[i], want[i]) {
			t.Fatalf("the errors are %v, want %v", errs, want)
		}
	}
}

func TestANodeCanDialItselfButNoStranger(t *testing.T) {
	m := boot(t, script(func(h *library.Host) {
		h.Listen()
		go echo(h)
		c := node.Must(h.DialTimeout("n1", time.Second))
		fmt.Fprint(c, "hello")
		node.Must(io.CopyN(h, c, 5))
		_, err := h.DialTimeout("n9", time.Second)
		fmt.Fprint(h, err)
	}))
	m.expect(t, record.Log, "hello", `dial "n9": no member has that name`)
	m.expect(t, record.Send)
}

func TestFaultsAndReportsSeeEachWrite(t *testing.T) {
	client := boot(t, script(func(h *library.Host) { fmt.Fprint(node.Must(h.DialTimeout("n2", 0)), "hello") }))
	connect(client, boot(t, script(echo))).run(5 * time.Millisecond)
	write := []byte(client.data(record.Send)[1])
	described := library.Describe(write, func(payload []byte) string { return string(payload) })
	if string(library.Payload(write)) != "hello" || !strings.HasSuffix(described, "write 1: hello") {
		t.Errorf("the write reads as %q", described)
	}
	for cut := range write {
		client.Step(record.Event{Kind: record.Receive, At: 5 * time.Millisecond, Peer: 1, Data: write[:cut]})
	}
	client.expect(t, record.Panic)
}

func TestATwinResetsNoConnectionThatMayBeItsSiblings(t *testing.T) {
	client := boot(t, script(func(h *library.Host) {
		node.Must(node.Must(h.DialTimeout("n2", 0)).Write([]byte("?")))
	}))
	connect(client, boot(t, script(echo))).run(10 * time.Millisecond)
	write := record.Event{Kind: record.Receive, Peer: 1, Data: []byte(client.data(record.Send)[1])}
	alone, twin := boot(t, script(echo)), boot(t, script(echo), plan.Node{Name: "n1-twin", TwinOf: "n1"})
	alone.Step(write)
	twin.Step(write)
	if len(alone.data(record.Send)) != 1 {
		t.Error("a node without a twin did not reset a connection that it does not have")
	}
	twin.expect(t, record.Send)
}
