// Package cli is the whole command line, for a main function to offer on any protocols.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/protocol"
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
}

// environmentError is a failure of the harness or its surroundings. Any other
// error that a command returns is bad usage or input.
type environmentError struct{ error }

func blameEnvironment(err error) error {
	if err == nil {
		return nil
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
	a.serveIfInContainer()
	// The signals stay caught to the end, so that a second Ctrl-C or a closed pipe cannot cut the clean-up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err = a.root().ExecuteContext(ctx); err == nil {
		return exitCodes[a.verdict]
	}
	fmt.Fprintln(a.stderr, "faultline:", strings.TrimSpace(err.Error()))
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
	if a.scenarios, err = scenario.NewCatalog(list); err != nil {
		return nil, err
	}
	// Workers word commands too, and cannot see how this process was started.
	return a, os.Setenv(commandVariable, programWords())
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "faultline",
		Short: "Test Byzantine consensus systems under faults",
		Long: `Faultline runs consensus clusters in containers or in a deterministic simulator,
under partitions, delays, crashes and Byzantine nodes, and checks what they did.

Exit codes: 0 pass, 1 violation, 2 bad usage or input, 3 inconclusive, 4 error.`,
		Example: `  faultline run                                       7 SCP and 7 Kauri nodes under faults
  faultline run kauri-fork                            a control that must fork
  faultline run scp-swarm --runtime sim --seeds 1000  a sweep`,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlagError)
	for _, command := range []func() *cobra.Command{
		a.runCommand,
		a.planCommand,
		a.campaignCommand,
		a.reportCommand,
		a.twinsCommand,
		a.benchCommand,
		a.replayCommand,
		a.shrinkCommand,
		a.checkCommand,
		a.exportCommand,
		a.quorumCommand,
		a.listCommand,
		a.doctorCommand,
		a.cleanCommand,
		a.versionCommand,
		a.workerCommand,
		a.trialCommand,
		a.understudyCommand,
	} {
		root.AddCommand(command())
	}
	a.fitToProtocols(root)
	return root
}

func (a *app) addOutFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.out, "out", "faultline-out", "`folder` for run folders and their index")
}

func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON object a line, and nothing else, on standard output")
}

// prose is where text for people goes: under --json, off standard output.
func (a *app) prose() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

func (a *app) sayf(format string, args ...any) { fmt.Fprintf(a.prose(), format+"\n", args...) }

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return blameEnvironment(encoder.Encode(value))
}
