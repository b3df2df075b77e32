package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/process"
)

const (
	ms                 = time.Millisecond
	n1, n2, n3 plan.ID = 0, 1, 2
)

// toy is n1, and does what a test says; the other nodes only listen.
type toy func(env node.Env, in node.Event, out *node.Effects)

type toyNode struct {
	env  node.Env
	step toy
}

func (n toyNode) Step(in node.Event, out *node.Effects) {
	if n.env.Self == n1 {
		n.step(n.env, in, out)
	}
}

func (toyNode) String() string { return "toy" }

// toyCluster is three nodes on links of 10 ms, with disks that sync in 5 ms.
type toyCluster struct {
	runtime.Cluster
	t *testing.T
}

func toyPlan() *plan.Plan {
	return &plan.Plan{
		Crypto: plan.ModelCrypto, Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}}, Faults: make([]plan.Fault, 1),
		Machine: plan.Machine{Latency: plan.Duration(10 * ms), Sync: plan.Duration(5 * ms)},
	}
}

func start(t *testing.T, uplink plan.Bandwidth, step toy) toyCluster {
	p := toyPlan()
	p.Machine.Uplink = uplink
	return startPlan(t, p, step)
}

func startPlan(t *testing.T, p *plan.Plan, step toy) toyCluster {
	simulator := New(func(p *plan.Plan, crypto plan.Crypto) (*process.NodeFactory, error) {
		return &process.NodeFactory{Keys: sig.NewDirectory(p, crypto), Make: func(env node.Env) node.Node { return toyNode{env, step} }}, nil
	})
	simulator.HangLimit = 200 * ms
	c, err := simulator.Start(t.Context(), p, nil)
	if err != nil {
		t.Fatal(err)
	}
	return toyCluster{c, t}
}

// at lets time pass, and then applies the actions.
func (b toyCluster) at(at time.Duration, actions ...runtime.Action) {
	for news := true; news; {
		_, news, _ = b.Next(b.t.Context(), at)
	}
	for _, action := range actions {
		if err := b.Apply(b.t.Context(), action); err != nil {
			b.t.Fatal(err)
		}
	}
}

// expect runs to the end of the first second, and compares the events of those kinds.
func (b toyCluster) expect(kinds []record.Kind, want ...string) {
	b.t.Helper()
	b.at(time.Second)
	trace, _ := b.Stop(b.t.Context())
	var got []string
	for _, e := range trace {
		if slices.Contains(kinds, e.Kind) {
			got = append(got, fmt.Sprintf("%v %v %v %.8s", e.At.Round(ms), e.Actor, e.Kind, e.Data))
		}
	}
	diff := cmp.Diff(want, got)
	if diff != "" {
		b.t.Error(diff)
	}
}

var traffic = []record.Kind{record.Receive, record.Drop}

// ticker sends "0" to "2" to n2, 100 ms apart.
func ticker(_ node.Env, in node.Event, out *node.Effects) {
	out.Send(n2, fmt.Append(nil, in.Timer))
	if in.Timer < 2 {
		out.SetTimer(in.Timer+1, 100*ms)
	}
}

func links(rule runtime.LinkRule) runtime.SetLinks {
	rule.Fault = 1
	rule.From = plan.SetOf(n1)
	rule.To = plan.SetOf(n2)
	return runtime.SetLinks{Rules: []runtime.LinkRule{rule}}
}

func TestFaultsBetween50And150ms(t *testing.T) {
	fast := runtime.Feed{Input: record.Event{Kind: record.SetClock, Data: record.Clock{Percent: 200}.Encode()}}
	for name, c := range map[string]struct {
		begin, end runtime.Action
		want       []string
	}{
		"cut":                 {links(runtime.LinkRule{LossPercent: 100}), runtime.SetLinks{}, []string{"100ms n1 drop 1", "210ms n2 receive 2"}},
		"a delay keeps order": {links(runtime.LinkRule{Delay: 300 * ms}), runtime.SetLinks{}, []string{"410ms n2 receive 1", "410ms n2 receive 2"}},
		"duplicate": {
			links(runtime.LinkRule{DuplicatePercent: 100}), runtime.SetLinks{},
			[]string{"110ms n2 receive 1", "110ms n2 receive 1", "210ms n2 receive 2"},
		},
		"cap":        {links(runtime.LinkRule{Bandwidth: 26_800}), runtime.SetLinks{}, []string{"130ms n2 receive 1", "210ms n2 receive 2"}},
		"pause":      {runtime.Pause{Node: n2}, runtime.Resume{Node: n2}, []string{"150ms n2 receive 1", "210ms n2 receive 2"}},
		"kill":       {runtime.Kill{Node: n2}, runtime.Boot{Node: n2}, []string{"110ms n1 drop 1", "210ms n2 receive 2"}},
		"fast clock": {fast, runtime.SetLinks{}, []string{"85ms n2 receive 1", "135ms n2 receive 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t, 0, ticker)
			b.at(50*ms, c.begin)
			b.at(150*ms, c.end)
			b.expect(traffic, append([]string{"10ms n2 receive 0"}, c.want...)...)
		})
	}
}

