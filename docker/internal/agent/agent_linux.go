package agent

import (
	"crypto/subtle"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/disk"
	"github.com/faultline/faultline/impl/host"
)

// harnessWait ends a container whose harness died before it could call.
const harnessWait = time.Minute

type agent struct {
	mu      sync.Mutex
	reports *gob.Encoder

	child    *child
	firewall firewall
	// disk is nil unless the plan has disk faults.
	disk *disk.Watcher
}

// Serve waits for the harness and carries out its requests until its connection ends, which it
// does when the harness dies. The container, and the child, end with this process.
func Serve(token string) error {
	if token == "" {
		return errors.New("the agent has no token")
	}
	// Children inherit this from the thread that starts them. Docker's own no-new-privileges
	// comes before AppArmor's change of profile, which Ubuntu's snap of Docker then refuses.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	listener, err := net.Listen("tcp4", fmt.Sprint(":", control.Port))
	if err != nil {
		return err
	}
	conn, err := admit(listener, token)
	if err != nil {
		return err
	}
	a := &agent{reports: gob.NewEncoder(conn)}
	requests := gob.NewDecoder(conn)
	for {
		var request control.Request
		if err := requests.Decode(&request); err != nil {
			return fmt.Errorf("the harness is gone: %w", err)
		}
		var answer control.Answer
		if err := a.handle(&request, &answer); err != nil {
			answer.Failure = err.Error()
		}
		answer.Uptime = host.Uptime()
		if request.Verb != control.Write {
			a.report(control.Report{Answer: &answer})
		}
	}
}

// admit returns the first connection that shows the token, and takes no other.
func admit(listener net.Listener, token string) (net.Conn, error) {
	defer func() { _ = listener.Close() }()
	admitted := make(chan net.Conn, 1)
	check := func(conn net.Conn) {
		shown := make([]byte, len(token))
		_, err := io.ReadFull(conn, shown)
		if err != nil || subtle.ConstantTimeCompare(shown, []byte(token)) == 0 {
			_ = conn.Close()
			return
		}
		admitted <- conn
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go check(conn)
		}
	}()
	select {
	case conn := <-admitted:
		return conn, nil
	case <-time.After(harnessWait):
		return nil, fmt.Errorf("no harness called within %v", harnessWait)
	}
}

func (a *agent) report(report control.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	_ = a.reports.Encode(report) // A broken connection ends Serve at its next read.
}

func (a *agent) handle(request *control.Request, answer *control.Answer) (err error) {
	switch request.Verb {
	case control.Ping:
	case control.StartNode:
		a.child, err = startNode(request, a.starter(), a.report)
	case control.StartServer:
		a.child, err = startServer(request, a.starter(), a.report)
	case control.SetUpServer:
		err = setUpServer(request)
	case control.Write:
		a.child.write(request.Input)
	case control.Kill:
		err = a.child.signal(syscall.SIGKILL)
	case control.Pause:
		err = a.child.signal(syscall.SIGSTOP)
	case control.Resume:
		err = a.child.signal(syscall.SIGCONT)
	case control.SetLinks:
		err = a.firewall.setRules(request.Links)
	case control.WatchDisk:
		a.watchDisk(request.Dir)
	case control.SyncDisk, control.SetDisk, control.CutPower, control.Corrupt:
		err = a.handleDisk(request)
	case control.Wipe:
		err = a.wipe()
	case control.Count:
		answer.Evidence, err = a.firewall.evidence()
		if err == nil && a.disk != nil {
			err = a.disk.AddEvidence(answer.Evidence)
			answer.DiskWritten = a.disk.Written()
		}
	case control.Reset:
		err = errors.Join(a.child.signal(syscall.SIGKILL), a.firewall.reset(), emptyDir(control.DataDir))
		a.forgetDisk()
	default:
		err = fmt.Errorf("the agent does not know the request %d; it must be the same build as the harness", request.Verb)
	}
	return err
}

func emptyDir(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}
