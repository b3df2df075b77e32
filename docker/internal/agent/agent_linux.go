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
	"sync"
	"syscall"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/impl/host"
)

// harnessWait ends a container whose harness died before it could call.
const harnessWait = time.Minute

type agent struct {
	mu      sync.Mutex
	reports *gob.Encoder

	child    *child
	firewall firewall
}

// Serve waits for the harness and obeys it until its connection ends, which it
// does when the harness dies. The container, and the child, end with this process.
func Serve(token string) error {
	if token == "" {
		return errors.New("the agent has no token")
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
	for requests := gob.NewDecoder(conn); ; {
		var request control.Request
		if err := requests.Decode(&request); err != nil {
			return fmt.Errorf("the harness is gone: %w", err)
		}
		var answer control.Answer
		if err := a.handle(&request, &answer); err != nil {
			answer.Failure = err.Error()
		}
		if answer.Uptime = host.Uptime(); request.Verb != control.Tell {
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
		if _, err := io.ReadFull(conn, shown); err != nil || subtle.ConstantTimeCompare(shown, []byte(token)) == 0 {
			_ = conn.Close()
			return
		}
		admitted <- conn
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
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
	case control.Spawn:
		if a.child.kill(); request.Server {
			a.child, err = spawnServer(request, a.report)
		} else {
			a.child, err = spawn(request.Command, request.Environment, a.report)
		}
	case control.Tell:
		a.child.tell(request.Input)
	case control.Kill:
		a.child.kill()
	case control.Pause:
		a.child.pause()
	case control.Resume:
		a.child.signal(syscall.SIGCONT)
	case control.SetLinks:
		err = a.firewall.set(request.Links)
	case control.Count:
		answer.Tallies, err = a.firewall.count()
	case control.Reset:
		a.child.kill()
		err = errors.Join(a.firewall.reset(), empty(control.DataDir))
	}
	return err
}

func empty(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}
