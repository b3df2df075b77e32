// Package pool keeps containers from one plan to the next, and lends them to each as a Site.
package pool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/internal/mailbox"
)

const (
	// MostSpare containers idle through a small plan, since a sweep's next may be larger.
	MostSpare = 4
	// imagesKept lets a few builds take turns without making their images again.
	imagesKept = 4
)

// Pool holds the containers of one owner. One goroutine drives all of them: it
// sends requests, and then digests reports until those are answered.
type Pool struct {
	Engine *engine.Engine
	Fleet  *engine.Fleet
	// Status hears of slow work.
	Status func(string)

	agents  []*Agent
	reports *mailbox.Box[report]
	// listener gets all reports but answers.
	listener func(*report) error
	// failure leaves the containers in an unknown state, so the next plan gets new ones.
	failure error
	// used says that the engine may hold something of ours.
	used bool
	// server is what the containers were made for, or nil for nodes.
	server *server.Server
}

// New returns a pool that holds nothing yet.
func New(e *engine.Engine, status func(string)) *Pool {
	return &Pool{Engine: e, Fleet: e.NewFleet(), Status: status, reports: mailbox.New[report]()}
}

// provide returns so many agents with no child, no rules and no data: for nodes, or
// for the server if that is not nil. A server's containers serve one plan only, since
// it may write anywhere, and cannot tell a request of the last plan from one of this.
func (p *Pool) provide(ctx context.Context, count int, s *server.Server) ([]*Agent, error) {
	p.listener = nil
	if p.digest() != nil || p.server != nil || s != nil {
		if err := p.disband(); err != nil {
			return nil, err
		}
	}
	p.server = s
	if p.failure = p.resize(ctx, count); p.failure != nil || s != nil {
		return p.agents, p.failure
	}
	return p.agents[:count], p.ask(ctx, control.Request{Verb: control.Reset}, p.agents...)
}

func (p *Pool) resize(ctx context.Context, count int) error {
	if missing := count - len(p.agents); missing > 0 {
		return p.grow(ctx, missing)
	}
	var surplus []string
	for len(p.agents) > count+MostSpare {
		last := p.agents[len(p.agents)-1]
		p.agents, surplus = p.agents[:len(p.agents)-1], append(surplus, last.ID)
		last.hangUp()
	}
	return p.Fleet.Remove(surplus)
}

func (p *Pool) grow(ctx context.Context, count int) error {
	var mu sync.Mutex
	first := !p.used
	p.used = true
	if first {
		// Dead runs' networks may hold the addresses that ours needs. What cannot be removed is no reason to fail.
		_, _ = p.Engine.RemoveAbandoned(ctx)
	}
	err := p.Fleet.Grow(ctx, count, p.server, p.Status, func(ctx context.Context, c engine.Container) error {
		r, err := greet(ctx, c, p.Fleet.Token, p.reports)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			p.agents = append(p.agents, r)
		}
		return err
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

// Close removes the containers, and drops the connection to the engine.
func (p *Pool) Close() error { return errors.Join(p.disband(), p.Engine.Close()) }

func (p *Pool) disband() error {
	for _, r := range p.agents {
		r.hangUp()
	}
	p.agents, p.failure = nil, nil
	if !p.used {
		return nil
	}
	err := p.Fleet.Disband()
	p.used = err != nil
	return err
}

// digest handles the reports that have arrived.
func (p *Pool) digest() error {
	for _, next := range p.reports.Take() {
		if p.failure != nil || !slices.Contains(p.agents, next.from) {
			continue
		}
		if p.failure = next.from.hear(&next); p.failure == nil && next.Answer == nil && p.listener != nil {
			p.failure = p.listener(&next)
		}
	}
	return p.failure
}

// await digests reports until every request is answered and the condition holds.
func (p *Pool) await(ctx context.Context, condition func() bool) error {
	limit := time.NewTimer(Patience)
	defer limit.Stop()
	waiting := func(r *Agent) bool { return r.unanswered > 0 }
	for p.digest() == nil && (slices.ContainsFunc(p.agents, waiting) || !condition()) {
		select {
		case <-p.reports.Ready():
		case <-ctx.Done():
			p.failure = ctx.Err()
		case <-limit.C:
			p.failure = fmt.Errorf("a container has not responded for %v: it or the engine is frozen, or the machine is overloaded", Patience)
		}
	}
	return p.failure
}

func (p *Pool) settle(ctx context.Context) error { return p.await(ctx, func() bool { return true }) }

// ask sends one request to each agent, and waits for the answers.
func (p *Pool) ask(ctx context.Context, request control.Request, agents ...*Agent) error {
	for _, r := range agents {
		r.Send(request)
	}
	return p.settle(ctx)
}
