package agent

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/internal/mailbox"
)

// child is the supervised process. A nil or dead child ignores everything.
type child struct {
	process *os.Process
	input   *mailbox.Box[[]byte]
	// family says that signals go to every process of the container but the agent.
	family bool
	// doomed says that a Kill is under way.
	doomed atomic.Bool
	// gone is closed once the Exit is reported.
	gone chan struct{}
}

func spawn(command, environment []string, report func(control.Report)) (*child, error) {
	journal, childEnds, err := newJournalPipe()
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = childEnds[0].Close(), childEnds[1].Close() }()
	cmd, output := exec.Command(command[0], command[1:]...), new(excerpt)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = environment, output, output, childEnds
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		journal.close()
		return nil, err
	}
	c := &child{process: cmd.Process, input: mailbox.New[[]byte](), gone: make(chan struct{})}
	go c.pass(stdin)
	go func() {
		defer close(c.gone)
		journal.ship(report)
		report(control.Report{Exit: wait(cmd, output)})
	}()
	return c, nil
}

func wait(cmd *exec.Cmd, output *excerpt) *control.Exit {
	_ = cmd.Wait() // The state says it all.
	state := cmd.ProcessState
	return &control.Exit{
		Code: state.ExitCode(), Status: state.String(), Output: output.bytes(),
		Killed: state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL,
	}
}

// pass has a goroutine of its own, because a paused child reads nothing.
func (c *child) pass(stdin io.Writer) {
	for {
		select {
		case <-c.gone:
			return
		case <-c.input.Ready():
		}
		for _, input := range c.input.Take() {
			_, _ = stdin.Write(input) // It fails once the child is dead.
		}
	}
}

func (c *child) tell(input []byte) {
	if c != nil {
		c.input.Put(input)
	}
}

func (c *child) signal(signal syscall.Signal) bool {
	if c != nil && c.family {
		return syscall.Kill(everyProcess, signal) == nil
	}
	return c != nil && c.process.Signal(signal) == nil
}

func (c *child) kill() {
	if c != nil {
		c.doomed.Store(true)
		c.signal(syscall.SIGKILL)
		<-c.gone
	}
}

// pause returns once every thread has stopped.
func (c *child) pause() {
	if c.signal(syscall.SIGSTOP) {
		c.await(unix.WSTOPPED | unix.WEXITED)
	}
}

// await returns once the process is in one of the states, and leaves it to be waited for.
func (c *child) await(states int) {
	for waiting := true; waiting; {
		err := unix.Waitid(unix.P_PID, c.process.Pid, new(unix.Siginfo), states|unix.WNOWAIT, nil)
		waiting = errors.Is(err, unix.EINTR)
	}
}
