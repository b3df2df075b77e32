package cli

import (
	"context"
	"errors"

	"github.com/faultline/faultline/harness/sweep"
)

func (a *app) serveIfInContainer() {}

func isNoEngine(err error) bool { return err != nil }

func (a *app) containerWorkers(context.Context, batch, int, *console) ([]sweep.Worker, error) {
	return nil, errors.New("this build has no container runtime")
}
