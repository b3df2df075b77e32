package chain

import (
	"time"

	"github.com/faultline/faultline/impl/node"
)

// epoch lies far ahead of the real clock, so that a library's own time.Since of a Host's time always gives the same: its least value.
var epoch = time.Date(2400, 1, 1, 0, 0, 0, 0, time.UTC)

// Now is the node's monotonic clock.
func (h *Host) Now() time.Time { return epoch.Add(h.steady) }

// Timer calls a function once each time that it is set.
type Timer struct {
	host *Host
	id   node.Timer
	due  time.Duration
	fire func()
}

// NewTimer returns a timer that is not set. It lasts as long as the node's life.
func (h *Host) NewTimer(fire func()) *Timer {
	t := &Timer{host: h, id: node.Timer(len(h.timers)), fire: fire}
	h.timers = append(h.timers, t)
	return t
}

// Set makes the timer fire after the wait, in place of any earlier setting.
func (t *Timer) Set(wait time.Duration) {
	t.due = t.host.steady + wait
	t.host.Out.SetTimer(t.id, max(wait, 0))
}

// Extend moves the time for which the timer was last set.
func (t *Timer) Extend(by time.Duration) { t.Set(t.Left() + by) }

// Left is the time until the timer fires, and negative after that.
func (t *Timer) Left() time.Duration { return t.due - t.host.steady }

// Every calls f as soon as this step has ended, and then once in each period.
func (h *Host) Every(period time.Duration, f func()) {
	var t *Timer
	t = h.NewTimer(func() {
		t.Set(period)
		f()
	})
	t.Set(0)
}
