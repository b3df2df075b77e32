package cli

import (
	"cmp"
	"context"
	goruntime "runtime"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/runtime"
)

// hire settles the runtime, says so, and returns the workers; even with an error, some may need closing.
func (a *app) hire(ctx context.Context, b *batch, o *sweepOptions, view *console) ([]sweep.Worker, error) {
	if o.runtime != runtime.Sim {
		b.Runtime = runtime.Docker
		workers, err := a.containerWorkers(ctx, *b, cmp.Or(o.jobs, 1), view)
		if o.runtime == runtime.Docker || !isNoEngine(err) {
			if err == nil {
				a.sayf("Running in containers, %s.", o.describeSeeds())
			}
			return workers, err
		}
		b.Notes = []string{"No Docker engine answered, so this was simulated."}
		a.sayf("No Docker engine answers, so simulating, %s.", o.describeSeeds())
	} else {
		a.sayf("Simulating, %s.", o.describeSeeds())
	}
	b.Runtime, b.Brief = runtime.Sim, o.seeds > 1
	return simWorkers(b, o.jobs, false), nil
}

func simWorkers(b *batch, jobs int, yielding bool) []sweep.Worker {
	workers := make([]sweep.Worker, cmp.Or(jobs, goruntime.GOMAXPROCS(0)))
	for i := range workers {
		workers[i] = &sweep.Process[batch]{Child: sweep.Child[batch, sweep.Job, finding.Run]{Args: []string{workerArgument}, Setup: *b, Yielding: yielding}}
	}
	return workers
}
