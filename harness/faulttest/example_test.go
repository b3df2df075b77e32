package faulttest_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/faultline/faultline/harness/faulttest"
)

// The package's TestMain registers the protocols, here "sound" and "forgetful" among others:
//
//	func TestMain(m *testing.M) { faulttest.Main(m, protocols...) }
func ExampleRun() {
	t, out := exampleTest{}, tempDir()
	defer os.RemoveAll(out)

	result := faulttest.Run(t, "sound", "--seed", "1", "--seeds", "10", "--faults", "partition,kill", "--out", out)
	fmt.Println(result.Verdict, "in", len(result.Runs), "runs")
	// Output: pass in 10 runs
}

func ExampleTry() {
	t, out := exampleTest{}, tempDir()
	defer os.RemoveAll(out)

	run := faulttest.Try(t, "forgetful", "--seed", "1", "--out", out).Runs[0]
	fmt.Println(run.Verdict, "of", run.Findings[0].Checker, "on", len(faulttest.Record(t, run).Plan.Nodes), "nodes")
	// Output: violation of linearizability on 3 nodes
}

// exampleTest stands in for the *testing.T that an example lacks.
type exampleTest struct{ testing.TB }

func (exampleTest) Helper()                  {}
func (exampleTest) Log(...any)               {}
func (exampleTest) Context() context.Context { return context.Background() }

func tempDir() string {
	out, err := os.MkdirTemp("", "faulttest")
	if err != nil {
		panic(err)
	}
	return out
}
