package sim

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/cputime"
	"github.com/faultline/faultline/internal/process"
)

// runningStep lets another goroutine see a step that never returns.
type runningStep struct {
	// counter is odd during a step. Raising it publishes before and input. It is negative once Watch has given up on a step.
	counter atomic.Int64
	before  []record.Event
	input   record.Event

	stepsAtThisInstant int
}

func (s *runningStep) enter(trace []record.Event, id plan.ID, in *record.Event) {
	s.before = trace
	// Field by field is quicker, as in the process's own copy.
	s.input.At = in.At
	s.input.Actor = id
	s.input.Kind = in.Kind
	s.input.Peer = in.Peer
	s.input.Fault = in.Fault
	s.input.Num = in.Num
	s.input.Data = in.Data
	s.stepsAtThisInstant++
	s.counter.Add(1)
}

func (s *runningStep) leave() { s.counter.Add(1) }

func (s *runningStep) isAbandoned() bool { return s.counter.Load() < 0 }

// isLivelocked catches the hangs in which steps do return: timers that refire
// with no time passing, and messages that multiply without end.
func (c *cluster) isLivelocked() bool {
	if c.running.stepsAtThisInstant > c.limits.stepsInAnInstant {
		c.running.stepsAtThisInstant = 0
		return true
	}
	return c.tasks.len() > c.limits.tasks
}

// Watch implements runtime.Hangable. A busy or suspended machine is no hang: the
// step must use CPU time, or lie asleep, as in a deadlock.
func (c *cluster) Watch(done <-chan struct{}) ([]record.Event, bool, error) {
	interval := c.runtime.HangLimit / 10
	longestSleep := 5 * c.runtime.HangLimit
	longestWork := c.runtime.HangLimit + process.StepAllowance(c.plan, c.plan.Crypto)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var seen int64
	var step cputime.Stopwatch
	for {
		select {
		case <-done:
			return nil, false, nil
		case <-ticker.C:
		}
		counter := c.running.counter.Load()
		if counter != seen || counter%2 == 0 {
			seen = counter
			step.Restart()
			continue
		}
		step.Tick(interval)
		// A restart replays the log, so a step may take longer the longer the run has been.
		forReplay := time.Duration(counter/2) * 10 * time.Microsecond
		isLate := step.Worked > longestWork+forReplay || step.Slept > longestSleep
		if isLate && c.running.counter.CompareAndSwap(counter, math.MinInt64) {
			in := c.running.input
			hang := record.Event{Kind: record.Hang, At: in.At, Actor: in.Actor}
			trace, err := c.spilled.Join(append(slices.Clone(c.running.before), in, hang))
			return trace, true, err
		}
	}
}
