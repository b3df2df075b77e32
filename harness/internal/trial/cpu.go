package trial

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// LimitCPU interrupts a process once it and its children have used so much CPU time, or never for zero. A limit on the
// clock would give a search less work on a busy machine. Call finish once the process has ended.
func LimitCPU(process *os.Process, budget time.Duration) (finish func() (spent bool, err error)) {
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	var spent bool
	var err error
	if budget > 0 {
		watching.Go(func() {
			spent, err = awaitCPU(ctx, process.Pid, budget)
			_ = process.Signal(os.Interrupt) // It may have ended by itself.
		})
	}
	return func() (bool, error) {
		stop()
		watching.Wait()
		return spent, err
	}
}

// awaitCPU returns false if the context ends first.
func awaitCPU(ctx context.Context, pid int, budget time.Duration) (spent bool, err error) {
	family := cpuTimes{}
	for family.sum() < budget {
		select {
		case <-ctx.Done():
			return false, nil
		case <-time.After(time.Second):
		}
		listing, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "time=").Output()
		if err == nil {
			err = family.update(string(listing), strconv.Itoa(pid))
		}
		if err != nil {
			return false, fmt.Errorf("cannot read the CPU time from ps: %w", err)
		}
	}
	return true, nil
}

// cpuTimes holds the last time seen of each process. It keeps those that have ended, such as a worker that hung.
type cpuTimes map[string]time.Duration

func (c cpuTimes) sum() (sum time.Duration) {
	for _, used := range c {
		sum += used
	}
	return sum
}

// update reads the times of a process and of its children.
func (c cpuTimes) update(listing, pid string) error {
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[0] != pid && fields[1] != pid {
			continue
		}
		used, err := parseClock(fields[2])
		if err != nil {
			return err
		}
		c[fields[0]] = used
	}
	return nil
}

// parseClock reads Linux's 01:02:03 and macOS's 62:03.00.
func parseClock(text string) (time.Duration, error) {
	if strings.Count(text, ":") == 2 {
		text = strings.Replace(text, ":", "h", 1)
	}
	return time.ParseDuration(strings.Replace(text, ":", "m", 1) + "s")
}
