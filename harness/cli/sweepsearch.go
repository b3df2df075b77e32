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
	cmd.Flags().StringVar(&o.search, "search", "", "`guided|blind`: favour the plans that reach rare states and branch from them, "+
		"or run the seeds in order (default: guided for a simulated swarm with --time-budget and no --seeds)")
	offer(cmd, "search", searchNames...)
}

// completeSearch leaves the search empty where it is to be guided for swarms alone.
func (o *sweepOptions) completeSearch(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case !given("search"):
		if cmd.Flags().Lookup("search") == nil || !given("time-budget") || given("seeds") || o.runtime == runtime.Docker {
			o.search = blindSearch
		}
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
		if !slices.ContainsFunc(sources, func(s pipeline.Source) bool { return o.guides(&s) }) {
			o.search = blindSearch
		}
		return nil
	case notSimulable != nil:
		return fmt.Errorf("--search guided needs the simulator: %w", notSimulable)
	case !slices.ContainsFunc(sources, func(s pipeline.Source) bool { return s.CanBranch() }):
		return fmt.Errorf("--search guided changes the faults that a seed draws, and %s has none, or scripts its own; use a swarm, or --search blind", sources[0].Label)
	}
	o.runtime = runtime.Sim
	return nil
}

// guides reports whether the simulated jobs of a source are guided.
func (o *sweepOptions) guides(s *pipeline.Source) bool {
	return s.CanBranch() && (o.search == guidedSearch || o.search == "" && s.IsSwarm())
}

// newGuide returns nil for a blind sweep.
func (a *app) newGuide(config *pipeline.Config, o *sweepOptions) *search.Guide {
	if config.Runtime != runtime.Sim {
		return nil
	}
	for i := range config.Sources {
		source := &config.Sources[i]
		if o.guides(source) {
			a.sayf("The search of %s is guided; --search blind runs the seeds in order.", source.Label)
		} else if o.search == guidedSearch {
			a.sayf("The search of %s is blind, since the seed does not draw all its faults.", source.Label)
		}
	}
	return search.New(a.harness, config.Sources, o.guides)
}
