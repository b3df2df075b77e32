package cli

import (
	"context"
	"errors"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/sweep"
)

func (a *app) serveIfInContainer() { docker.ServeIfInside(a.harness.Program) }

func isNoEngine(err error) bool { return errors.Is(err, docker.ErrNoEngine) }

// containerWorkers run in this process: a node that hangs is in a container of its own.
func (a *app) containerWorkers(ctx context.Context, b batch, count int, view *console) (workers []sweep.Worker, err error) {
	for range count {
		rt, err := docker.New(ctx, docker.Options{Program: a.harness.Program, Status: view.status})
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
