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
	cmd.Flags().StringVar(&o.search, "search", "", "how to choose the next plan, `guided|blind`: guided favours plans with many faults, and blind runs the seeds in order "+
		"(default: guided for a simulated swarm with --time-budget and without --seeds)")
	offer(cmd, "search", searchNames...)
}

func (o *sweepOptions) checkSearch() error {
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

// guidesByDefault reports whether simulated swarms are guided though --search does not say so. With --seeds the user has named the runs.
func (o *sweepOptions) guidesByDefault() bool { return o.search == "" && o.onlyTimeEnds }

// newGuide returns nil for a blind sweep.
func (a *app) newGuide(config *pipeline.Config, o *sweepOptions) *search.Guide {
	if o.guidesByDefault() && config.Runtime == runtime.Sim {
		return search.New(a.harness, config.Sources, (*pipeline.Source).IsGuidableSwarm)
	}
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
