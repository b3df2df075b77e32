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
	goruntime "runtime"
	"time"

	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/server"
)

// ErrNoEngine is wrapped in the error of New and Clean when no engine answers.
var ErrNoEngine = engine.ErrNoEngine

// MaxNodes is the most containers that one plan may have. Beyond it their links
// outgrow the kernel's usual table of 1,024 neighbours, and packets vanish.
const MaxNodes = 31

// Options configures a Runtime.
type Options struct {
	// Program must be the one that main gives to ServeIfInside.
	Program node.Program
	// Server, if not nil, returns the unmodified server that a plan runs, or nil for a step function.
	Server func(*plan.Plan) *server.Server
	// Status, if not nil, hears of slow work such as "starting 7 containers".
	Status func(string)
}

// Runtime runs plans in containers, which it keeps from one plan to the next.
type Runtime struct {
	program node.Program
	server  func(*plan.Plan) *server.Server
	pool    *pool
	// At most one of these is set, to the last cluster started.
	current *cluster
	serving *serverCluster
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
	return &Runtime{program: withProbe(options.Program), server: options.Server, pool: newPool(e, options.Status)}, nil
}

func (r *Runtime) serverOf(p *plan.Plan) *server.Server {
	if r.server == nil {
		return nil
	}
	return r.server(p)
}

// Traits implements runtime.Runtime. Where a busy machine breaks these bounds, the trace holds Lag events.
func (r *Runtime) Traits(p *plan.Plan) runtime.Traits {
	const (
		scheduling   = 20 * time.Millisecond
		verification = 3 * time.Millisecond
		// A lifted fault resets the connections that it choked, and TCP repeats a lost opening after a second.
		reconnection = 2*host.Redial + time.Second
	)
	delay := scheduling + 2*host.HealthySync + forAllPairs(p, verification)
	recovery := delay + runtime.HeldAtHeal(p) + bootTime(p) + reconnection
	if r.serverOf(p) != nil {
		recovery += backOff(p)
	}
	return runtime.Traits{Name: runtime.Docker, Crypto: plan.RealCrypto, Delay: delay, Recovery: recovery}
}

// backOff bounds the silence of a connection that nobody resets at the heal. TCP
// doubles its wait at each loss, so it may wait for as long again as the faults lasted.
func backOff(p *plan.Plan) time.Duration {
	const longestInLinux = 2 * time.Minute
	return min(p.Duration.Std(), longestInLinux)
}

// bootTime bounds the time from a Boot action to the node's first step.
func bootTime(p *plan.Plan) time.Duration {
	const processStart, keyCheck = 500 * time.Millisecond, 10 * time.Millisecond
	return processStart + forAllPairs(p, keyCheck)
}

// forAllPairs is the time in which every node can do some work for every other, sharing the machine's cores.
func forAllPairs(p *plan.Plan, work time.Duration) time.Duration {
	nodes, cores := len(p.Nodes), goruntime.NumCPU()
	return time.Duration(nodes*((nodes+cores-1)/cores)) * work
}

// Start implements runtime.Runtime.
func (r *Runtime) Start(ctx context.Context, p *plan.Plan, absent plan.Set) (runtime.Cluster, error) {
	if len(p.Nodes) > MaxNodes {
		return nil, fmt.Errorf("the plan has %d nodes and containers take at most %d; use --runtime sim", len(p.Nodes), MaxNodes)
	}
	r.abandon()
	if s := r.serverOf(p); s != nil {
		return r.startServers(ctx, p, s, absent)
	}
	cast, err := r.program(p, plan.RealCrypto)
	if err != nil {
		return nil, err
	}
	agents, err := r.pool.provide(ctx, len(p.Nodes), nil)
	if err != nil {
		return nil, err
	}
	if r.current, err = newCluster(newSite(r.pool, agents, p), cast); err != nil {
		return nil, err
	}
	if err := r.current.prepare(ctx, absent); err != nil {
		return nil, err
	}
	return r.current, nil
}

func (r *Runtime) startServers(ctx context.Context, p *plan.Plan, s *server.Server, absent plan.Set) (runtime.Cluster, error) {
	agents, err := r.pool.provide(ctx, len(p.Nodes), s)
	if err != nil {
		return nil, err
	}
	r.serving = newServerCluster(newSite(r.pool, agents, p), s)
	if err := r.serving.start(ctx, absent); err != nil {
		return nil, err
	}
	return r.serving, nil
}

func (r *Runtime) abandon() {
	if r.serving != nil {
		r.serving.dismiss()
		r.serving = nil
	}
	if r.current != nil {
		r.current.clients.stop()
		r.current = nil
	}
}

// Close implements runtime.Runtime.
func (r *Runtime) Close() error {
	r.abandon()
	return errors.Join(r.pool.disband(), r.pool.engine.Close())
}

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
