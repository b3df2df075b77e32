// Package cli is the whole command line, for a main function to offer on any protocols.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/internal/abandon"
)

const exitUsage = 2

var exitCodes = map[finding.Verdict]int{finding.Pass: 0, finding.Violation: 1, finding.Inconclusive: 3, finding.Error: 4}

// app is what all commands share.
type app struct {
	harness        *lifecycle.Harness
	scenarios      scenario.Catalog
	stdout, stderr io.Writer
	// out and json hold the flags of those names.
	out  string
	json bool
	// verdict gives the exit code of a command that returns no error.
	verdict finding.Verdict
	// statusShown says that a line of progress is on the terminal, and must go before other text comes.
	statusShown atomic.Bool
}

// environmentError is a failure of the harness or its surroundings. Any other
// error that a command returns is bad usage or input.
type environmentError struct{ error }

var errInterrupted = blameEnvironment(errors.New("interrupted"))

// blameEnvironment leaves a clash with a user's file as bad usage.
func blameEnvironment(err error) error {
	if err == nil || errors.As(err, new(*folder.ClashError)) {
		return err
	}
	return environmentError{err}
}

// Main runs the command line in os.Args on the protocols, and returns the exit
// code. Call it first in main: containers and workers run the same program.
func Main(protocols ...protocol.Protocol) int {
	a, err := newApp(protocols)
	if err != nil {
		fmt.Fprintln(os.Stderr, "faultline:", err)
		return exitUsage
	}
	docker.ServeIfInside(a.harness.Program)
	docker.RunServerIfInside(a.harness.Protocols.ServerWithMain)
	// The signals stay caught to the end, so that a second Ctrl-C or a closed pipe cannot cut the clean-up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err = a.root().ExecuteContext(ctx)
	if err == nil {
		return exitCodes[a.verdict]
	}
	a.clearStatus()
	fmt.Fprintln(a.stderr, "faultline:", indentRest(strings.TrimSpace(err.Error()), "  "))
	if errors.As(err, new(environmentError)) || a.verdict == finding.Violation {
		return exitCodes[finding.Worse(a.verdict, finding.Error)]
	}
	return exitUsage
}

func newApp(protocols []protocol.Protocol) (*app, error) {
	list, err := registry.New(protocols...)
	if err != nil {
		return nil, err
	}
	a := &app{harness: &lifecycle.Harness{Protocols: list, Build: build()}, stdout: os.Stdout, stderr: os.Stderr, verdict: finding.Pass}
	a.scenarios, err = scenario.NewCatalog(list)
	if err != nil {
		return nil, err
	}
	if err := a.validateProtocolFlags(); err != nil {
		return nil, err
	}
	// Workers print commands too, and cannot see how this process was started.
	return a, os.Setenv(shell.Variable, shell.Program())
}

// interruptibly abandons work that cannot be cancelled and leaves nothing to clean up, such as reading from a pipe.
func interruptibly[T any](ctx context.Context, work func() (T, error)) (T, error) {
	result, err := abandon.OnDone(ctx, work)
	if err != nil && errors.Is(err, context.Cause(ctx)) {
		err = errInterrupted
	}
	return result, err
}
