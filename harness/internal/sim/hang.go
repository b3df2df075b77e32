package sim

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/cputime"
)

// pulse lets another goroutine see a step that never returns.
type pulse struct {
	// steps is raised after before and input are set, which publishes them.
	steps  atomic.Int64
	before []record.Event
	input  record.Event

	stepsAtThisInstant int
}

func (p *pulse) enter(trace []record.Event, actor plan.ID, in *record.Event) {
	p.before, p.input = trace, *in
	p.input.Actor = actor
	p.stepsAtThisInstant++
	p.steps.Add(1)
}

// runningAway catches the hangs in which steps do return: timers that refire
// with no time passing, and messages that multiply without end.
func (c *cluster) runningAway() bool {
	const mostStepsInAnInstant = 2_000_000
	if c.pulse.stepsAtThisInstant > mostStepsInAnInstant {
		c.pulse.stepsAtThisInstant = 0
		return true
	}
	const mostQueuedForALink = 2000
	return c.tasks.len() > min(queueCapacity/4, mostQueuedForALink*len(c.actors)*len(c.plan.Nodes))
}

// Watch implements runtime.Hangable. A busy or suspended machine is no hang: the step
// must burn CPU time, or lie asleep, as in a deadlock, while the watcher itself is served.
func (c *cluster) Watch(done <-chan struct{}) ([]record.Event, bool) {
	interval, longestSleep := c.runtime.Patience/10, 5*c.runtime.Patience
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	seen := int64(-1)
	var since, waited time.Duration
	for {
		select {
		case <-done:
			return nil, false
		case <-ticker.C:
		}
		steps := c.pulse.steps.Load()
		// A restart replays the log, so a step may take longer the longer the run has been.
		limit := c.runtime.Patience + time.Duration(steps)*10*time.Microsecond
		if waited += interval; steps != seen {
			seen, since, waited = steps, cputime.Used(), 0
		} else if burnt := cputime.Used() - since; burnt > limit || waited > longestSleep && burnt < waited/50 {
			in := c.pulse.input
			return append(slices.Clone(c.pulse.before), in, record.Event{Kind: record.Hang, At: in.At, Actor: in.Actor}), true
		}
	}
}
