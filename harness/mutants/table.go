package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// startingSeed spaces the sweeps so far apart that they share no seed.
func startingSeed(n int) uint64 { return 1 + uint64(n)*1_000_000 }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// column is one choice of checkers, and four columns of the table.
type column struct {
	title   string
	general bool
	// medians holds the median time of each mutant that most sweeps caught.
	medians []time.Duration
}

func (c *column) skips(m *mutant) bool { return c.general && m.Invisible != "" }

func (c *column) flags() []string {
	if c.general {
		return []string{"--checkers", "general"}
	}
	return nil
}

func (o *options) columns() ([]*column, error) {
	all := &column{title: "Any checker"}
	general := &column{title: "General checker", general: true}
	columns := map[string][]*column{"all": {all}, "general": {general}, "both": {all, general}}[o.checkers]
	if columns == nil {
		return nil, fmt.Errorf("-checkers is %q; it must be all, general or both", o.checkers)
	}
	return columns, nil
}

const (
	nameFormat  = "| %-30s |"
	cellsFormat = " %-30s | %6s | %6s | %6s |"
)

// table prints Markdown, which reads well enough in a terminal and goes into the docs as it is.
func (o *options) table(mutants []mutant) error {
	columns, err := o.columns()
	if err != nil {
		return err
	}
	titles := fmt.Sprintf(nameFormat, "Mutant")
	rule := fmt.Sprintf(nameFormat, "---")
	for _, c := range columns {
		titles += fmt.Sprintf(cellsFormat, c.title, "Caught", "Seeds", "CPU s")
		rule += fmt.Sprintf(cellsFormat, "---", "---:", "---:", "---:")
	}
	fmt.Printf("%s\n%s\n", titles, rule)
	err = o.forEach(mutants, func(m *mutant, mutated, sound program) (failures error) {
		row := fmt.Sprintf(nameFormat, m.name)
		for _, c := range columns {
			cells, err := o.measure(c, m, mutated, sound)
			row += cells
			failures = errors.Join(failures, err)
		}
		fmt.Println(row)
		return failures
	})
	for _, c := range columns {
		if len(c.medians) > 0 {
			fmt.Printf("\n%s: the median of the %d mutants that were caught falls after %.2f CPU seconds.\n", c.title, len(c.medians), median(c.medians).Seconds())
		}
	}
	return err
}

// measure sweeps a mutant from each starting seed, and returns its cells in the column.
func (o *options) measure(c *column, m *mutant, mutated, sound program) (string, error) {
	if c.skips(m) {
		return fmt.Sprintf(cellsFormat, "no visible effect", "", "", ""), nil
	}
	var checkers []string
	var seeds []int
	var cpu []time.Duration
	for n := range o.starts {
		h, err := o.search(m, mutated, sound, startingSeed(n), c.flags()...)
		if err != nil {
			return fmt.Sprintf(cellsFormat, "error", "", "", ""), err
		}
		seeds = append(seeds, h.seeds)
		cpu = append(cpu, h.cpu)
		if h.caught != nil {
			checkers = append(checkers, h.caught.Findings[0].Checker)
		}
	}
	caught := len(checkers)
	// Otherwise the median sweep only ran out of time.
	if 2*caught > o.starts {
		c.medians = append(c.medians, median(cpu))
	}
	slices.Sort(checkers)
	cells := fmt.Sprintf(cellsFormat, strings.Join(slices.Compact(checkers), ", "), fmt.Sprint(caught, "/", o.starts),
		fmt.Sprint(median(seeds)), fmt.Sprintf("%.2f", median(cpu).Seconds()))
	if caught < o.starts {
		return cells, fmt.Errorf("mutant %s escaped %d of %d sweeps (%s)", m.name, o.starts-caught, o.starts, strings.ToLower(c.title))
	}
	return cells, nil
}
