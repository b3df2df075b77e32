package replay

import (
	"context"
	"time"

	"github.com/faultline/faultline/internal/cputime"
	"github.com/faultline/faultline/internal/process"
)

// watch waits for the feeder, unless one step spins or sleeps for too long. Neither
// a busy machine nor a debugger is a hang: the first burns no CPU time of ours,
// and the second makes the watch itself late.
func (f *feeder) watch(ctx context.Context, done <-chan result) (end result, hung bool) {
	const interval, longestSleep = 100 * time.Millisecond, 20 * time.Second
	defer f.abandoned.Store(true)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	seen := int64(-1)
	lastTick := time.Now()
	var step cputime.Stopwatch
	for {
		select {
		case end = <-done:
			return end, false
		case <-ctx.Done():
			return end, false
		case <-ticker.C:
		}
		current := f.current.Load()
		late := time.Since(lastTick) > 10*interval
		lastTick = time.Now()
		if current != seen || late {
			seen = current
			step.Restart()
			continue
		}
		step.Tick(interval)
		s := f.steps[seen]
		// A restart replays the log, so a step may take longer the longer the run has been.
		limit := 2*time.Second + process.StepAllowance(f.Record.Plan, f.Record.Crypto) + f.Record.Trace[s.place].At/4
		if !s.hung {
			limit *= 2
		}
		if step.Worked > limit || step.Slept > longestSleep+limit {
			return end, true
		}
	}
}
