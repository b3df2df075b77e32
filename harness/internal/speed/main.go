// Speed prints the table of docs/speed.md. "make bench" runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/faultline/faultline/internal/suggest"
)

// bench holds what all measurements share.
type bench struct {
	// program is a build of the command line, and peer one of relab/hotstuff, if any.
	program, peer string
	scratch       string
	rounds        int
	// seed is new each time, so that nothing can be tuned to it.
	seed uint64
}

// part measures the rows that share a baseline.
type part struct {
	name    string
	measure func(*bench) ([]row, error)
}

// The parts that simulate in this process come last, since its peak memory would pass for a later command's.
var parts = []part{
	{"twins", (*bench).twins}, {"block", (*bench).blocks}, {"run", (*bench).standardRuns}, {"hour", (*bench).hours},
	{"keys", (*bench).keys}, {"folders", (*bench).folders}, {"chaos", (*bench).chaos},
	{"cores", (*bench).cores}, {"containers", (*bench).containers}, {"commands", (*bench).commands},
	{"messages", (*bench).messages}, {"long", (*bench).longRuns},
}

func main() {
	b := new(bench)
	flag.StringVar(&b.program, "program", "bin/faultline", "the `build` to time")
	flag.StringVar(&b.peer, "peer", "", "a `build` of relab/hotstuff's cmd/hotstuff")
	flag.IntVar(&b.rounds, "rounds", 3, "`number` of turns of each side")
	flag.Uint64Var(&b.seed, "seed", 1+rand.Uint64N(999_999_999), "first seed `number`")
	flag.Parse()
	if err := b.print(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

// print measures the named parts, or without names all.
func (b *bench) print(wanted []string) (err error) {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return suggest.Unknown("part", name, names)
		}
	}
	if b.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	b.program, err = filepath.Abs(b.program)
	if err != nil {
		return err
	}
	b.scratch, err = os.MkdirTemp("", "faultline-speed")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	fmt.Printf("From seed %d, the median of %d turns.\n\n", b.seed, b.rounds)
	fmt.Println("| Work | Faultline | Baseline | Ratio |\n|---|---|---|---|")
	for _, p := range parts {
		if len(wanted) > 0 && !slices.Contains(wanted, p.name) {
			continue
		}
		rows, failure := p.measure(b)
		for _, r := range rows {
			fmt.Println("|", strings.Join(r.cells(), " | "), "|")
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failure))
		}
	}
	return err
}

// medians lets the sides take turns, so that a change in the machine's load hits all alike.
func (b *bench) medians(sides ...func() (float64, error)) ([]float64, error) {
	samples := make([][]float64, len(sides))
	for range b.rounds {
		for i, side := range sides {
			sample, err := side()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	medians := make([]float64, len(sides))
	for i := range samples {
		medians[i] = slices.Sorted(slices.Values(samples[i]))[b.rounds/2]
	}
	return medians, nil
}
