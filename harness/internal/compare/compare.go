// Package compare measures how much sooner the guided search finds bugs than the blind one.
package compare

import (
	"fmt"
	"io"
	"math"
	"time"
)

// slowSeconds is the time of a blind search above which a bug counts. Below it, starting
// the program and writing the report take much of the time.
const slowSeconds = 2

// Search sweeps with a value of --search from the nth starting seed, until the bug shows or the time is up.
type Search func(search string, start int) (cpu time.Duration, found bool, err error)

// Table prints Markdown, a row at a time.
type Table struct {
	out    io.Writer
	starts int
	// speedUps has one entry for each bug that counts.
	speedUps []float64
}

const row = "| %-34s | %11s | %11s | %12s | %12s | %-21s |\n"

// NewTable prints the heading.
func NewTable(out io.Writer, starts int) *Table {
	fmt.Fprintf(out, row, "Bug", "Blind found", "Blind CPU s", "Guided found", "Guided CPU s", "Speed-up")
	fmt.Fprintf(out, row, "---", "---:", "---:", "---:", "---:", "---")
	return &Table{out: out, starts: starts}
}

// Add searches for a bug in both ways from each start. A search that ran out of time counts with the time that it had.
func (t *Table) Add(bug string, search Search) error {
	blind, blindFound, err := t.measure(search, "blind")
	if err != nil {
		return err
	}
	guided, guidedFound, err := t.measure(search, "guided")
	if err != nil {
		return err
	}
	speedUp := fmt.Sprintf("%.1f", blind/guided)
	switch {
	case blindFound+guidedFound == 0:
		speedUp = "unknown"
	case blind <= slowSeconds:
		speedUp += " (not counted)"
	default:
		t.speedUps = append(t.speedUps, blind/guided)
	}
	fmt.Fprintf(t.out, row, bug, fmt.Sprint(blindFound, "/", t.starts), fmt.Sprintf("%.2f", blind),
		fmt.Sprint(guidedFound, "/", t.starts), fmt.Sprintf("%.2f", guided), speedUp)
	return nil
}

func (t *Table) measure(search Search, name string) (mean float64, found int, err error) {
	var seconds []float64
	for start := range t.starts {
		cpu, hit, err := search(name, start)
		if err != nil {
			return 0, 0, err
		}
		seconds = append(seconds, cpu.Seconds())
		if hit {
			found++
		}
	}
	return geometricMean(seconds), found, nil
}

// Finish prints the speed-up over all bugs that count.
func (t *Table) Finish() {
	if len(t.speedUps) > 0 {
		fmt.Fprintf(t.out, "\nGeometric mean of the speed-ups where the blind search takes over %d CPU seconds: %.1f, of %d.\n",
			slowSeconds, geometricMean(t.speedUps), len(t.speedUps))
	}
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
