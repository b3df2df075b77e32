package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/trial"
)

// program is a built Faultline, and a folder for its output.
type program struct {
	binary, out string
	// budget, unless zero, is the CPU time after which a command is interrupted.
	budget time.Duration
}

// run returns the runs that a command reports, and the CPU time of it and its workers.
func (p program) run(args ...string) (runs []finding.Run, cpu time.Duration, err error) {
	command := exec.Command(p.binary, append(args, "--json", "--out", p.out)...)
	var stdout, stderr bytes.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Start(); err != nil {
		return nil, 0, err
	}
	finish := trial.LimitCPU(command.Process, p.budget)
	exit := command.Wait()
	if _, err := finish(); err != nil {
		return nil, 0, err
	}
	for decoder := json.NewDecoder(&stdout); decoder.More(); {
		var run finding.Run
		if err := decoder.Decode(&run); err != nil {
			return nil, 0, err
		}
		runs = append(runs, run)
	}
	if len(runs) == 0 {
		return nil, 0, fmt.Errorf("faultline %v reported no run (%v): %s", args, exit, stderr.Bytes())
	}
	return runs, command.ProcessState.UserTime() + command.ProcessState.SystemTime(), nil
}

// search is one sweep from a starting seed to the first violation.
type search struct {
	// caught is nil if the time ran out.
	caught *finding.Run
	seeds  int
	cpu    time.Duration
}

func (m *mutant) scenario() []string { return append([]string{m.Protocol + "-swarm"}, m.Flags...) }

// search runs the ordinary sweep on the mutated program. A catch counts only if
// the sound program has no violation on the same plan, under all its checkers.
func (o *options) search(m *mutant, mutated, sound program, start uint64, more ...string) (search, error) {
	flags := []string{
		"--runtime", "sim", "--search", "blind", "--jobs", "1", "--shrink-budget", "0s", "--fail-fast",
		"--seed", strconv.FormatUint(start, 10), "--time-budget", trial.NoDeadline,
	}
	mutated.budget = o.budget
	runs, cpu, err := mutated.run(slices.Concat([]string{"run"}, m.scenario(), flags, more, strings.Fields(o.flags))...)
	if err != nil {
		return search{}, fmt.Errorf("mutant %s: %w", m.name, err)
	}
	h := search{seeds: len(runs), cpu: cpu}
	last := runs[len(runs)-1]
	if last.Verdict != finding.Violation {
		return h, nil
	}
	control, _, err := sound.run("replay", filepath.Join(last.Dir, folder.PlanFile), "--runtime", "sim")
	if err == nil && control[0].Verdict.Severity() >= finding.Error.Severity() {
		err = fmt.Errorf("seed %d of %s-swarm fails without the mutant %s too: %s", last.Seed, m.Protocol, m.name, control[0].Findings[0].Summary)
	}
	h.caught = &last
	return h, err
}
