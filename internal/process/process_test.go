package process

import (
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
)

type stepFunc func(node.Event, *node.Effects)

func (f stepFunc) Step(in node.Event, out *node.Effects) { f(in, out) }
func (stepFunc) String() string                          { return "" }

func boot(maker node.Maker) *Process {
	p := &plan.Plan{Crypto: plan.ModelCrypto, Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}}}
	life := New(p, &NodeFactory{Keys: sig.NewDirectory(p, p.Crypto), Make: maker}, 0, MemoryDisk{}, new([]record.Event))
	life.Step(record.Event{Kind: record.Boot})
	return life
}

func TestSteadyFollowsTheRateButNoJump(t *testing.T) {
	var last node.Event
	life := boot(func(node.Env) node.Node { return stepFunc(func(in node.Event, _ *node.Effects) { last = in }) })
	life.Step(record.Event{Kind: record.SetClock, At: time.Second, Data: record.Clock{Percent: 200, Jump: -time.Minute}.Encode()})
	life.Step(record.Event{Kind: record.Receive, At: 2 * time.Second, Peer: 1})
	if last.Steady != 3*time.Second || last.Now != 3*time.Second-time.Minute {
		t.Errorf("Steady is %v and Now is %v", last.Steady, last.Now)
	}
}

func TestCloseCallsEachHookOnceThoughOnePanics(t *testing.T) {
	var calls []string
	life := boot(func(env node.Env) node.Node {
		env.OnClose(func() { calls = append(calls, "first") })
		env.OnClose(func() { panic("half dead") })
		env.OnClose(func() { calls = append(calls, "last") })
		return stepFunc(func(node.Event, *node.Effects) {})
	})
	life.Close()
	life.Close()
	if !slices.Equal(calls, []string{"last", "first"}) {
		t.Errorf("the calls are %v", calls)
	}
}

func TestTheEarlySendTrapNeedsAMessageAheadOfAWrite(t *testing.T) {
	send := func(out *node.Effects) { out.Send(1, []byte("vote")) }
	write := func(out *node.Effects) { out.Write(1, []byte("vote")) }
	for name, test := range map[string]struct {
		effects []func(*node.Effects)
		dies    bool
	}{
		"send":             {[]func(*node.Effects){send}, false},
		"write, then send": {[]func(*node.Effects){write, send}, false},
		"send, then write": {[]func(*node.Effects){send, write}, true},
	} {
		life := boot(func(node.Env) node.Node {
			return stepFunc(func(in node.Event, out *node.Effects) {
				for _, effect := range test.effects {
					if in.Kind == node.Message {
						effect(out)
					}
				}
			})
		})
		life.Step(record.Event{Kind: record.SetTrap, Fault: 1, Data: []byte(record.EarlySendPoint)})
		life.Step(record.Event{Kind: record.Receive, Peer: 1})
		_, died := life.Death()
		if died != test.dies {
			t.Errorf("%s: died is %v", name, died)
		}
	}
}
