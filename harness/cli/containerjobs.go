package cli

import (
	goruntime "runtime"
	"slices"

	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/plan"
)

// containerJobs returns how many clusters run at once. By default only the standard runs of step functions
// share the machine, each with a core. Any other run may need the whole machine, and a starved run is inconclusive.
func (a *app) containerJobs(sources []pipeline.Source, o *sweepOptions) int {
	if o.jobs > 0 {
		return o.jobs
	}
	light := a.harness.Protocols.With(plan.Simulation).Names()
	for _, source := range sources {
		isStandard := slices.Contains(light, source.Label) && slices.Equal(source.Args, []string{"run", source.Label})
		if !isStandard || o.seeds > 1 {
			return 1
		}
	}
	return min(len(sources), goruntime.GOMAXPROCS(0))
}
