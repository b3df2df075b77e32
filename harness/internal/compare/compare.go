// Package compare measures how much sooner the guided search finds bugs than the blind one.
package compare

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

const (
	// slowSeconds is the time of a blind search above which a bug counts. Below it, starting
	// the program and writing the report take much of the time.
	slowSeconds = 2
	// fruitlessStarts is the number of starts after which a bug that neither search has found is given up.
	fruitlessStarts = 2
)

// Outcome is how one search ended.
type Outcome struct {
	Found bool
	Runs  int
	CPU   time.Duration
}

// Search sweeps with a value of --search from the nth starting seed, until the bug shows or the time is up.
type Search func(search string, start int) (Outcome, error)

// Table prints Markdown, a row at a time.
type Table struct {
	out    io.Writer
	starts int
	// speedUps has one entry for each bug that counts.
	speedUps []float64
}

const (
	row   = "| %-38s |%s%s %-17s |\n"
	cells = " %12s | %7s | %8s | %6s |"
)

// NewTable prints the heading.
func NewTable(out io.Writer, starts int) *Table {
	titles := func(search string) string { return fmt.Sprintf(cells, search+" found", "Runs", "Median s", "Mean s") }
	rule := fmt.Sprintf(cells, "---:", "---:", "---:", "---:")
	fmt.Fprintf(out, row, "Bug", titles("Blind"), titles("Guided"), "Speed-up")
	fmt.Fprintf(out, row, "---", rule, rule, "---")
	return &Table{out: out, starts: starts}
}

// Add searches for a bug in both ways from each start. The two take turns, so that a change in the machine's load slows both.
func (t *Table) Add(bug string, search Search) error {
	var blind, guided outcomes
	for start := range t.starts {
		if start == fruitlessStarts && blind.found()+guided.found() == 0 {
			break
		}
		b, err := search("blind", start)
		if err != nil {
			return err
		}
		g, err := search("guided", start)
		if err != nil {
			return err
		}
		blind = append(blind, b)
		guided = append(guided, g)
	}
	ratio := blind.meanSeconds() / guided.meanSeconds()
	speedUp := fmt.Sprintf("%.1f", ratio)
	switch {
	case blind.found()+guided.found() == 0:
		speedUp = "unknown"
	case blind.meanSeconds() <= slowSeconds:
		speedUp += " (not counted)"
	default:
		t.speedUps = append(t.speedUps, ratio)
	}
	fmt.Fprintf(t.out, row, bug, blind.cells(), guided.cells(), speedUp)
	return nil
}

// Finish prints the speed-up over all bugs that count.
func (t *Table) Finish() {
	if len(t.speedUps) > 0 {
		fmt.Fprintf(t.out, "\nGeometric mean of the speed-ups where the blind search takes over %d CPU seconds: %.2f, of %d.\n",
			slowSeconds, geometricMean(t.speedUps), len(t.speedUps))
	}
}

// outcomes are those of one search for one bug.
type outcomes []Outcome

func (all outcomes) found() (found int) {
	for _, o := range all {
		if o.Found {
			found++
		}
	}
	return found
}

// meanSeconds is a geometric mean. A search that ran out of time would flatter itself with the time that it had.
// So it also gets the median of the further time that it would need, if finds go on coming at the measured rate.
func (all outcomes) meanSeconds() float64 {
	var total float64
	for _, o := range all {
		total += o.CPU.Seconds()
	}
	further := math.Ln2 * total / float64(max(1, all.found()))
	var seconds []float64
	for _, o := range all {
		took := o.CPU.Seconds()
		if !o.Found {
			took += further
		}
		seconds = append(seconds, took)
	}
	return geometricMean(seconds)
}

func (all outcomes) cells() string {
	var runs, seconds []float64
	for _, o := range all {
		runs = append(runs, float64(o.Runs))
		seconds = append(seconds, o.CPU.Seconds())
	}
	// Otherwise the median search only ran out of time.
	bound := ">"
	if 2*all.found() > len(all) {
		bound = ""
	}
	return fmt.Sprintf(cells, fmt.Sprint(all.found(), "/", len(all)), fmt.Sprintf("%s%.0f", bound, median(runs)),
		fmt.Sprintf("%s%.2f", bound, median(seconds)), fmt.Sprintf("%.2f", all.meanSeconds()))
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
