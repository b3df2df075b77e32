package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
)

// mostRowsOfRuns is how many runs get a row each; more get a row for each scenario.
const mostRowsOfRuns = 20

// console shows a sweep as it goes. On a terminal, progress is one line that
// rewrites itself; in a log it is a line now and then.
type console struct {
	app     *app
	options *sweepOptions
	began   time.Time
	runs    []finding.Run
	// width is zero where standard error is no terminal.
	width int

	mutex   sync.Mutex
	shownAt time.Time
}

func newConsole(a *app, o *sweepOptions) *console {
	c := &console{app: a, options: o, began: time.Now(), shownAt: time.Now()}
	if file, ok := a.stderr.(*os.File); ok {
		c.width, _, _ = term.GetSize(int(file.Fd())) // It gives zero for anything but a terminal.
	}
	return c
}

func (c *console) status(line string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch since := time.Since(c.shownAt); {
	case c.width > 0 && since > 100*time.Millisecond:
		fmt.Fprintf(c.app.stderr, "\r\x1b[K%.*s\r", c.width-1, printable(line))
	case c.width == 0 && since > 5*time.Second:
		fmt.Fprintln(c.app.stderr, printable(line))
	default:
		return
	}
	c.shownAt = time.Now()
}

func (c *console) clearStatus() {
	if c.width > 0 {
		fmt.Fprint(c.app.stderr, "\r\x1b[K")
	}
}

func (c *console) running(p *plan.Plan, progress lifecycle.Progress) {
	stage := fmt.Sprintf("%v of %v", progress.Now.Round(time.Second), p.Duration)
	if progress.Healed {
		stage = "healed"
	}
	c.status(fmt.Sprintf("%s, seed %d: %s, %d commits, %d operations", p.Scenario, p.Seed, stage, progress.Commits, progress.Operations))
}

func (c *console) finished(run *finding.Run, tally *sweep.Tally) error {
	if len(c.runs) <= mostRowsOfRuns {
		c.runs = append(c.runs, *run)
	}
	if c.app.json && c.options.sumUp == nil {
		c.clearStatus()
		return printJSON(c.app.stdout, run)
	}
	if c.options.seeds == 1 {
		return nil
	}
	runs := tally.Runs()
	passed := 0
	for _, row := range tally.Rows {
		passed += row.Standings[finding.Pass]
	}
	c.status(fmt.Sprintf("%d runs, %d not passed, %s a second", runs, runs-passed, c.rate(runs)))
	return nil
}

func (c *console) rate(runs int) string {
	return fmt.Sprintf("%.1f", float64(runs)/time.Since(c.began).Seconds())
}
