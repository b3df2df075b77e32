// Package docker runs plans on real processes: one container a node, on a
// private network, with the clients in this process. The image holds this same
// program, whose main function must therefore begin with ServeIfInside. An
// unmodified server keeps its own image, and gets this program as its supervisor.
//
// It is no part of the Go API.
package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/docker/internal/nodes"
	"github.com/faultline/faultline/docker/internal/probe"
	"github.com/faultline/faultline/docker/internal/servers"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/internal/process"
)

// ErrNoEngine is wrapped in the error of New and Clean when no engine answers.
var ErrNoEngine = engine.ErrNoEngine

// maxNodes is the most containers that one plan may have. Beyond it their links
// outgrow the kernel's usual table of 1,024 neighbours, and packets vanish.
const maxNodes = 31

// ServerRun is an unmodified server, and what one plan asks of it.
type ServerRun = servers.Run

// Options configures a Runtime.
type Options struct {
	// Program must be the one that main gives to ServeIfInside.
	Program process.Program
	// Server, if not nil, describes the plan of an unmodified server, and returns nil for that of a step function.
	Server func(*plan.Plan) *ServerRun
	// WatchesDisks, if not nil, reports whether the plan has faults that act on writes and syncs.
	WatchesDisks func(*plan.Plan) bool
	// Status, if not nil, is told of slow work such as "starting 7 containers".
	Status func(string)
}

// Runtime runs plans in containers, which it keeps from one plan to the next.
type Runtime struct {
	program      process.Program
	server       func(*plan.Plan) *ServerRun
	watchesDisks func(*plan.Plan) bool
	pool         *cluster.Pool
}

// New connects to the engine. It makes nothing there until the first Start.
func New(ctx context.Context, options Options) (*Runtime, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.Suitable(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	if options.Status == nil {
		options.Status = func(string) {}
	}
	return &Runtime{
		program: probe.Extend(options.Program), server: options.Server,
		watchesDisks: options.WatchesDisks, pool: cluster.NewPool(e, options.Status),
	}, nil
}

// system chooses what runs in the plan's containers. Nothing else in the runtime asks which it is.
func (r *Runtime) system(p *plan.Plan) cluster.System {
	if r.server != nil {
		if run := r.server(p); run != nil {
			return servers.New(p, run)
		}
	}
	return nodes.New(r.program)
}

// Traits implements runtime.Runtime. Where a busy machine breaks these bounds, the trace holds Lag events.
func (r *Runtime) Traits(p *plan.Plan) runtime.Traits {
	// A lifted fault resets the connections that it blocked, and TCP repeats a lost opening after a second.
	const reconnection = 2*host.RedialInterval + time.Second
	delay := nodes.MessageDelay(p)
	recovery := delay + runtime.HeldAtHeal(p) + nodes.BootTime(p) + reconnection + r.system(p).Needs().Reconnect
	return runtime.Traits{Name: runtime.Docker, Crypto: plan.RealCrypto, Delay: delay, Recovery: recovery}
}

// Start implements runtime.Runtime.
func (r *Runtime) Start(ctx context.Context, p *plan.Plan, absent plan.Set) (runtime.Cluster, error) {
	if len(p.Nodes) > maxNodes {
		return nil, fmt.Errorf("the plan has %d nodes and containers take at most %d; use --runtime sim", len(p.Nodes), maxNodes)
	}
	c, err := r.pool.Start(ctx, p, r.system(p), absent, r.watchesDisks != nil && r.watchesDisks(p))
	if err != nil {
		return nil, err
	}
	return c, nil
}

// ReadData implements runtime.DataReader.
func (r *Runtime) ReadData(ctx context.Context, node plan.ID) (io.ReadCloser, error) {
	return r.pool.ReadData(ctx, node)
}

// Close implements runtime.Runtime.
func (r *Runtime) Close() error { return r.pool.Close() }

// Removed counts what Clean removed.
type Removed = engine.Removed

// Clean removes the containers and networks of runs that died, and the node
// images that nothing uses. It never touches a live run's, or anyone else's.
func Clean(ctx context.Context) (Removed, error) {
	e, err := engine.Connect(ctx)
	if err != nil {
		return Removed{}, err
	}
	removed, err := e.RemoveAbandoned(ctx)
	if err == nil {
		removed.Images, err = e.PruneImages(ctx, 0)
	}
	return removed, errors.Join(err, e.Close())
}
