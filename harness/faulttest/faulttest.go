// Package faulttest runs Faultline from go test.
//
// The test binary doubles as the whole command line, so that its workers and
// containers run the code under test, and a node that hangs cannot take the test
// with it. Run and Replay therefore take the flags of "faultline run".
package faulttest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
)

const (
	// programVariable makes the test binary, and the workers that it starts, the command line.
	programVariable = "FAULTLINE_TEST_PROGRAM"
	// tiedToTest is its value in the process that a test starts.
	tiedToTest = "tied"
	// programArgument does the same for a person: go test -v . -args faultline run
	programArgument = "faultline"
)

// registered is nil until Main has run.
var registered []protocol.Protocol

// Main is the body of TestMain in a package that tests the protocols. It does not
// return. Set-up that only the tests need belongs in them, since workers and
// containers also run whatever comes before this call.
func Main(m *testing.M, protocols ...protocol.Protocol) {
	// The go command puts flags of its own before those that follow -args.
	first := 1 + slices.IndexFunc(os.Args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-test.") })
	if first > 0 && os.Args[first] == programArgument {
		os.Args = slices.Delete(os.Args, 1, first+1)
		if err := errors.Join(os.Setenv(programVariable, "1"), os.Setenv("FAULTLINE_COMMAND", goTestCommand())); err != nil {
			panic(err)
		}
	}
	if os.Getenv(programVariable) == tiedToTest {
		interruptWithTest()
	}
	if os.Getenv(programVariable) != "" || docker.Inside() {
		os.Exit(cli.Main(protocols...))
	}
	registered = append([]protocol.Protocol{}, protocols...)
	os.Exit(m.Run())
}

// interruptWithTest cleans up after a test that was killed, which closes the standard input.
func interruptWithTest() {
	if err := os.Setenv(programVariable, "1"); err != nil {
		panic(err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)          // An error ends the input too.
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // A process may always signal itself.
	}()
}

func goTestCommand() string {
	pkg := "."
	if info, ok := debug.ReadBuildInfo(); ok {
		pkg = cmp.Or(strings.TrimSuffix(info.Path, ".test"), pkg)
	}
	return shellescape.QuoteCommand([]string{"go", "test", "-v", pkg, "-args", programArgument})
}

// Result is what came of one command.
type Result struct {
	// Verdict sums all runs up, as the exit code does.
	Verdict finding.Verdict
	// Runs has an entry for each seed that ran.
	Runs []finding.Run
	// Output is what a person would have read: for each failure the findings, the
	// seed, the path of the report, and the command that repeats it.
	Output string
}

// Run runs the built-in scenario or the file of that name, and fails the test unless it passes. Step
// functions are simulated, each seed with the determinism check, and servers run in
// containers. It stops at the first violation, which it shrinks if there were several seeds.
func Run(t testing.TB, name string, flags ...string) Result {
	t.Helper()
	return demandPass(t, Try(t, name, append([]string{"--fail-fast"}, flags...)...))
}

// Try is Run for a test that judges the result itself, as one must that expects a
// bug to be found. It runs every seed, and fails the test only on bad input or an error of the harness.
func Try(t testing.TB, name string, flags ...string) Result {
	t.Helper()
	return command(t, append([]string{"run", name, "--runtime", "fastest", "--thorough"}, flags...))
}

// Replay runs a saved plan, such as that of a bug that was fixed, and fails the
// test unless it passes. The flag --seeds varies its timing.
func Replay(t testing.TB, planFile string, flags ...string) Result {
	t.Helper()
	return demandPass(t, command(t, append([]string{"replay", planFile, "--runtime", "fastest", "--thorough", "--fail-fast"}, flags...)))
}

// Record loads all that happened in a run, for a test of a checker. Of several
// simulated seeds, those that pass keep no record.
func Record(t testing.TB, run finding.Run) *record.Record {
	t.Helper()
	if run.Dir == "" {
		t.Fatalf("seed %d kept no record; run it on its own", run.Seed)
	}
	rec, err := folder.LoadRecord(run.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

func demandPass(t testing.TB, r Result) Result {
	t.Helper()
	if r.Verdict == finding.Pass {
		t.Log(r.Output)
	} else {
		t.Errorf("the verdict is %s\n%s", r.Verdict, r.Output)
	}
	return r
}

var verdictOfExit = map[int]finding.Verdict{0: finding.Pass, 1: finding.Violation, 3: finding.Inconclusive}

func command(t testing.TB, args []string) Result {
	t.Helper()
	if registered == nil {
		t.Fatal("faulttest needs this in the package: func TestMain(m *testing.M) { faulttest.Main(m, yourProtocol) }")
	}
	declareInputs(args)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	var lines, prose bytes.Buffer
	cmd := exec.CommandContext(ctx, self, append(args, "--json")...)
	cmd.Env = append(os.Environ(), programVariable+"="+tiedToTest, "FAULTLINE_COMMAND="+goTestCommand())
	cmd.Stdout, cmd.Stderr = &lines, &prose
	// An interrupt lets it remove its containers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if _, err = cmd.StdinPipe(); err == nil {
		err = cmd.Run()
	}
	r := Result{Verdict: verdictOfExit[cmd.ProcessState.ExitCode()], Output: prose.String()}
	if r.Verdict == "" {
		t.Fatalf("%v\n%s", errors.Join(err, context.Cause(ctx)), r.Output)
	}
	for decoder := json.NewDecoder(&lines); decoder.More(); {
		var run finding.Run
		if err := decoder.Decode(&run); err != nil {
			t.Fatalf("reading the results: %v\n%s", err, r.Output)
		}
		r.Runs = append(r.Runs, run)
	}
	if len(r.Runs) == 0 {
		t.Fatalf("nothing ran\n%s", r.Output)
	}
	return r
}

// declareInputs looks at the files that the command will read. The cache of go test
// sees only what this process touches, and would outlive a change to them.
func declareInputs(args []string) {
	paths := slices.Clone(args)
	for _, arg := range args {
		if _, value, joined := strings.Cut(arg, "="); joined {
			paths = append(paths, value)
		}
	}
	if s, err := (scenario.Catalog{}).Load(args[1]); err == nil {
		paths = append(paths, s.Topology)
	}
	for _, p := range registered {
		if p.Server != nil {
			paths = append(paths, p.Server.Executable)
		}
	}
	for _, path := range paths {
		_, _ = os.Stat(path) // Most arguments are no file.
	}
}

// beforeTimeout ends while there is still time to clean up, since go test then dies at once.
func beforeTimeout(t testing.TB) (context.Context, context.CancelFunc) {
	if timed, ok := t.(*testing.T); ok {
		if deadline, set := timed.Deadline(); set {
			margin := min(15*time.Second, time.Until(deadline)/4)
			return context.WithDeadlineCause(t.Context(), deadline.Add(-margin), fmt.Errorf("stopped %v before the -timeout of go test", margin.Round(time.Second)))
		}
	}
	return context.WithCancel(t.Context())
}
