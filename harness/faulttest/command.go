package faulttest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/shell"
)

var verdictOfExit = map[int]finding.Verdict{0: finding.Pass, 1: finding.Violation, 3: finding.Inconclusive}

// command runs the test binary as the command line, and collects the runs that it reports.
func command(t testing.TB, args []string) Result {
	t.Helper()
	if registered == nil {
		t.Fatal("faulttest needs this in the package: func TestMain(m *testing.M) { faulttest.Main(m, yourProtocol) }")
	}
	preventStaleResult(args)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	var lines, prose bytes.Buffer
	cmd := exec.CommandContext(ctx, self, append(args, "--json")...)
	cmd.Env = append(os.Environ(), programVariable+"="+tiedToTest, shell.Variable+"="+goTestCommand())
	cmd.Stdout, cmd.Stderr = &lines, &prose
	// An interrupt lets it remove its containers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	_, err = cmd.StdinPipe()
	if err == nil {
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
