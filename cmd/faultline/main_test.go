package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts uses the built program as a person would.
func TestScripts(t *testing.T) {
	// This links the whole program into the test, so that a change to it misses the test cache.
	runtime.KeepAlive(main)
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	noEngine := exec.Command("docker", "info").Run()
	if noEngine != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs a Docker engine: %v", noEngine)
	}
	makefile, err := filepath.Abs("../../Makefile")
	if err != nil {
		t.Fatal(err)
	}
	params := testscript.Params{
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("MAKEFILE", makefile)
			// These say where the engine is.
			for _, name := range []string{"HOME", "DOCKER_HOST", "DOCKER_CONTEXT", "XDG_RUNTIME_DIR"} {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Condition: func(name string) (bool, error) { return name == "docker" && noEngine == nil, nil },
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	}
	// The scripts of one folder run at once, and would starve the containers.
	for _, params.Dir = range []string{"testdata", filepath.Join("testdata", "containers")} {
		t.Run(filepath.Base(params.Dir), func(t *testing.T) { testscript.Run(t, params) })
	}
}

// exits runs faultline with the arguments after the first, which is the exit code that it must give.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("faultline", args[1:]...)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = failure.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
