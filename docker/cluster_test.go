package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/nodes"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/eventcodec"
	"github.com/faultline/faultline/internal/process"
)

// shared serves most tests, which thereby also test that a plan leaves nothing behind.
var shared *Runtime

func TestMain(m *testing.M) {
	ServeIfInside(toyProgram)
	runVictimHarnessIfAsked()
	code := m.Run()
	if shared != nil {
		if err := shared.Close(); err != nil {
			fmt.Println(err)
			code = 1
		}
	}
	os.Exit(code)
}

func newRuntime(t testing.TB) *Runtime {
	t.Helper()
	rt, err := New(t.Context(), Options{Program: toyProgram})
	if errors.Is(err, ErrNoEngine) && os.Getenv("CI") == "" {
		t.Skipf("this test needs containers: %v", err)
	}
	must(t, err)
	return rt
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testCluster is one toy cluster. Tests wait for what they expect, so that a busy machine only slows them.
type testCluster struct {
	*testing.T
	*cluster.Cluster
}

func start(t *testing.T, p *plan.Plan, absent ...plan.ID) testCluster {
	t.Helper()
	if shared == nil {
		shared = newRuntime(t)
	}
	return startOn(t, shared, p, absent...)
}

func startOn(t *testing.T, rt *Runtime, p *plan.Plan, absent ...plan.ID) testCluster {
	t.Helper()
	c, err := rt.Start(t.Context(), p, plan.SetOf(absent...))
	must(t, err)
	return testCluster{t, c.(*cluster.Cluster)}
}

func (s testCluster) journal(id plan.ID) []record.Event {
	events, err := s.System.(*nodes.System).Journal(id)
	must(s, err)
	return events
}

func (s testCluster) apply(actions ...runtime.Action) {
	s.Helper()
	for _, action := range actions {
		must(s, s.Apply(s.Context(), action))
	}
}

func links(rules ...runtime.LinkRule) runtime.Action { return runtime.SetLinks{Rules: rules} }

func command(to plan.ID, text string) runtime.Action {
	return runtime.Feed{Input: record.Event{Kind: record.Configure, Actor: to, Data: []byte(text)}}
}

// await returns the next news of that kind from the actor, which for a Point must have the name.
func (s testCluster) await(actor plan.ID, kind record.Kind, point string) record.Event {
	s.Helper()
	for deadline := s.Now() + cluster.Timeout; ; {
		e, ok, err := s.Next(s.Context(), deadline)
		must(s, err)
		if !ok {
			s.Fatalf("no %v %s from %v", kind, point, actor)
		}
		if e.Actor == actor && e.Kind == kind && (kind != record.Point || string(e.Data) == point) {
			return e
		}
	}
}

// arrivals returns what has come over a link since a time.
func (s testCluster) arrivals(from, to plan.ID, since time.Duration) []record.Event {
	return filter(s.journal(to), func(e record.Event) bool {
		return e.Kind == record.Receive && e.Peer == from && e.At > since
	})
}

// awaitMessages waits until so many more messages have come over a link.
func (s testCluster) awaitMessages(from, to plan.ID, messages int) {
	s.Helper()
	since := s.Now()
	if s.Clock == nil {
		// Resuming a node that runs only starts the clock.
		s.apply(runtime.Resume{})
	}
	must(s, s.Await(s.Context(), func() bool { return len(s.arrivals(from, to, since)) >= messages }))
}

func filter(events []record.Event, keep func(record.Event) bool) []record.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e record.Event) bool { return !keep(e) })
}

func tallied(trace []record.Event, fault plan.FaultID, what string) (count uint64) {
	for _, e := range trace {
		if e.Kind == record.Tally && e.Fault == fault && string(e.Data) == what {
			count += e.Num
		}
	}
	return count
}

// stop returns the trace, having checked its order, and that each actor but the excepted replays.
func (s testCluster) stop(except ...plan.ID) []record.Event {
	s.Helper()
	trace, err := s.Stop(context.WithoutCancel(s.Context()))
	must(s, err)
	sent := map[string]bool{}
	journals := map[plan.ID][]record.Event{}
	for i, e := range trace {
		if i > 0 && e.At < trace[i-1].At {
			s.Fatalf("time runs backwards at event %d", i)
		}
		if e.Kind == record.Send {
			sent[fmt.Sprint(e.Actor, e.Peer, string(e.Data))] = true
		} else if e.Kind == record.Receive && !sent[fmt.Sprint(e.Peer, s.Plan.Identity(e.Actor), string(e.Data))] {
			s.Fatalf("event %d, %+v, comes before its Send", i, e)
		}
		if (e.Kind.IsInput() || e.Kind.IsOutput()) && !slices.Contains(except, e.Actor) {
			journals[e.Actor] = append(journals[e.Actor], e)
		}
	}
	for actor, journal := range journals {
		if again := s.replay(actor, journal); eventcodec.Hash(again) != eventcodec.Hash(journal) {
			s.Errorf("%v does not replay (-journal +replay):\n%s", actor, cmp.Diff(journal, again, cmpopts.EquateEmpty()))
		}
	}
	return trace
}

func (s testCluster) replay(actor plan.ID, journal []record.Event) (replayed []record.Event) {
	factory, err := toyProgram(s.Plan, plan.RealCrypto)
	must(s, err)
	var p *process.Process
	disk := process.MemoryDisk{}
	for i, in := range journal {
		if !in.Kind.IsInput() {
			continue
		}
		for _, out := range journal[i+1:] {
			if out.Kind.IsInput() {
				break
			} else if out.Kind == record.Read {
				disk[node.Key(out.Num)] = out.Data
			}
		}
		if in.Kind == record.Boot {
			p = process.New(s.Plan, factory, actor, disk, &replayed)
		}
		p.Step(in)
	}
	return filter(replayed, func(e record.Event) bool { return !e.Kind.IsRemark() })
}
