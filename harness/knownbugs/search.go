package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/trial"
)

// program is a built example, and a folder for its output.
type program struct{ binary, out string }

// search is one command's runs, up to the first that shows the bug.
type search struct {
	// hit is nil if none did.
	hit   *finding.Run
	seeds int
	// took is the CPU time of the program and its workers, and for a server the wall time.
	took time.Duration
}

// limit ends a search from outside. A part that is zero sets no limit.
type limit struct {
	cpu  time.Duration
	runs int
}

// search goes on past other findings, so that they cost time and hide nothing.
func (p program) search(ctx context.Context, b *bug, most limit, args ...string) (s search, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var stderr bytes.Buffer
	command := exec.CommandContext(running, p.binary, slices.Concat(args, []string{"--json", "--out", p.out})...)
	command.Stderr = &stderr
	// An interrupt lets it remove its containers, and wait for the workers whose time counts.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	stdout, err := command.StdoutPipe()
	if err != nil {
		return s, err
	}
	began := time.Now()
	if err := command.Start(); err != nil {
		return s, err
	}
	budget := trial.LimitCPU(command.Process, most.cpu)
	s, readErr := readUntilHit(stdout, b, most.runs)
	s.took = time.Since(began)
	enough := s.hit != nil || s.seeds > 0 && s.seeds == most.runs
	if enough || readErr != nil {
		stop()
	}
	_, _ = io.Copy(io.Discard, stdout) // Later runs do not count.
	exit := command.Wait()
	spent, limitErr := budget()
	if limitErr != nil {
		return s, limitErr
	}
	if !b.Server {
		s.took = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	// These are the exit codes of a pass, a violation and an inconclusive result.
	judged := spent || slices.Contains([]int{0, 1, 3}, command.ProcessState.ExitCode())
	if !enough && (readErr != nil || !judged || s.seeds == 0) {
		return s, fmt.Errorf("%s %s: %w\n%s", p.binary, strings.Join(args, " "), cmp.Or(readErr, exit, errors.New("nothing ran")), &stderr)
	}
	return s, ctx.Err()
}

func readUntilHit(lines io.Reader, b *bug, mostRuns int) (s search, err error) {
	for decoder := json.NewDecoder(lines); s.hit == nil && (mostRuns == 0 || s.seeds < mostRuns) && decoder.More(); s.seeds++ {
		var run finding.Run
		if err := decoder.Decode(&run); err != nil {
			return s, err
		}
		if b.symptomIn(&run) != nil {
			s.hit = &run
		}
	}
	return s, nil
}

// swarm returns the arguments that run the example's ordinary swarm from the nth starting seed.
// The starts lie so far apart that they share no seed.
func (b *bug) swarm(n int, more ...string) []string {
	seed := strconv.Itoa(1 + n*10_000_000)
	flags := []string{"--runtime", "fastest", "--search", "blind", "--jobs", "1", "--shrink-budget", "0s", "--seed", seed}
	return slices.Concat([]string{"run", b.Example + "-swarm"}, flags, b.Flags, more)
}

func (o *options) searchFrom(ctx context.Context, b *bug, buggy program, n int, more ...string) (search, error) {
	onTheClock := trial.NoDeadline
	most := limit{cpu: cmp.Or(o.budget, 2*time.Minute)}
	if b.Server {
		onTheClock = cmp.Or(o.budget, 10*time.Minute).String()
		most = limit{}
	}
	flags := slices.Concat([]string{"--time-budget", onTheClock}, more, strings.Fields(o.flags))
	return buggy.search(ctx, b, most, b.swarm(n, flags...)...)
}

func (o *options) startsOf(b *bug) int {
	if b.Server {
		return cmp.Or(o.starts, 1)
	}
	return cmp.Or(o.starts, 5)
}
