package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// check replays the saved plan, first with its own timing. Other timings follow, since
// containers repeat none, and a change to the simulator may shift a saved one.
func (o *options) check(ctx context.Context, b *bug, buggy program) error {
	timings := "300"
	if b.Server {
		timings = "5"
	}
	s, err := buggy.search(ctx, b, limit{}, "replay", b.planFile(), "--runtime", "fastest", "--jobs", "1", "--seeds", timings)
	if err != nil {
		return err
	}
	if s.hit == nil {
		return fmt.Errorf("%s does not show the bug under %d timings; make known-bugs-save BUG=%s finds a new plan", b.planFile(), s.seeds, b.name)
	}
	fmt.Printf("%s, on try %d: %s\n", b.name, s.seeds, b.symptomIn(s.hit).Summary)
	return nil
}

// save tries one start after the other, since a shrunk plan keeps its cause but may lose the rest of the symptom.
func (o *options) save(ctx context.Context, b *bug, buggy program) error {
	for n := range o.startsOf(b) {
		s, err := o.searchFrom(ctx, b, buggy, n)
		if err != nil {
			return err
		}
		// A branch that kept no folder cannot be made again.
		if s.hit == nil || s.hit.Branch && s.hit.Dir == "" {
			continue
		}
		// The seed runs again if its sweep had stopped keeping folders.
		if s.hit.Dir == "" {
			s, err = buggy.search(ctx, b, limit{}, b.swarm(n, "--seed", fmt.Sprint(s.hit.Seed))...)
			if err != nil || s.hit == nil {
				return errors.Join(err, errors.New("the seed that found it does not repeat"))
			}
		}
		kept := filepath.Join(filepath.Dir(buggy.binary), "shrunk.toml")
		shrunk, err := buggy.search(ctx, b, limit{}, "shrink", s.hit.Dir, "--checkers", b.symptomIn(s.hit).Checker, "--keep", kept)
		if err != nil {
			return err
		}
		if shrunk.hit != nil {
			fmt.Printf("%s: saving %s; its report is in %s\n", b.name, b.planFile(), shrunk.hit.Dir)
			return copyFile(kept, b.planFile())
		}
	}
	return errors.New("no search gave a shrunk plan that shows it")
}

func copyFile(from, to string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o666)
}
