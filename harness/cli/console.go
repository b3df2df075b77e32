package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/plaintext"
)

// maxRowsOfRuns is how many runs get a row each; more get a row for each scenario.
const maxRowsOfRuns = 20

// console shows a sweep as it goes. On a terminal, progress is one line that
// rewrites itself; in a log it is a line now and then, at growing intervals.
type console struct {
	app        *app
	options    *sweepOptions
	began      time.Time
	runs       []finding.Run
	onTerminal bool

	mutex   sync.Mutex
	shownAt time.Time
	// underWay has the progress of each run that has not finished, in the order in which they began.
	underWay []runProgress
}

type runProgress struct {
	scenario     string
	seed, timing uint64
	text         string
	// at is when the run last reported.
	at time.Time
}

func newConsole(a *app, o *sweepOptions) *console {
	return &console{app: a, options: o, began: time.Now(), shownAt: time.Now(), onTerminal: widthOf(a.stderr) > 0}
}

// logPause grows with the age of the work, but stays under the silence for which CI services end a job.
func logPause(age time.Duration) time.Duration { return min(max(age/4, 10*time.Second), 5*time.Minute) }

// Status implements workers.Progress.
func (c *console) Status(line string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	since := time.Since(c.shownAt)
	switch {
	case c.onTerminal && since > 100*time.Millisecond:
		c.app.showStatus(line)
	case !c.onTerminal && since > logPause(c.shownAt.Sub(c.began)):
		fmt.Fprintln(c.app.stderr, plaintext.Line(line))
	default:
		return
	}
	c.shownAt = time.Now()
}

// Running implements workers.Progress.
func (c *console) Running(p *plan.Plan, progress lifecycle.Progress) {
	stage := fmt.Sprintf("%v of %v", progress.Now.Round(time.Second), p.Duration)
	if progress.Healed {
		stage = "healed"
	}
	text := fmt.Sprintf("%s, %d commits, %d operations", stage, progress.Commits, progress.Operations)
	c.Status(c.noteProgress(runProgress{p.Scenario, p.Seed, p.Timing, text, time.Now()}))
}

// noteProgress returns one line about all runs that are under way.
func (c *console) noteProgress(run runProgress) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A run reports every second, so one that has been silent for longer has ended.
	const maxSilence = 3 * time.Second
	c.underWay = slices.DeleteFunc(c.underWay, func(r runProgress) bool { return run.at.Sub(r.at) > maxSilence })
	i := slices.IndexFunc(c.underWay, run.isSameRun)
	if i < 0 {
		c.underWay = append(c.underWay, run)
	} else {
		c.underWay[i] = run
	}
	var parts []string
	for _, r := range c.underWay {
		name := r.scenario
		// The first line of output names a single seed, and two runs must fit a terminal's width.
		if len(c.underWay) == 1 || c.options.seeds > 1 {
			name += fmt.Sprint(", seed ", r.seed)
		}
		parts = append(parts, name+": "+r.text)
	}
	return strings.Join(parts, "; ")
}

func (r runProgress) isSameRun(other runProgress) bool {
	return r.scenario == other.scenario && r.seed == other.seed && r.timing == other.timing
}

func (c *console) finished(run *finding.Run, totals *sweep.Totals) error {
	if len(c.runs) <= maxRowsOfRuns {
		c.runs = append(c.runs, *run)
	}
	if c.app.json && c.options.printTotals == nil {
		c.app.clearStatus()
		return printJSON(c.app.stdout, run)
	}
	if c.options.seeds == 1 {
		return nil
	}
	runs := totals.Runs()
	passed := totals.Count(finding.Pass)
	c.Status(fmt.Sprintf("%d runs, %d not passed, %s a second", runs, runs-passed, c.rate(runs)))
	return nil
}

func (c *console) rate(runs int) string {
	return fmt.Sprintf("%.1f", float64(runs)/time.Since(c.began).Seconds())
}
