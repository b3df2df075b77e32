package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/search"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/suggest"
)

const (
	guidedSearch = "guided"
	blindSearch  = "blind"
)

var searchNames = []string{guidedSearch, blindSearch}

func addSearchFlag(cmd *cobra.Command, o *sweepOptions) {
	cmd.Flags().StringVar(&o.search, "search", blindSearch, "`guided|blind`: favour dense plans and branch from those that reach rare states, or run the seeds in order")
	offer(cmd, "search", searchNames...)
}

func (o *sweepOptions) checkSearch() error {
	// Some commands have no such flag.
	switch {
	case o.search == "":
	case !slices.Contains(searchNames, o.search):
		return fmt.Errorf("--search: %w", suggest.Unknown("search", o.search, searchNames))
	case o.search == guidedSearch && o.runtime == runtime.Docker:
		return errors.New("--search guided needs the simulator, since a run in containers does not repeat; use --runtime sim, or --search blind")
	case o.search == guidedSearch && o.seeds == 1:
		return errors.New("--search guided learns from many runs; give --time-budget, such as 10m, or --seeds")
	}
	return nil
}

// requireSearch takes the reason, if any, for which the runs cannot be simulated.
func (o *sweepOptions) requireSearch(sources []pipeline.Source, notSimulable error) error {
	switch {
	case o.search != guidedSearch:
		return nil
	case notSimulable != nil:
		return fmt.Errorf("--search guided needs the simulator: %w", notSimulable)
	case !slices.ContainsFunc(sources, func(s pipeline.Source) bool { return s.CanBranch() }):
		return fmt.Errorf("--search guided changes the faults that a seed draws, and %s has none, or scripts its own; use a swarm, or --search blind", sources[0].Label)
	}
	o.runtime = runtime.Sim
	return nil
}

// newGuide returns nil for a blind sweep.
func (a *app) newGuide(config *pipeline.Config, o *sweepOptions) *search.Guide {
	if o.search != guidedSearch {
		return nil
	}
	for _, source := range config.Sources {
		if !source.CanBranch() {
			a.sayf("The search of %s is blind, since the seed does not draw all its faults.", source.Label)
		}
	}
	return search.New(a.harness, config.Sources, (*pipeline.Source).CanBranch)
}
