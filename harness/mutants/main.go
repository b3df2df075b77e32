// Mutants builds Faultline with seeded bugs, and measures how soon it finds them.
// The Makefile calls it from the root of the repository.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/internal/trial"
)

const usage = `usage: mutants [flags] COMMAND [NAME...]
  build NAME   write the mutated program to the file given by -o
  sweep NAME   print the scenario and flags of the sweep that is to catch it
  table        sweep each mutant from several starting seeds, and print a table
  compare      sweep each mutant blind and guided, and print how much sooner the guided search catches it
  refresh      find and shrink a new plan for each mutant whose saved one no longer catches it
  check        see that each saved plan catches its mutant, and spares the sound program
A NAME may be a pattern, such as 'scp-*'`

type options struct {
	output, commit string
	starts         int
	budget         time.Duration
	// checkers is "all", "general" or "both", and flags goes to each sweep.
	checkers, flags string
}

func main() {
	var o options
	flag.StringVar(&o.output, "o", "bin/faultline-mutant", "the program that build writes")
	flag.StringVar(&o.commit, "commit", trial.Commit(), "the commit that the program reports")
	flag.IntVar(&o.starts, "starts", 5, "starting seeds for each mutant")
	flag.DurationVar(&o.budget, "budget", time.Minute, "CPU time for each sweep")
	flag.StringVar(&o.checkers, "checkers", "both", "the table's columns: all, general or both")
	flag.StringVar(&o.flags, "flags", "", "more flags for each sweep, such as '--search guided'")
	flag.Parse()
	if err := o.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func (o *options) run(args []string) error {
	if len(args) == 0 || o.starts < 1 || o.budget <= 0 {
		return errors.New(usage)
	}
	mutants, err := load(args[1:])
	if err != nil {
		return err
	}
	switch {
	case args[0] == "build" && len(mutants) == 1:
		return mutants[0].build(o.output, o.commit)
	case args[0] == "sweep" && len(mutants) == 1:
		fmt.Println(strings.Join(mutants[0].scenario(), " "))
		return nil
	case args[0] == "table":
		return o.table(mutants)
	case args[0] == "compare":
		return o.compare(mutants)
	case args[0] == "refresh":
		return o.forEach(mutants, o.refresh)
	case args[0] == "check":
		return o.forEach(mutants, check)
	}
	return errors.New(usage)
}

// forEach builds the mutants one at a time, and goes on past those that fail.
func (o *options) forEach(mutants []mutant, do func(m *mutant, mutated, sound program) error) (failures error) {
	dir, err := os.MkdirTemp("", "faultline-mutants-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	out := filepath.Join(dir, "out")
	sound := program{binary: filepath.Join(dir, "sound"), out: out}
	mutated := program{binary: filepath.Join(dir, "mutated"), out: out}
	soundPackage := ""
	for i := range mutants {
		m := &mutants[i]
		if m.mainPackage() != soundPackage {
			soundPackage = m.mainPackage()
			// A mutant without edits is the sound program.
			unedited := mutant{Protocol: m.Protocol, Example: m.Example}
			if err := unedited.build(sound.binary, o.commit); err != nil {
				return errors.Join(failures, err)
			}
		}
		err := m.build(mutated.binary, o.commit)
		if err == nil {
			err = do(m, mutated, sound)
		}
		failures = errors.Join(failures, err, os.RemoveAll(out))
	}
	return failures
}
