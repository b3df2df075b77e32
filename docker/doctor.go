package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/docker/internal/probe"
)

// Check is one thing that Diagnose tried.
type Check struct {
	Name string `json:"check"`
	OK   bool   `json:"ok"`
	// Detail says what was found, or what went wrong.
	Detail string `json:"detail"`
	// Advice says what to do about a failure.
	Advice string `json:"mend,omitempty"`
}

// Diagnose tries the engine, the image, containers and then each fault mechanism
// on two small nodes, and reports every check as it ends. It stops early where
// nothing further could work. Its error is an interruption or a failed clean-up.
func Diagnose(ctx context.Context, report func(Check)) (err error) {
	passes := func(name, detail string, failure error, advice string) bool {
		if ctx.Err() != nil {
			return false
		}
		if failure != nil {
			report(Check{Name: name, Detail: failure.Error(), Advice: advice})
			return false
		}
		report(Check{Name: name, OK: true, Detail: detail})
		return true
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		passes("engine", "", err, engineAdvice(err))
		return ctx.Err()
	}
	rt := &Runtime{program: probe.Extend(nil), watchesDisks: probe.WatchesDisks, pool: cluster.NewPool(e, func(string) {})}
	defer func() { err = errors.Join(ctx.Err(), rt.Close()) }()
	v := e.Version
	found := fmt.Sprintf("%s %s for %s/%s at %s", cmp.Or(v.Platform.Name, "version"), v.Version, v.Os, v.Arch, e.Host())
	passes("engine", found, nil, "")
	api := fmt.Sprintf("version %s; %s is the oldest that works", v.APIVersion, engine.OldestAPI)
	if !passes("api", api, e.Suitable(), "Use Docker Engine 20.10 or later, with Linux containers.") {
		return nil
	}
	image, failure := e.Image(ctx, rt.pool.Status)
	if !passes("image", image, failure, "Check that the engine has disk space (\"docker system df\"). If this program is not built for the "+
		"engine's platform, name a build that is in "+engine.BinaryVariable+".") {
		return nil
	}
	for i, check := range probe.Checks {
		ok := passes(check.Name, check.Proves, check.Run(ctx, rt), check.Advice)
		if !ok && (i == 0 || ctx.Err() != nil) {
			break
		}
	}
	return nil
}

func engineAdvice(failure error) string {
	if errors.Is(failure, os.ErrPermission) {
		return "Add your user to the \"docker\" group and log in again, or use a rootless engine."
	}
	return "Start Docker, or point DOCKER_HOST or \"docker context use\" at an engine on this machine. Without one, --runtime sim still works."
}
