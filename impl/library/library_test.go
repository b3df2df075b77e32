package library_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/faulttest"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/library"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/bubble"
	"github.com/faultline/faultline/internal/process"
)

func TestMain(m *testing.M) {
	faulttest.Main(m,
		protocol.Protocol{Name: "panicky", Library: panicky, CrashOnly: true, Log: record.NoLog},
		protocol.Protocol{Name: "torn", Library: torn, CrashOnly: true, Log: record.NoLog},
	)
}

// machine runs one life of n1, by hand.
type machine struct {
	*process.Process
	trace []record.Event
}

func boot(t *testing.T, start library.Start, twins ...plan.Node) *machine {
	p := &plan.Plan{Seed: 1, Crypto: plan.ModelCrypto, Machine: plan.Machine{Latency: plan.Duration(time.Millisecond)}, Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}}}
	p.Nodes = append(p.Nodes, twins...)
	m := &machine{}
	m.Process = process.New(p, &process.NodeFactory{Keys: sig.NewDirectory(p, p.Crypto), Make: start.Node}, 0, process.MemoryDisk{}, &m.trace)
	t.Cleanup(m.Close)
	m.Step(record.Event{Kind: record.Boot})
	return m
}

func (m *machine) runUntil(end time.Duration) {
	for wake, set := m.NextWake(); set && wake.At <= end; wake, set = m.NextWake() {
		m.Step(wake)
	}
}

func (m *machine) data(kind record.Kind) (all []string) {
	for _, e := range m.trace {
		if e.Kind == kind {
			all = append(all, string(e.Data))
		}
	}
	return all
}

func (m *machine) expect(t *testing.T, kind record.Kind, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, m.data(kind)); diff != "" {
		t.Errorf("the %v events differ (-want +got):\n%s", kind, diff)
	}
}

func TestSyncBlocksItsCallerAndPutHoldsNothingBack(t *testing.T) {
	m := boot(t, func(h *library.Host) library.Handlers {
		h.Put(1, []byte("kept"))
		h.Send(1, h.Get(1))
		h.Sync()
		h.Put(1, nil)
		h.Send(1, fmt.Append(nil, h.Get(1) == nil))
		h.Sync()
		return library.Handlers{}
	})
	m.runUntil(20 * time.Millisecond)
	m.expect(t, record.Send, "kept")
	m.Step(record.Event{Kind: record.Synced, At: 20 * time.Millisecond, Num: 1})
	m.runUntil(20 * time.Millisecond)
	m.expect(t, record.Send, "kept", "true")
	m.expect(t, record.Point, "sync", "second-sync")
}

func TestACallTakesOnlyItsOwnReply(t *testing.T) {
	caller := boot(t, func(h *library.Host) library.Handlers {
		for range 2 {
			ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
			reply, err := h.Call(ctx, 1, []byte("ping"))
			cancel()
			fmt.Fprintf(h, "%s %v", reply, err)
		}
		return library.Handlers{}
	})
	answers := []string{"late", "pong"}
	callee := boot(t, func(*library.Host) library.Handlers {
		return library.Handlers{Message: func(m library.Message) {
			m.Reply([]byte(answers[0]))
			answers = answers[1:]
		}}
	})
	const at = 100 * time.Millisecond
	caller.runUntil(at)
	for _, request := range caller.data(record.Send) {
		callee.Step(record.Event{Kind: record.Receive, Peer: 1, Data: []byte(request)})
	}
	replies := callee.data(record.Send)
	caller.Step(record.Event{Kind: record.Receive, At: at, Peer: 1, Data: []byte(replies[0])})
	caller.Step(record.Event{Kind: record.Receive, At: at, Peer: 2, Data: []byte(replies[1])})
	caller.expect(t, record.Log, " context deadline exceeded")
	caller.Step(record.Event{Kind: record.Receive, At: at, Peer: 1, Data: []byte(replies[1])})
	caller.expect(t, record.Log, " context deadline exceeded", "pong <nil>")
}

