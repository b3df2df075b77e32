package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// chaos times what "make chaos" runs, once.
func (b *bench) chaos() ([]row, error) {
	c, err := b.faultline("run --runtime docker --json")
	if err != nil {
		return nil, err
	}
	runs, err := c.runs()
	if err != nil {
		return nil, err
	}
	var work []string
	for _, run := range runs {
		work = append(work, fmt.Sprintf("%s: %d commits, %d operations ok", run.Scenario, run.Commits, run.Ops.OK))
	}
	return []row{{"`make chaos` after compiling (" + strings.Join(work, "; ") + ")", c.wall, 0, "s"}}, nil
}

func (b *bench) blocks() ([]row, error) {
	m, err := b.medians(b.nodeCPUPerBlock)
	if err != nil {
		return nil, err
	}
	return []row{{"CPU time of a Kauri node in a container for one block, with BLS", m[0], 0, "s"}}, nil
}

func (b *bench) nodeCPUPerBlock() (float64, error) {
	const nodes = 7
	out, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return 0, err
	}
	cmd := b.command(fmt.Sprint("run kauri --runtime docker --faults none --duration 10s --json --nodes ", nodes), out)
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	var cpu float64
	var watchErr error
	c, err := timeCommand(cmd, func() {
		watching.Go(func() { cpu, watchErr = watchNodes(ctx, cmd.Process.Pid, nodes) })
	})
	stop()
	watching.Wait()
	if err != nil || watchErr != nil {
		return 0, errors.Join(err, watchErr)
	}
	runs, err := c.runs()
	if err != nil {
		return 0, err
	}
	return cpu / nodes / float64(runs[0].Commits), nil
}

// watchNodes returns the CPU seconds of the node processes in a command's containers, as last seen before they ended.
func watchNodes(ctx context.Context, command, count int) (total float64, _ error) {
	var nodes []*process.Process
	for len(nodes) < count {
		if ctx.Err() != nil {
			return 0, errors.New("the nodes' processes were not seen, which needs an engine on this Linux machine")
		}
		time.Sleep(500 * time.Millisecond)
		nodes = findNodes(command)
	}
	cpu := make([]float64, len(nodes))
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		for i, node := range nodes {
			times, err := node.Times()
			if err == nil {
				cpu[i] = times.User + times.System
			}
		}
	}
	for _, seconds := range cpu {
		total += seconds
	}
	return total, nil
}

// findNodes returns the children of the first process in each of the command's containers. It ignores errors, since they are still starting.
func findNodes(command int) (nodes []*process.Process) {
	ids, _ := exec.Command("docker", "ps", "--quiet", "--filter", fmt.Sprint("label=faultline.process=", command)).Output()
	pids, _ := exec.Command("docker", append([]string{"inspect", "--format", "{{.State.Pid}}"}, strings.Fields(string(ids))...)...).Output()
	for text := range strings.FieldsSeq(string(pids)) {
		pid, _ := strconv.ParseInt(text, 10, 32)
		if pid > 0 {
			children, _ := (&process.Process{Pid: int32(pid)}).Children()
			nodes = append(nodes, children...)
		}
	}
	return nodes
}

// containers leaves the work to the benchmark of package docker, which alone may use testcontainers.
func (b *bench) containers() ([]row, error) {
	cmd := exec.Command("go", "test", "./docker", "-run", "^$", "-bench", "Containers", "-benchtime", fmt.Sprint(b.rounds, "x"))
	output, err := cmd.CombinedOutput()
	seconds := map[string]float64{}
	for _, match := range regexp.MustCompile(`([\d.]+) (\S+)-s\b`).FindAllStringSubmatch(string(output), -1) {
		seconds[match[2]], _ = strconv.ParseFloat(match[1], 64) // A zero is refused below.
	}
	if err != nil || seconds["bare"] == 0 || seconds["start+stop"] == 0 || seconds["reset"] == 0 {
		return nil, errors.Join(err, fmt.Errorf("the benchmark, which needs Docker, gave no figures:\n%s", output))
	}
	return []row{
		{"First start and last stop of 7 containers, against bare testcontainers", seconds["start+stop"], seconds["bare"], "s"},
		{"Reset between container seeds, against the same", seconds["reset"], seconds["bare"], "s"},
	}, nil
}
