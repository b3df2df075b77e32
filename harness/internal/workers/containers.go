package workers

import (
	"context"
	"errors"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/quorum"
)

// Progress hears what workers in containers are doing.
type Progress interface {
	// Status tells of the work before a run, such as building an image.
	Status(line string)
	Running(*plan.Plan, lifecycle.Progress)
}

// InContainers returns so many workers. They run in this process, since a node that hangs
// is in a container of its own. Without an engine the error is docker.ErrNoEngine.
func InContainers(ctx context.Context, h *lifecycle.Harness, config pipeline.Config, count int, progress Progress) ([]sweep.Worker, error) {
	options := docker.Options{
		Program: h.Program, Status: progress.Status,
		Server: func(p *plan.Plan) *docker.ServerRun { return serverRun(h, p) },
		WatchesDisks: func(p *plan.Plan) bool {
			proto, err := h.Protocols.Find(p.Protocol)
			return err == nil && proto.Nemesis().WatchesDisks(p)
		},
	}
	var workers []sweep.Worker
	for range count {
		rt, err := docker.New(ctx, options)
		if err != nil {
			return nil, errors.Join(err, Close(workers))
		}
		runner := pipeline.NewRunner(h, config, rt)
		runner.Watch = progress.Running
		workers = append(workers, &containerWorker{harness: h, config: config, runtime: rt, runner: runner})
	}
	return workers, nil
}

type containerWorker struct {
	harness *lifecycle.Harness
	config  pipeline.Config
	runtime runtime.Runtime
	runner  *pipeline.Runner
}

// DoBatch does one job, since a run in containers is longer than any batch.
func (w *containerWorker) DoBatch(ctx context.Context, jobs []pipeline.Job) []sweep.Outcome {
	result, err := w.runner.Do(ctx, jobs[0])
	if err != nil {
		return []sweep.Outcome{failed(ctx, w.harness, &w.config, jobs[0], err)}
	}
	return []sweep.Outcome{{Job: jobs[0], Result: result}}
}

func (w *containerWorker) Close() error { return w.runtime.Close() }

// serverRun tells the runtime how to start and call the plan's server. It is nil where the nodes are this program.
func serverRun(h *lifecycle.Harness, p *plan.Plan) *docker.ServerRun {
	proto, err := h.Protocols.Find(p.Protocol)
	if err != nil || proto.Server == nil {
		return nil
	}
	needed := quorum.Resolve(p, p.Quorum)
	corrupt, lost := proto.Nemesis().Faulty(p)
	honest := plan.FirstN(len(p.Nodes)).Without(corrupt)
	workload, _ := proto.Workload(p.Workload.Name) // The plan is valid.
	return &docker.ServerRun{
		Server: proto.Server, IsQuorum: needed.SatisfiedBy, Honest: honest, Lasting: honest.Without(lost),
		Workload: workload,
	}
}
