package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/mailbox"
)

const (
	// MaxIdle containers are kept through a small plan, since a sweep's next may be larger.
	MaxIdle = 4
	// imagesKept lets a few builds take turns without making their images again.
	imagesKept = 4
)

// Pool keeps containers from one plan to the next. One goroutine drives all of
// them: it sends requests, and then handles reports until those are answered.
type Pool struct {
	Engine *engine.Engine
	Group  *engine.Group
	// Status is told of slow work.
	Status func(string)

	// The first members of the agents belong to the system, which is nil between two plans.
	agents  []*Agent
	members int
	system  System
	reports *mailbox.Box[report]
	// reusable says that the containers were made to serve several plans.
	reusable bool
	// failure leaves the containers in an unknown state, so the next plan gets new ones.
	failure error
	// used says that the engine may hold something of ours.
	used bool
}

// NewPool returns a pool that holds nothing yet.
func NewPool(e *engine.Engine, status func(string)) *Pool {
	return &Pool{Engine: e, Group: e.NewGroup(), Status: status, reports: mailbox.New[report]()}
}

// acquire returns agents with no child, no rules and no data, whose reports go to the system from then on.
func (p *Pool) acquire(ctx context.Context, count int, system System) ([]*Agent, error) {
	p.release()
	needs := system.Needs()
	if p.handleReports() != nil || !p.reusable || !needs.Reusable {
		if err := p.removeAll(); err != nil {
			return nil, err
		}
	}
	p.reusable = needs.Reusable
	if err := p.ask(ctx, control.Request{Verb: control.Reset}, p.agents...); err != nil {
		return nil, err
	}
	p.failure = p.resize(ctx, count, needs.Container)
	if p.failure != nil {
		return nil, p.failure
	}
	p.system = system
	p.members = count
	return p.agents[:count], nil
}

func (p *Pool) release() {
	if p.system != nil {
		p.system.Close()
	}
	p.system = nil
	p.members = 0
}

func (p *Pool) resize(ctx context.Context, count int, spec engine.Spec) error {
	if count > len(p.agents) {
		return p.grow(ctx, count-len(p.agents), spec)
	}
	kept := min(len(p.agents), count+MaxIdle)
	var surplus []string
	for _, agent := range p.agents[kept:] {
		agent.close()
		surplus = append(surplus, agent.ID)
	}
	p.agents = p.agents[:kept]
	return p.Group.Remove(surplus)
}

func (p *Pool) grow(ctx context.Context, count int, spec engine.Spec) error {
	var mu sync.Mutex
	first := !p.used
	p.used = true
	if first {
		// Dead runs' networks may hold the addresses that ours needs. What cannot be removed is no reason to fail.
		_, _ = p.Engine.RemoveAbandoned(ctx)
	}
	err := p.Group.Start(ctx, count, spec, p.Status, func(ctx context.Context, c engine.Container) error {
		agent, err := connect(ctx, c, p.Group.Token, p.reports)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		p.agents = append(p.agents, agent)
		return nil
	})
	if err != nil {
		return fmt.Errorf("starting containers: %w", err)
	}
	if first {
		// Our own image is in use by now, and so is safe however old.
		_, _ = p.Engine.PruneImages(ctx, imagesKept)
	}
	return nil
}

// ReadData returns a tar archive of the data folder of a member of the last plan.
func (p *Pool) ReadData(ctx context.Context, member plan.ID) (io.ReadCloser, error) {
	return p.Engine.ReadFolder(ctx, p.agents[member].ID, p.system.Needs().Container.DataDir)
}

// Close ends the last cluster, removes the containers, and drops the connection to the engine.
func (p *Pool) Close() error {
	p.release()
	return errors.Join(p.removeAll(), p.Engine.Close())
}

func (p *Pool) removeAll() error {
	for _, agent := range p.agents {
		agent.close()
	}
	p.agents = nil
	p.failure = nil
	if !p.used {
		return nil
	}
	err := p.Group.RemoveAll()
	p.used = err != nil
	return err
}

// handleReports handles those that have arrived.
func (p *Pool) handleReports() error {
	for _, next := range p.reports.Take() {
		index := slices.Index(p.agents, next.from)
		if p.failure != nil || index < 0 {
			continue
		}
		p.failure = next.from.handle(&next)
		if p.failure == nil && next.Answer == nil && index < p.members {
			p.failure = p.system.Handle(plan.ID(index), &next.Report)
		}
	}
	return p.failure
}

// await handles reports until every request is answered and the condition holds.
func (p *Pool) await(ctx context.Context, condition func() bool) error {
	limit := time.NewTimer(Timeout)
	defer limit.Stop()
	waiting := func(agent *Agent) bool { return agent.unanswered > 0 }
	for p.handleReports() == nil && (slices.ContainsFunc(p.agents, waiting) || !condition()) {
		select {
		case <-p.reports.Ready():
		case <-ctx.Done():
			p.failure = ctx.Err()
		case <-limit.C:
			p.failure = fmt.Errorf("a container has not responded for %v: it or the engine is frozen, or the machine is overloaded", Timeout)
		}
	}
	return p.failure
}

func (p *Pool) settle(ctx context.Context) error { return p.await(ctx, func() bool { return true }) }

// ask sends one request to each agent, and waits for the answers.
func (p *Pool) ask(ctx context.Context, request control.Request, agents ...*Agent) error {
	for _, agent := range agents {
		agent.Send(request)
	}
	return p.settle(ctx)
}
