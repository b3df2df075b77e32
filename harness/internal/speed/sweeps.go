package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

var protocols = []struct{ name, title string }{{"kauri", "Kauri"}, {"scp", "SCP"}}

func (b *bench) twins() ([]row, error) {
	const shape = "twins --nodes 4 --twins 1 --partitions 2 --rounds 7 --protocol "
	m, err := b.medians(b.peerTwins,
		b.cpuEach(1500, shape+"kauri --set certificates=list --crypto real --scenarios"),
		b.cpuEach(10_000, shape+"kauri --scenarios"), b.cpuEach(10, shape+"kauri --crypto real --scenarios"),
		b.cpuEach(200, shape+"scp --crypto real --scenarios"), b.cpuEach(5000, shape+"scp --scenarios"))
	if err != nil {
		return nil, err
	}
	if b.peer == "" {
		fmt.Fprintln(os.Stderr, "The Twins rows get no baseline without PEER, the path of a build of relab/hotstuff.")
	}
	return []row{
		{"A Twins scenario of Kauri with lists of real Ed25519 signatures, against relab/hotstuff with ECDSA", m[1], m[0], "s"},
		{"The same with modelled signatures, which is the default", m[2], m[0], "s"},
		{"The same with real BLS signatures", m[3], m[0], "s"},
		{"A Twins scenario of SCP with real Ed25519 signatures, against relab/hotstuff", m[4], m[0], "s"},
		{"The same with modelled signatures", m[5], m[0], "s"},
	}, nil
}

// peerTwins measures the CPU time a scenario in a sample of the peer's whole space. One
// shuffle would not do: its scenarios share their first views, and are cheap if those stall.
func (b *bench) peerTwins() (cpu float64, _ error) {
	const shuffles, scenarios = 40, 30
	const shape = "twins run --replicas 4 --twins 1 --partitions 2 --views 7 --concurrency 1 --log-level error --shuffle"
	if b.peer == "" {
		return 0, nil
	}
	for n := range uint64(shuffles) {
		args := strings.Fields(fmt.Sprint(shape, " --scenarios ", scenarios, " --seed ", b.seed+n))
		cmd := exec.Command(b.peer, append(args, "--output", filepath.Join(b.scratch, "peer.json"))...)
		cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
		c, err := timeCommand(cmd, nil)
		if err != nil {
			return 0, err
		}
		cpu += c.cpu
	}
	return cpu / (shuffles * scenarios), nil
}

func (b *bench) standardRuns() (rows []row, _ error) {
	const realTime = 30
	for _, p := range protocols {
		m, err := b.medians(b.cpuEach(200, "run "+p.name+" --seeds"), b.cpuEach(50, "run "+p.name+" --thorough --seeds"))
		if err != nil {
			return rows, err
		}
		rows = append(rows,
			row{"A standard run of " + p.title + ", simulated and checked, against real time", m[0], realTime, "s"},
			row{"The same with `--thorough`, as from `go test`", m[1], realTime, "s"})
	}
	return rows, nil
}

func (b *bench) cores() (rows []row, _ error) {
	for _, sweep := range []struct{ title, args string }{
		{"3,000 swarm seeds", "run scp-swarm kauri-swarm --seeds 1500"}, {"30,000 Twins scenarios", "twins --protocol kauri --scenarios 30000"},
	} {
		with := func(jobs int) func() (float64, error) {
			return func() (float64, error) {
				c, err := b.faultline(fmt.Sprint(sweep.args, " --runtime sim --jobs ", jobs), exitInconclusive)
				return c.wall, err
			}
		}
		m, err := b.medians(with(2), with(1))
		if err != nil {
			return rows, err
		}
		rows = append(rows, row{sweep.title + " on two cores, against one", m[0], m[1], "s"})
	}
	return rows, nil
}

func (b *bench) longRuns() (rows []row, _ error) {
	for _, p := range protocols {
		m, err := b.medians(b.cpuEach(50, "run "+p.name+" --duration 300s --seeds"), b.cpuEach(50, "run "+p.name+" --seeds"))
		if err != nil {
			return rows, err
		}
		long, longErr := b.nodeMemory(p.name, 300*time.Second)
		usual, usualErr := b.nodeMemory(p.name, 30*time.Second)
		if err := errors.Join(longErr, usualErr); err != nil {
			return rows, err
		}
		rows = append(rows,
			row{"A 300 s run of " + p.title + ", against 30 s", m[0], m[1], "s"},
			row{"The memory of one of its nodes", long, usual, "B"})
	}
	return rows, nil
}

// commands times what a person waits for, from start to exit. The later ones work on the folder of the first.
func (b *bench) commands() (rows []row, _ error) {
	for _, args := range []string{
		"version", "run kauri --runtime sim --seed SEED", "replay faultline-out/latest", "check faultline-out/latest",
		"run kauri-fork --runtime sim --seed SEED", "shrink faultline-out/latest",
	} {
		cmd := exec.Command(b.program, strings.Fields(strings.Replace(args, "SEED", fmt.Sprint(b.seed), 1))...)
		cmd.Dir = b.scratch
		c, err := timeCommand(cmd, nil)
		if err != nil {
			return rows, err
		}
		rows = append(rows, row{work: "`faultline " + strings.TrimSuffix(args, " --seed SEED") + "`, once", ours: c.wall, unit: "s"})
	}
	return rows, nil
}
