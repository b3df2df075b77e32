package byzantine

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
)

type truthful struct{}

func (truthful) String() string { return "" }

func (truthful) Step(in node.Event, out *node.Effects) {
	if in.Kind == node.Message {
		out.Send(1, []byte("T"))
	}
}

// ordersSent returns the orders in which a truth T and the lie L that follows it leave, with a bar where time passes.
func ordersSent(jitter time.Duration, then node.Event) []string {
	p := &plan.Plan{
		Nodes:  []plan.Node{{Name: "n1"}, {Name: "n2"}},
		Faults: []plan.Fault{{Kind: "add", Target: plan.Names{"n1"}, Jitter: plan.Duration(jitter)}},
	}
	add := func(s Setup) Step {
		return func(in node.Event, out *node.Effects) {
			s.Pass(in, out)
			if in.Kind == node.Message {
				s.Forge(1, []byte("L"), out)
			}
		}
	}
	env := node.Env{Plan: p, Rand: rand.New(rand.NewPCG(1, 1))}
	liar := Wrap(env, func(node.Env) node.Node { return truthful{} }, map[plan.FaultKind]Attack{"add": add})
	sent := func(in node.Event) (text string) {
		var out node.Effects
		liar.Step(in, &out)
		for _, e := range out.List {
			if e.Kind == record.Send {
				text += string(e.Data)
			}
		}
		return text
	}
	orders := map[string]bool{}
	for range 50 {
		sent(node.Event{Kind: node.FaultOn, Fault: 1})
		sent(node.Event{Kind: node.Message, From: 1})
		orders[sent(node.Event{Kind: node.Message, From: 1})+"|"+sent(then)] = true
	}
	return slices.Sorted(maps.Keys(orders))
}

func TestJitterSendsLiesEarlyLateAndTwice(t *testing.T) {
	timer := node.Event{Kind: node.Timeout, Timer: Setup{ID: 1}.Timer(releaseTimer)}
	for _, then := range []node.Event{timer, {Kind: node.FaultOff, Fault: 1}} {
		got := ordersSent(time.Millisecond, then)
		if !slices.Equal(got, []string{"L|T", "TL|", "TL|L", "T|L"}) {
			t.Errorf("with jitter the orders are %q", got)
		}
	}
	got := ordersSent(0, timer)
	if !slices.Equal(got, []string{"TL|"}) {
		t.Errorf("without jitter the orders are %q", got)
	}
}
