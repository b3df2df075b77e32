package byzantine_test

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// voter says yes to whoever asks.
type voter struct{}

func (voter) Step(in node.Event, out *node.Effects) {
	if in.Kind == node.Message {
		out.Send(in.From, []byte("yes"))
	}
}

func (voter) String() string { return "voter" }

// An attack goes into Protocol.Attacks, under the name by which plans call for it.
func ExampleAttack() {
	contradict := func(s byzantine.Setup) byzantine.Step {
		return func(in node.Event, out *node.Effects) {
			s.Intercept(in, out, func(send record.Event) { s.Forge(send.Peer, []byte("no"), out) })
		}
	}

	// This is what the harness does with it.
	p := &plan.Plan{Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}}, Faults: []plan.Fault{{Kind: "contradict", Target: plan.Names{"n1"}}}}
	liar := byzantine.Wrap(node.Env{Plan: p}, func(node.Env) node.Node { return voter{} }, map[plan.FaultKind]byzantine.Attack{"contradict": contradict})
	var out node.Effects
	for _, in := range []node.Event{{Kind: node.Message, From: 1}, {Kind: node.FaultOn, Fault: 1}, {Kind: node.Message, From: 1}} {
		liar.Step(in, &out)
	}
	fmt.Printf("%s, then %s\n", out.List[0].Data, out.List[1].Data)
	// Output: yes, then no
}
