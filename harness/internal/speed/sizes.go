package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// hours measures each once, and takes any verdict but a pass for an error.
func (b *bench) hours() (rows []row, _ error) {
	for _, p := range protocols {
		out := filepath.Join(b.scratch, "hour-"+p.name)
		run, err := timeCommand(b.command("run "+p.name+" --runtime sim --duration 1h", out), nil)
		if err != nil {
			return rows, err
		}
		rows = append(rows,
			row{"A simulated hour of " + p.title + ", checked and saved, against real time", run.cpu, time.Hour.Seconds(), "s"},
			row{"Its peak memory", run.peakBytes, 0, "B"})
		for _, command := range []string{"check", "replay"} {
			cmd := exec.Command(b.program, command, filepath.Join(out, "latest"))
			cmd.Dir = out
			c, err := timeCommand(cmd, nil)
			if err != nil {
				return rows, err
			}
			rows = append(rows, row{"That of `" + command + "` on its folder", c.peakBytes, 0, "B"})
		}
	}
	return rows, nil
}

// shortRun may be too short for any operation to succeed under its faults, which makes it inconclusive.
const shortRun = "run kauri --runtime sim --duration 1s"

func (b *bench) keys() ([]row, error) {
	with := func(keys int, figure func(cost) float64) func() (float64, error) {
		return func() (float64, error) {
			c, err := b.faultline(fmt.Sprint(shortRun, " --keys ", keys), exitInconclusive)
			return figure(c), err
		}
	}
	cpu := func(c cost) float64 { return c.cpu }
	memory := func(c cost) float64 { return c.peakBytes }
	m, err := b.medians(with(100_000, cpu), with(5, cpu), with(100_000, memory), with(5, memory))
	if err != nil {
		return nil, err
	}
	return []row{{"A 1 s run with 100,000 keys, against 5", m[0], m[1], "s"}, {"Its peak memory", m[2], m[3], "B"}}, nil
}

func (b *bench) folders() ([]row, error) {
	crowded := filepath.Join(b.scratch, "crowded")
	beside := func() (float64, error) {
		c, err := timeCommand(b.command(shortRun, crowded), nil, exitInconclusive)
		return c.cpu, err
	}
	alone := func() (float64, error) {
		c, err := b.faultline(shortRun, exitInconclusive)
		return c.cpu, err
	}
	if _, err := beside(); err != nil {
		return nil, err
	}
	if err := copyLatest(crowded, 3000); err != nil {
		return nil, err
	}
	// Real runs would have entered themselves in the index.
	if _, err := beside(); err != nil {
		return nil, err
	}
	m, err := b.medians(beside, alone)
	if err != nil {
		return nil, err
	}
	return []row{{"A 1 s run beside 3,000 earlier folders, against none", m[0], m[1], "s"}}, nil
}

// copyLatest makes copies of the latest run's folder, one a minute going back, whose files are hard links.
func copyLatest(out string, copies int) error {
	latest := filepath.Join(out, "latest")
	files, err := os.ReadDir(latest)
	if err != nil {
		return err
	}
	for n := range copies {
		made := time.Now().Add(-time.Duration(n+1) * time.Minute).UTC()
		dir := filepath.Join(out, fmt.Sprint(made.Format("20060102-150405"), "-kauri-sim-", n))
		if err := os.Mkdir(dir, 0o777); err != nil {
			return err
		}
		for _, file := range files {
			if err := os.Link(filepath.Join(latest, file.Name()), filepath.Join(dir, file.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