func TestOverlappingCapsHoldAMessageForOneBacklogAtMost(t *testing.T) {
	b := start(t, 0, ticker)
	b.at(50*ms, runtime.SetLinks{Rules: slices.Repeat(links(runtime.LinkRule{Bandwidth: 26_800}).Rules, 30)})
	b.at(150*ms, runtime.SetLinks{})
	b.at(2 * time.Second)
	b.expect(traffic, "10ms n2 receive 0", "1.11s n2 receive 1", "1.11s n2 receive 2")
}

func TestAResetLosesWhatIsInFlight(t *testing.T) {
	b := start(t, 0, ticker)
	b.at(105*ms, runtime.ResetConnections{Node: n2})
	b.expect(traffic, "10ms n2 receive 0", "110ms n1 drop 1", "210ms n2 receive 2")
}

// scribe says what it finds on its disk, writes two keys, and says so.
func scribe(env node.Env, _ node.Event, out *node.Effects) {
	out.Send(n2, slices.Concat([]byte("had "), env.Disk.Read(1), env.Disk.Read(2)))
	out.Write(1, []byte("a"))
	out.Write(2, []byte("b"))
	out.Point("written", 0)
	out.Send(n3, []byte("wrote"))
}

func TestWhatSurvivesACrash(t *testing.T) {
	for name, c := range map[string]struct {
		killAt time.Duration
		keep   uint64
		wipe   bool
		want   []string
	}{
		"before the sync": {2 * ms, 0, false, []string{"110ms n2 receive had "}},
		"torn":            {2 * ms, 50, false, []string{"110ms n2 receive had a"}},
		"after the sync":  {6 * ms, 0, false, []string{"15ms n3 receive wrote", "110ms n2 receive had ab"}},
		"wiped":           {6 * ms, 0, true, []string{"15ms n3 receive wrote", "110ms n2 receive had "}},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t, 0, scribe)
			b.at(c.killAt, runtime.Kill{Node: n1, KeepPercent: c.keep})
			b.at(100*ms, runtime.Boot{Node: n1, Wipe: c.wipe})
			b.expect(traffic, slices.Concat([]string{"10ms n2 receive had "}, c.want, []string{"115ms n3 receive wrote"})...)
		})
	}
}

func TestATrapKillsBeforeTheSync(t *testing.T) {
	b := start(t, 0, func(env node.Env, in node.Event, out *node.Effects) {
		if in.Kind == node.Start {
			out.SetTimer(0, 50*ms)
		} else {
			scribe(env, in, out)
		}
	})
	b.at(ms, runtime.Feed{Input: record.Event{Kind: record.SetTrap, Data: []byte("written")}})
	b.expect(append(traffic, record.Down), "50ms n1 down ", "60ms n2 receive had ")
}

func TestTransfersShareTheUplinkFairly(t *testing.T) {
	// At this rate 10,000 bytes alone take 100 ms.
	b := start(t, 800_000, func(_ node.Env, _ node.Event, out *node.Effects) {
		out.Send(n2, fmt.Appendf(nil, "%-10000s", "short"))
		out.Send(n3, fmt.Appendf(nil, "%-30000s", "long"))
	})
	b.expect(traffic, "210ms n2 receive short   ", "410ms n3 receive long    ")
}

func TestAPanicKillsOnlyItsNode(t *testing.T) {
	b := start(t, 0, func(node.Env, node.Event, *node.Effects) { panic("oops") })
	b.expect([]record.Kind{record.Panic, record.Down, record.Dump}, "0s n1 panic oops", "0s n1 down ", "1s n2 dump toy", "1s n3 dump toy")
}

func TestATimerThatLetsNoTimePassIsAHang(t *testing.T) {
	b := start(t, 0, func(_ node.Env, _ node.Event, out *node.Effects) { out.SetTimer(0, 0) })
	b.expect([]record.Kind{record.Hang}, "0s n1 hang ")
}

func TestARunThatOutgrowsTheMachineIsStopped(t *testing.T) {
	b := start(t, 0, func(_ node.Env, _ node.Event, out *node.Effects) { out.SetTimer(0, ms) })
	b.Cluster.(*cluster).runtime.MostBytes = 4096
	_, _, err := b.Next(t.Context(), time.Second)
	if err == nil || !strings.Contains(err.Error(), "outgrew 4.0 KiB, the most") {
		t.Errorf("got %v", err)
	}
}

func TestAStepThatNeverReturnsIsAHang(t *testing.T) {
	for name, await := range map[string]func(context.Context){
		"spinning": func(released context.Context) {
			for released.Err() == nil {
				continue
			}
		},
		"blocked": func(released context.Context) { <-released.Done() },
	} {
		t.Run(name, func(t *testing.T) {
			released, release := context.WithCancel(t.Context())
			b := start(t, 0, func(node.Env, node.Event, *node.Effects) { await(released) })
			done := make(chan struct{})
			go func() {
				defer close(done)
				b.at(time.Second)
			}()
			trace, hung, _ := b.Cluster.(runtime.Hangable).Watch(done)
			release()
			<-done
			last := trace[len(trace)-1]
			if !hung || last.Kind != record.Hang || last.Actor != n1 {
				t.Errorf("hung is %v, and the last event %+v", hung, last)
			}
		})
	}
}

func TestAnUnknownActionIsAnError(t *testing.T) {
	type unknown struct{ runtime.Pause }
	err := start(t, 0, ticker).Apply(t.Context(), unknown{})
	if err == nil || !strings.Contains(err.Error(), "sim.unknown") {
		t.Errorf("got %v", err)
	}
}
