package main

import (
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/atomicfile"
)

// check demands that the saved plan fails with its mutant, and not without.
func check(m *mutant, mutated, sound program) error {
	replay := []string{"replay", m.planFile(), "--runtime", "sim"}
	with, _, err := mutated.run(replay...)
	if err != nil {
		return err
	}
	without, _, err := sound.run(replay...)
	switch {
	case err != nil:
		return err
	case with[0].Verdict != finding.Violation:
		return fmt.Errorf("%s no longer catches its mutant; run make mutants-refresh", m.planFile())
	case without[0].Verdict.Severity() >= finding.Error.Severity():
		return fmt.Errorf("%s fails without its mutant: %s", m.planFile(), without[0].Findings[0].Summary)
	}
	fmt.Printf("%-30s caught by %s\n", m.name, with[0].Findings[0].Checker)
	return nil
}

// refresh replaces a saved plan that fails the check with a new catch, shrunk.
func (o *options) refresh(m *mutant, mutated, sound program) error {
	if check(m, mutated, sound) == nil {
		return nil
	}
	for n := range o.starts {
		h, err := o.search(m, mutated, sound, startingSeed(n))
		if err != nil {
			return err
		}
		if h.caught == nil {
			continue
		}
		shrunk, cpu, err := mutated.run("shrink", h.caught.Dir)
		if err != nil {
			return err
		}
		small, err := folder.LoadPlan(shrunk[0].Dir)
		if err != nil {
			return err
		}
		fmt.Printf("%-30s shrunk to %v in %v of CPU\n", m.name, shrink.Measure(small, nil), cpu.Round(10*time.Millisecond))
		text, err := plan.Marshal(small)
		if err == nil {
			err = atomicfile.Write(m.planFile(), text)
		}
		if err != nil {
			return err
		}
		return check(m, mutated, sound)
	}
	return fmt.Errorf("mutant %s escaped every sweep", m.name)
}
