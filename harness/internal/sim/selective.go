package sim

import (
	"github.com/faultline/faultline/harness/runtime"
)

// lastMessage remembers what was read from the last message, since many links and rules ask about each in turn.
type lastMessage[T comparable] struct {
	data  []byte
	value T
}

// replace reports whether the message is another one, whose value the caller must then set.
func (l *lastMessage[T]) replace(data []byte) bool {
	if len(data) > 0 && len(data) == len(l.data) && &data[0] == &l.data[0] {
		return false
	}
	l.data = data
	return true
}

// messageRound is a message's protocol round, if it has one.
type messageRound struct {
	number uint64
	exists bool
}

func (c *cluster) round(data []byte) (uint64, bool) {
	round := &c.lastRound.value
	if c.lastRound.replace(data) {
		round.number, round.exists = c.factory.Round(data)
	}
	return round.number, round.exists
}

func (c *cluster) inRounds(data []byte, rounds runtime.Rounds) bool {
	round, has := c.round(data)
	return has && rounds.Has(round)
}

func (c *cluster) label(data []byte) runtime.Label {
	if c.lastLabel.replace(data) {
		c.lastLabel.value = c.factory.Label(data)
	}
	return c.lastLabel.value
}

// hold keeps a message and its copies back.
func (c *cluster) hold(arrival task, f delivery) {
	for range f.copies {
		c.held.Add(arrival, f.heldBy)
	}
}

// releaseHeld lets the messages arrive that no rule holds any more, even at a node that has restarted since they were sent.
func (c *cluster) releaseHeld() {
	for _, arrival := range c.held.Release(c.rules) {
		arrival.stamp = c.tasks.pushed + 1
		c.schedule(c.now+c.plan.Machine.Latency.Std(), arrival)
	}
}
