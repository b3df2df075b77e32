package disk

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
)

// launchVariable holds a launch, as JSON.
const launchVariable = "FAULTLINE_LAUNCH"

// launch is a program to run under the filter.
type launch struct {
	Path      string
	Args, Env []string
	// Socket is the descriptor on which the listener goes back to the watcher.
	Socket int
}

// startFiltered starts the command by way of this program, which must then call Launch.
// Go can run no code between fork and exec, and a filter on a thread of this
// process could stop the runtime on which the watcher itself depends.
func startFiltered(cmd *exec.Cmd) (listener, error) {
	// Unlike os.Args, this begins with the dynamic loader if one was named.
	self, err := os.ReadFile("/proc/self/cmdline")
	if err != nil {
		return 0, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(ends[0]) }()
	theirs := os.NewFile(uintptr(ends[1]), "launcher")
	const firstExtraFile = 3
	order, _ := json.Marshal(launch{cmd.Path, cmd.Args, cmd.Environ(), firstExtraFile + len(cmd.ExtraFiles)}) // Strings always encode.
	// Once the process runs, the command is to read as it was given.
	defer func(path string, args []string) {
		cmd.Path = path
		cmd.Args = args
	}(cmd.Path, cmd.Args)
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	cmd.Path = "/proc/self/exe"
	cmd.Args = strings.Split(strings.TrimSuffix(string(self), "\x00"), "\x00")
	// This program may need its own environment to find its libraries.
	cmd.Env = append(os.Environ(), control.RoleVariable+"="+control.LauncherRole, control.TokenVariable+"=", launchVariable+"="+string(order))
	err = cmd.Start()
	_ = theirs.Close()
	if err != nil {
		return 0, err
	}
	l, err := receiveListener(ends[0])
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return l, err
}

func receiveListener(socket int) (listener, error) {
	text := make([]byte, 1024)
	rights := make([]byte, unix.CmsgSpace(4))
	length, rightsLength, _, _, err := unix.Recvmsg(socket, text, rights, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, err
	}
	if length == 0 {
		return 0, errors.New("the launcher ended without reporting why")
	}
	if rightsLength == 0 {
		return 0, errors.New(string(text[:length]))
	}
	messages, err := unix.ParseSocketControlMessage(rights[:rightsLength])
	if err != nil {
		return 0, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return listener(fds[0]), nil
}

// Launch becomes the program that a Watcher is starting. It returns only if that fails.
func Launch() error {
	var order launch
	if err := json.Unmarshal([]byte(os.Getenv(launchVariable)), &order); err != nil {
		return err
	}
	unix.CloseOnExec(order.Socket)
	runtime.LockOSThread()
	l, err := installFilter()
	if err != nil {
		return errors.Join(err, unix.Sendmsg(order.Socket, []byte(err.Error()), nil, nil, 0))
	}
	if err := unix.Sendmsg(order.Socket, []byte{0}, unix.UnixRights(int(l)), nil, 0); err != nil {
		// With no listener left, the call that prints the error fails and does not hang.
		return errors.Join(err, unix.Close(int(l)))
	}
	return fmt.Errorf("starting %s: %w", order.Path, unix.Exec(order.Path, order.Args, order.Env))
}
