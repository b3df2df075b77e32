// Package cluster runs a plan in containers, whatever runs in them. It keeps the
// containers, the clock, the packet rules and the evidence of faults, and leaves
// the members' processes and the clients to a System.
package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/internal/spill"
)

// System is what runs in the members' containers during one plan, with its clients.
// Package nodes implements it for step functions, and package servers for unmodified servers.
type System interface {
	// Needs may be called at any time, and starts nothing.
	Needs() Needs
	// Start returns once the members, but those in absent, are ready for the run.
	Start(ctx context.Context, env *Env, absent plan.Set) error
	// Begin says that the clock has started. It starts the clients.
	Begin()
	// Apply sends the agents what the action calls for, or refuses it. The packet rules of a SetLinks are in force already.
	Apply(ctx context.Context, action runtime.Action) error
	// Handle takes a report of a member's agent. It is called during the waits of Env.
	Handle(member plan.ID, report *control.Report) error
	// CheckSize returns a runtime.OutgrownError if the run should be stopped before it outgrows the machine.
	CheckSize() error
	// Stop ends the members and the clients, and returns the trace, which lasts until Close.
	Stop(ctx context.Context) (*spill.Trace, error)
	// Close ends the system's goroutines, whether or not it was started or stopped.
	Close()
}

// Needs is what a System asks of the runtime.
type Needs struct {
	Container engine.Spec
	// Reusable says that the containers can serve the next plan, once their data is removed.
	Reusable bool
	// AllPackets puts the link rules on all packets between members, not only on those to control.Port.
	AllPackets bool
	// Reconnect is how much longer than a node's the connections may stay silent after a heal.
	Reconnect time.Duration
}

// Cluster implements runtime.Cluster.
type Cluster struct {
	*Env
	System System
	unread []record.Event
	// powerWasCut says that some fault has had unsynced writes undone.
	powerWasCut bool
}

// Start gives the system containers for the plan. It ends the pool's last cluster.
// Only with watchDisks can a fault act on the members' writes and syncs.
func (p *Pool) Start(ctx context.Context, run *plan.Plan, system System, absent plan.Set, watchDisks bool) (*Cluster, error) {
	agents, err := p.acquire(ctx, len(run.Nodes), system)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Env: newEnv(p, run, agents), System: system}
	if !watchDisks {
		return c, system.Start(ctx, c.Env, absent)
	}
	c.watchDisks()
	if err := system.Start(ctx, c.Env, absent); err != nil {
		return c, err
	}
	return c, c.syncDisks(ctx)
}

// begin waits until the cluster first has to run. Link rules and attacks set before
// then are thus in force from the first message, as they are in the simulator.
func (c *Cluster) begin() {
	if c.Clock == nil {
		c.Clock = host.NewClock(host.Uptime())
		c.System.Begin()
	}
}

// Apply implements runtime.Cluster.
func (c *Cluster) Apply(ctx context.Context, action runtime.Action) error {
	switch action := action.(type) {
	case runtime.SetLinks:
		// The packet rules change first, so that a node which then reconnects gets through.
		if err := c.setPacketRules(ctx, action.Rules); err != nil {
			return err
		}
	case runtime.SetDisks:
		return c.setDiskRules(ctx, action.Rules)
	case runtime.CutPower:
		c.powerWasCut = true
		c.begin()
	case runtime.Feed:
		// It can wait for the node's first step.
	default:
		c.begin()
	}
	if err := c.System.Apply(ctx, action); err != nil {
		return err
	}
	return c.Settle(ctx)
}

func (c *Cluster) setPacketRules(ctx context.Context, rules []runtime.LinkRule) error {
	links := control.Links{Rules: rules, AllPackets: c.System.Needs().AllPackets}
	for _, agent := range c.Agents {
		links.Addresses = append(links.Addresses, agent.Address)
	}
	for id, agent := range c.Agents {
		links.Self = plan.ID(id)
		agent.Send(control.Request{Verb: control.SetLinks, Links: links})
	}
	return c.Settle(ctx)
}

// Next implements runtime.Cluster.
func (c *Cluster) Next(ctx context.Context, deadline time.Duration) (record.Event, bool, error) {
	c.begin()
	for {
		if err := c.Check(ctx); err != nil {
			return record.Event{}, false, err
		}
		c.unread = append(c.unread, c.Live.Take()...)
		if len(c.unread) > 0 {
			next := c.unread[0]
			c.unread = c.unread[1:]
			return next, true, nil
		}
		if err := c.System.CheckSize(); err != nil {
			return record.Event{}, false, err
		}
		wait := deadline - c.Now()
		if wait <= 0 {
			return record.Event{}, false, nil
		}
		select {
		case <-c.pool.reports.Ready():
		case <-c.Live.Ready():
		case <-c.Failures.Ready():
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// Acted implements runtime.Cluster.
func (c *Cluster) Acted(ctx context.Context, fault plan.FaultID) (bool, error) {
	if c.Evidence.hasActed(fault) {
		return true, nil
	}
	err := c.countEvidence(ctx)
	return c.Evidence.hasActed(fault), err
}

func (c *Cluster) countEvidence(ctx context.Context) error {
	if err := c.pool.ask(ctx, control.Request{Verb: control.Count}, c.Agents...); err != nil {
		return err
	}
	sums := map[control.Evidence]uint64{}
	for _, agent := range c.Agents {
		for kind, count := range agent.answer.Evidence {
			sums[kind] += count
		}
	}
	c.Evidence.setTotals(sums)
	return nil
}

// Stop implements runtime.Cluster. It fails if anything went wrong that the trace would not show.
func (c *Cluster) Stop(ctx context.Context) ([]record.Event, error) {
	c.begin()
	whole, err := c.System.Stop(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.Check(ctx); err != nil {
		return nil, err
	}
	if err := c.countEvidence(ctx); err != nil {
		return nil, err
	}
	c.Evidence.addTo(whole, c.Now())
	trace, err := whole.Events()
	if err != nil {
		return nil, err
	}
	if err := c.checkDisksUsed(trace); err != nil {
		return nil, err
	}
	// Containers can outlive their engine, but their network cannot be trusted then.
	if err := c.pool.Engine.Check(ctx); err != nil {
		return nil, fmt.Errorf("the engine died during the run: %w", err)
	}
	return trace, nil
}
