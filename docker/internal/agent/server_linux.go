package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/moby/sys/user"
	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/impl/server"
)

// everyProcess is, to kill and to wait, all that the container holds but its first process.
const everyProcess = -1

// spawnServer starts an unmodified program. It may be a script, or start processes
// that leave its group, so all other processes of the container share its fate.
func spawnServer(request *control.Request, report func(control.Report)) (*child, error) {
	if os.Getpid() != 1 {
		return nil, errors.New("the agent supervises a server only as the first process of a container")
	}
	who, err := user.GetExecUserPath(request.User, &user.ExecUser{Home: "/"}, "/etc/passwd", "/etc/group")
	if err != nil {
		return nil, fmt.Errorf("the image's user: %w", err)
	}
	if err := os.Chown(server.DataDir, who.Uid, who.Gid); err != nil {
		return nil, err
	}
	credential := &syscall.Credential{Uid: uint32(who.Uid), Gid: uint32(who.Gid)}
	for _, group := range who.Sgids {
		credential.Groups = append(credential.Groups, uint32(group))
	}
	cmd, output := exec.Command(request.Command[0], request.Command[1:]...), new(excerpt)
	// A script that signals its own process group must not hit the agent.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential, Setsid: true}
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOSTNAME=" + os.Getenv("HOSTNAME"), "HOME=" + who.Home}, request.Environment...)
	cmd.Stdout = io.MultiWriter(output, &lines{report: report})
	cmd.Stderr = cmd.Stdout
	starved := killsForMemory()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the server: %w", err)
	}
	c := &child{process: cmd.Process, family: true, gone: make(chan struct{})}
	go reportLag(c.gone, report)
	go func() {
		defer close(c.gone)
		c.await(unix.WEXITED)
		doomed := c.doomed.Load()
		c.signal(syscall.SIGKILL)
		exit := wait(cmd, output)
		exit.Ordered, exit.OutOfMemory = doomed && exit.Killed, killsForMemory() != starved
		reapOrphans()
		report(control.Report{Exit: exit})
	}()
	return c, nil
}

// killsForMemory returns the kernel's count of the processes that it has ended for want of memory.
func killsForMemory() string {
	counters, _ := os.ReadFile("/proc/vmstat") // Without it, no death is put down to memory.
	_, rest, _ := strings.Cut(string(counters), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	return count
}

// reapOrphans returns once no process is left to hold a port or a lock.
func reapOrphans() {
	for {
		if _, err := unix.Wait4(everyProcess, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
