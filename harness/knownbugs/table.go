package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/faultline/faultline/harness/internal/trial"
)

// The table is Markdown, which reads well enough in a terminal and goes into the docs as it is.
const row = "| %-3s | %-32s | %-10s | %5s | %7s | %10s | %-24s |\n"

func printHeading() {
	fmt.Printf(row, "Id", "Bug", "Version", "Found", "Seeds", "CPU s", "Fixed version")
	fmt.Printf(row, "---", "---", "---", "---:", "---:", "---:", "---")
}

// printRow fails unless most starts found the bug, since the medians are otherwise only lower bounds.
func (o *options) printRow(ctx context.Context, b *bug, buggy program) (err error) {
	var searches []search
	found := 0
	for n := range o.startsOf(b) {
		s, err := o.searchFrom(ctx, b, buggy, n)
		if err != nil {
			return err
		}
		searches = append(searches, s)
		if s.hit != nil {
			found++
		}
	}
	seeds := strconv.Itoa(median(searches, func(s search) int { return s.seeds }))
	took := fmt.Sprintf("%.1f", median(searches, func(s search) float64 { return s.took.Seconds() }))
	if b.Server {
		took += " wall"
	}
	if 2*found <= len(searches) {
		seeds = ">" + seeds
		took = ">" + took
		err = fmt.Errorf("only %d of %d searches found it", found, len(searches))
	}
	fixed := cmp.Or(b.Fixed, "none")
	if o.fixed && b.hasFix() && err == nil {
		fixed, err = o.searchFixed(ctx, b, searches)
	}
	fmt.Printf(row, b.ID, b.name, b.Version, fmt.Sprint(found, "/", len(searches)), seeds, took, fixed)
	return err
}

// median counts a miss as longer than any hit.
func median[T cmp.Ordered](searches []search, measure func(search) T) T {
	var hits, misses []T
	for _, s := range searches {
		if s.hit != nil {
			hits = append(hits, measure(s))
		} else {
			misses = append(misses, measure(s))
		}
	}
	slices.Sort(hits)
	slices.Sort(misses)
	return slices.Concat(hits, misses)[len(searches)/2]
}

// searchFixed gives the fixed version, from each start, ten times the seeds that the search took.
func (o *options) searchFixed(ctx context.Context, b *bug, searches []search) (cell string, err error) {
	name := cmp.Or(b.Fixed, "with its flags")
	fixed, err := o.buildFixed(ctx, b)
	if err != nil {
		return name + ": not built", err
	}
	seeds := 0
	for n := range searches {
		wanted := 10 * searches[n].seeds
		// A guided search discards some of its tries, so --seeds would give too few runs.
		args := slices.Concat(b.swarm(n, "--time-budget", trial.NoDeadline), strings.Fields(o.flags), b.FixedFlags)
		s, err := fixed.search(ctx, b, limit{runs: wanted}, args...)
		switch {
		case err != nil:
			return name + ": error", err
		case s.hit != nil:
			return name + ": shows it", errors.New("the fixed version shows the symptom too: " + s.hit.Command)
		case s.seeds < wanted:
			return name + ": error", fmt.Errorf("the fixed version stopped after %d of %d seeds", s.seeds, wanted)
		}
		seeds += s.seeds
	}
	return fmt.Sprintf("%s: not in %d seeds", name, seeds), nil
}

func (o *options) buildFixed(ctx context.Context, b *bug) (program, error) {
	if b.Fixed == "" {
		return o.build(ctx, b, b.Version, b.Tags)
	}
	return o.build(ctx, b, b.Fixed, b.FixedTags)
}
