package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"

	"github.com/faultline/faultline/harness"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/scenario"
)

// source gives a plan for each seed. It is text, so that it can go to a worker.
type source struct {
	// Label names it in messages.
	Label    string
	Scenario string
	// Args are those of a command that makes the same runs, but for the runtime and the seed.
	Args []string
}

// planner returns the valid plan of a seed.
type planner func(seed uint64) (*plan.Plan, error)

func (s *source) open(h *harness.Harness) (planner, error) {
	parsed, err := scenario.Parse([]byte(s.Scenario))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Label, err)
	}
	return func(seed uint64) (*plan.Plan, error) {
		p, err := parsed.Plan(h.Protocols, seed)
		if err == nil {
			err = h.Validate(p)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Label, err)
		}
		return p, nil
	}, nil
}

func (s *source) command(runtime string, seed uint64) string {
	return commandLine(slices.Concat(s.Args, []string{"--runtime", runtime, "--seed", strconv.FormatUint(seed, 10)})...)
}

// commandLine words a command that can be pasted into a shell. The Makefile
// says how to start the program, so that its commands work in a fresh clone.
func commandLine(args ...string) string {
	return cmp.Or(os.Getenv("FAULTLINE_COMMAND"), "faultline") + " " + shellescape.QuoteCommand(args)
}
