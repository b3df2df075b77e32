package sim

import (
	"time"

	"github.com/faultline/faultline/harness/record"
)

// sendForgery notes that the attack has acted if the message sets out for a running machine.
// That only tells the heal not to wait for it: the evidence is the message's delivery.
func (c *cluster) sendForgery(from *machine, send record.Event, after time.Duration) {
	events := len(c.trace)
	c.send(from, send.Peer, send.Data, after)
	dropped := len(c.trace) > events
	if !dropped && c.machine(send.Peer).process != nil {
		c.acted[send.Fault] = true
	}
}
