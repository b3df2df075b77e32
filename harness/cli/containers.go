package cli

import (
	"context"
	"errors"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/server"
)

func (a *app) serveIfInContainer() { docker.ServeIfInside(a.harness.Program) }

func isNoEngine(err error) bool { return errors.Is(err, docker.ErrNoEngine) }

// serverOf returns nil for the plan of a step function.
func (a *app) serverOf(p *plan.Plan) *server.Server {
	if proto, err := a.harness.Protocols.Find(p.Protocol); err == nil {
		return proto.Server
	}
	return nil
}

// needsContainers returns the reason for which some of the plans cannot be simulated, if there is one.
func (a *app) needsContainers(plans []*plan.Plan) error {
	for _, p := range plans {
		if proto, err := a.harness.Protocols.Find(p.Protocol); err == nil && proto.Server != nil {
			return proto.NoSteps()
		}
	}
	return nil
}

// containerWorkers run in this process: a node that hangs is in a container of its own.
func (a *app) containerWorkers(ctx context.Context, b batch, count int, view *console) (workers []sweep.Worker, err error) {
	for range count {
		rt, err := docker.New(ctx, docker.Options{Program: a.harness.Program, Server: a.serverOf, Status: view.status})
		if err != nil {
			return workers, err
		}
		w, err := newWorker(a.harness, b, rt)
		if err != nil {
			return workers, errors.Join(err, rt.Close())
		}
		w.watch = view.running
		workers = append(workers, w)
	}
	return workers, nil
}
