package node_test

import (
	"fmt"
	"time"

	"github.com/faultline/faultline/impl/node"
)

// echo stores each message and then sends it back, and gives up after a second of silence.
type echo struct{ heard uint64 }

const (
	silence node.Timer = 0
	inbox   node.Table = 16
)

func (e *echo) Step(in node.Event, out *node.Effects) {
	switch in.Kind {
	case node.Message:
		e.heard++
		// The write comes first, so the answer leaves only once it is durable.
		out.Write(inbox.Key(e.heard), in.Data)
		out.Send(in.From, in.Data)
		out.SetTimer(silence, time.Second)
	case node.Timeout:
		out.Logf("nobody speaks")
	}
}

func (e *echo) String() string { return fmt.Sprint("heard ", e.heard) }

// A step function needs no harness to be tested: give it an event, and look at its effects.
func ExampleNode() {
	var n node.Node = new(echo)
	var out node.Effects
	n.Step(node.Event{Kind: node.Message, From: 1, Data: []byte("hello")}, &out)
	for _, effect := range out.List {
		fmt.Println(effect.Kind)
	}
	fmt.Println(n)
	// Output:
	// write
	// send
	// set-timer
	// heard 1
}