func TestMessagesWaitForStartInOrderWhateverTheirBytes(t *testing.T) {
	sent := []string{"plain", "\xfe\x02\x01like a reply"}
	m := boot(t, func(h *library.Host) library.Handlers {
		for _, text := range sent {
			h.Send(h.Self, []byte(text))
		}
		time.Sleep(10 * time.Millisecond)
		return library.Handlers{Message: func(m library.Message) { _, _ = h.Write(m.Data) }}
	})
	m.expect(t, record.Log)
	m.runUntil(10 * time.Millisecond)
	m.expect(t, record.Log, sent...)
}

func TestClosingReleasesWhoeverWaits(t *testing.T) {
	ended := make(chan error, 3)
	m := boot(t, func(h *library.Host) library.Handlers {
		go func() {
			h.Put(1, []byte("lost"))
			h.Sync()
			h.Get(2)
			ended <- nil
		}()
		go func() {
			_, err := h.Call(context.Background(), 1, nil)
			ended <- err
		}()
		return library.Handlers{Close: func() { ended <- nil }}
	})
	before := len(m.trace)
	m.Close()
	if len(ended) != 3 || !errors.Is(errors.Join(<-ended, <-ended, <-ended), library.ErrClosed) || len(m.trace) != before {
		t.Error("a goroutine still waits, the call did not fail, or the dead node had an effect")
	}
}

func panicky(*library.Host) library.Handlers {
	time.AfterFunc(50*time.Millisecond, func() { panic("broken invariant 7") })
	return library.Handlers{}
}

func firstFinding(t *testing.T, scenario string, flags ...string) finding.Finding {
	t.Helper()
	flags = append(flags, "--seed", "1", "--jobs", "1", "--shrink-budget", "0", "--checkers", "crash", "--out", t.TempDir())
	for _, run := range faulttest.Try(t, scenario, flags...).Runs {
		if run.Verdict == finding.Violation {
			return run.Findings[0]
		}
	}
	t.Fatal("no run failed")
	return finding.Finding{}
}

func TestAPanicInAnyGoroutineIsACrash(t *testing.T) {
	f := firstFinding(t, "panicky", "--set", "duration=1s")
	if f.Checker != "crash" || f.Cause != "panic: broken invariant _" || !strings.Contains(f.Detail, "library_test.go") {
		t.Errorf("the finding is %+v", f)
	}
}

// torn now and then stores three values in a row, and panics if it finds just the first two changed.
func torn(h *library.Host) library.Handlers {
	stop := make(chan struct{})
	go func() {
		if string(h.Get(0)) == string(h.Get(1)) && string(h.Get(1)) != string(h.Get(2)) {
			h.Send(h.Self, nil)
		}
		for {
			select {
			case <-stop:
				return
			case now := <-time.After(300 * time.Millisecond):
				for key := range node.Key(3) {
					h.Put(key, fmt.Append(nil, now.UnixNano()))
					h.Sync()
				}
			}
		}
	}()
	return library.Handlers{Message: func(library.Message) { panic("torn") }, Close: func() { close(stop) }}
}

func TestTheSwarmCrashesBetweenStoreCalls(t *testing.T) {
	f := firstFinding(t, "torn-swarm", "--seeds", "30", "--fail-fast")
	if f.Cause != "panic: torn" {
		t.Errorf("the finding is %+v", f)
	}
}

func TestARunSaysWhetherItRepeats(t *testing.T) {
	run := faulttest.Try(t, "torn", "--seed", "1", "--set", "duration=1s", "--faults", "none", "--checkers", "determinism", "--out", t.TempDir()).Runs[0]
	warns := slices.ContainsFunc(run.Notes, func(note string) bool { return strings.Contains(note, "may not repeat") })
	if warns == bubble.Repeats() || strings.Contains(run.Command, "-overlay") != bubble.Repeats() || run.Tripped("determinism") {
		t.Errorf("with the overlay %v, the run is %+v", bubble.Repeats(), run)
	}
}

func TestAClockJumpCountsOnlyWhereNodesCanSeeIt(t *testing.T) {
	run := faulttest.Try(t, "torn", "--seed", "1", "--set", "duration=3s", "--faults", "clock-jump", "--out", t.TempDir()).Runs[0]
	counted := run.Faults["clock-jump"] > 0
	if counted != bubble.Repeats() {
		t.Errorf("with the overlay %v, the faults that took effect are %v", bubble.Repeats(), run.Faults)
	}
}
