// Knownbugs finds public bugs of other people's systems afresh, and measures how soon.
// The Makefile calls it from the root of the repository.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/faultline/faultline/harness/internal/trial"
)

const usage = `usage: knownbugs [flags] COMMAND [BUG...]
  table   search for each bug from several starting seeds, and print a table
  compare search for each bug of a library blind and guided, and print how much sooner the guided search finds it
  check   see that each saved plan shows its bug
  save    find the bug, shrink its plan and save that
  build   build the example with the version that has the bug, and print the program's path
A BUG is a name, an id or an example; without any, all are taken`

type options struct {
	dir, commit string
	starts      int
	budget      time.Duration
	fixed       bool
	// flags goes to each search.
	flags string
}

func main() {
	var o options
	flag.StringVar(&o.dir, "dir", "bin/known-bugs", "folder for the programs and their runs")
	flag.StringVar(&o.commit, "commit", trial.Commit(), "the commit that the programs report")
	flag.IntVar(&o.starts, "starts", 0, "starting seeds for each bug (default 5, and 1 for a server)")
	flag.DurationVar(&o.budget, "budget", 0, "CPU time for each search (default 2m), or for a server the time on the clock (default 10m)")
	flag.BoolVar(&o.fixed, "fixed", false, "also see that the fixed version lacks the symptom, on ten times as many seeds")
	flag.StringVar(&o.flags, "flags", "", "more flags for each search, such as '--search guided' or '--checkers general'")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.run(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "known-bugs:", err)
		os.Exit(1)
	}
}

func (o *options) run(ctx context.Context, args []string) error {
	if len(args) == 0 || o.starts < 0 || o.budget < 0 {
		return errors.New(usage)
	}
	bugs, err := load(catalogFolder, args[1:])
	if err != nil {
		return err
	}
	switch args[0] {
	case "table":
		printHeading()
		return o.forEach(ctx, bugs, o.printRow)
	case "compare":
		return o.compare(ctx, bugs)
	case "check":
		return o.forEach(ctx, bugs, o.check)
	case "save":
		return o.forEach(ctx, bugs, o.save)
	case "build":
		return o.forEach(ctx, bugs, printPath)
	}
	return errors.New(usage)
}

// forEach builds the bugs' examples one at a time, and goes on past those that fail.
func (o *options) forEach(ctx context.Context, bugs []*bug, do func(context.Context, *bug, program) error) (failures error) {
	for _, b := range bugs {
		buggy, err := o.build(ctx, b, b.Version, b.Tags)
		if err == nil {
			err = do(ctx, b, buggy)
		}
		if ctx.Err() != nil {
			return errors.Join(failures, errors.New("interrupted"))
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", b.name, err))
		}
	}
	return failures
}

func printPath(_ context.Context, _ *bug, buggy program) error {
	fmt.Println(buggy.binary)
	return nil
}
