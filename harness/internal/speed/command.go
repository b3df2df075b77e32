package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/faultline/faultline/harness/finding"
)

// cost is that of a command and all its workers.
type cost struct {
	// cpu and wall are in seconds.
	cpu, wall float64
	// peakBytes is the most resident memory of any one of the processes. It
	// includes this one's, since a command starts as a copy of it.
	peakBytes float64
	stdout    []byte
}

// timeCommand calls meanwhile, if not nil, once the command has started.
func timeCommand(cmd *exec.Cmd, meanwhile func(), goodExits ...int) (cost, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return cost{}, err
	}
	if meanwhile != nil {
		meanwhile()
	}
	err := cmd.Wait()
	state := cmd.ProcessState
	if err != nil && !slices.Contains(goodExits, state.ExitCode()) {
		return cost{}, fmt.Errorf("%v: %w\n%s%s", cmd, err, &stderr, &stdout)
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return cost{cpu: (state.UserTime() + state.SystemTime()).Seconds(), wall: time.Since(began).Seconds(), peakBytes: peak, stdout: stdout.Bytes()}, nil
}

// runs reads what the command printed for --json.
func (c cost) runs() (runs []finding.Run, _ error) {
	for decoder := json.NewDecoder(bytes.NewReader(c.stdout)); decoder.More(); {
		var run finding.Run
		if err := decoder.Decode(&run); err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	if len(runs) == 0 {
		return nil, errors.New("the command printed no run")
	}
	return runs, nil
}

// command runs the seed, and saves in the folder.
func (b *bench) command(args, out string) *exec.Cmd {
	return exec.Command(b.program, append(strings.Fields(args), "--seed", fmt.Sprint(b.seed), "--out", out)...)
}

const exitInconclusive = 3

// faultline runs the command line into a new folder.
func (b *bench) faultline(args string, goodExits ...int) (cost, error) {
	out, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return cost{}, err
	}
	return timeCommand(b.command(args, out), nil, goodExits...)
}

// cpuEach measures the CPU time a seed of a simulated sweep with one worker. A short sweep is inconclusive if one seed is.
func (b *bench) cpuEach(seeds int, args string) func() (float64, error) {
	return func() (float64, error) {
		c, err := b.faultline(fmt.Sprint(args, " ", seeds, " --runtime sim --jobs 1"), exitInconclusive)
		return c.cpu / float64(seeds), err
	}
}
