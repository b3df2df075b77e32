package faulttest

import (
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/plan"
)

// preventStaleResult keeps go test from printing a cached pass for a command that might now fail.
func preventStaleResult(args []string) {
	isSeed := func(arg string) bool { return arg == "--seed" || strings.HasPrefix(arg, "--seed=") }
	drawsSeeds := args[0] == "run" && !slices.ContainsFunc(args, isSeed)
	systems, _ := registry.New(registered...) // The command reports an invalid one.
	// A server is an image or a program outside the module, whose changes go test does not see.
	if drawsSeeds || len(systems.With(plan.Simulation)) < len(systems) {
		disableCache()
		return
	}
	declareInputs(args)
}

// disableCache removes the list of the test's inputs, without which go test saves no result. Package testing has no call for this.
func disableCache() {
	list := flag.Lookup("test.testlogfile")
	if list != nil {
		_ = os.Remove(list.Value.String()) // There is none with -count=1, or after the first command.
	}
}

// declareInputs looks at the files that the command will read, since go test sees only what this process touches.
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
	for _, path := range paths {
		_, _ = os.Stat(path) // Most arguments are no file.
	}
}
