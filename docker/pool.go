package docker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/internal/mailbox"
)

const (
	// mostSpare containers idle through a small plan, since a sweep's next may be larger.
	mostSpare = 4
	// imagesKept lets a few builds take turns without making their images again.
	imagesKept = 4
)

// pool holds the containers of a Runtime. One goroutine drives all of them: it
// sends requests, and then digests reports until those are answered.
type pool struct {
	engine  *engine.Engine
	fleet   *engine.Fleet
	status  func(string)
	remotes []*remote
	reports *mailbox.Box[report]
	// listener gets the journals and exits.
	listener func(*report) error
	// failure leaves the containers in an unknown state, so the next plan gets new ones.
	failure error
	// used says that the engine may hold something of ours.
	used bool
	// server is what the containers were made for, or nil for nodes.
	server *server.Server
}

func newPool(e *engine.Engine, status func(string)) *pool {
	return &pool{engine: e, fleet: e.NewFleet(), status: status, reports: mailbox.New[report]()}
}

// provide returns so many agents with no child, no rules and no data: for nodes, or
// for the server if that is not nil. A server's containers serve one plan only, since
// it may write anywhere, and cannot tell a request of the last plan from one of this.
func (p *pool) provide(ctx context.Context, count int, s *server.Server) ([]*remote, error) {
	p.listener = nil
	if p.digest() != nil || p.server != nil || s != nil {
		if err := p.disband(); err != nil {
			return nil, err
		}
	}
	p.server = s
	if p.failure = p.resize(ctx, count); p.failure != nil || s != nil {
		return p.remotes, p.failure
	}
	return p.remotes[:count], p.ask(ctx, control.Request{Verb: control.Reset}, p.remotes...)
}

func (p *pool) resize(ctx context.Context, count int) error {
	if missing := count - len(p.remotes); missing > 0 {
		return p.grow(ctx, missing)
	}
	var surplus []string
	for len(p.remotes) > count+mostSpare {
		last := p.remotes[len(p.remotes)-1]
		p.remotes, surplus = p.remotes[:len(p.remotes)-1], append(surplus, last.ID)
		last.hangUp()
	}
	return p.fleet.Remove(surplus)
}

func (p *pool) grow(ctx context.Context, count int) error {
	var mu sync.Mutex
	first := !p.used
	p.used = true
	if first {
		// Dead runs' networks may hold the addresses that ours needs. What cannot be removed is no reason to fail.
		_, _ = p.engine.RemoveAbandoned(ctx)
	}
	err := p.fleet.Grow(ctx, count, p.server, p.status, func(ctx context.Context, c engine.Container) error {
		r, err := greet(ctx, c, p.fleet.Token, p.reports)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			p.remotes = append(p.remotes, r)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("starting containers: %w", err)
	}
	if first {
		// Our own image is in use by now, and so is safe however old.
		_, _ = p.engine.PruneImages(ctx, imagesKept)
	}
	return nil
}

func (p *pool) disband() error {
	for _, r := range p.remotes {
		r.hangUp()
	}
	p.remotes, p.failure = nil, nil
	if !p.used {
		return nil
	}
	err := p.fleet.Disband()
	p.used = err != nil
	return err
}

// digest handles the reports that have arrived.
func (p *pool) digest() error {
	for _, next := range p.reports.Take() {
		if p.failure != nil || !slices.Contains(p.remotes, next.from) {
			continue
		}
		if p.failure = next.from.hear(&next); p.failure == nil && next.Answer == nil && p.listener != nil {
			p.failure = p.listener(&next)
		}
	}
	return p.failure
}

// await digests reports until every request is answered and the condition holds.
func (p *pool) await(ctx context.Context, condition func() bool) error {
	limit := time.NewTimer(patience)
	defer limit.Stop()
	waiting := func(r *remote) bool { return r.unanswered > 0 }
	for p.digest() == nil && (slices.ContainsFunc(p.remotes, waiting) || !condition()) {
		select {
		case <-p.reports.Ready():
		case <-ctx.Done():
			p.failure = ctx.Err()
		case <-limit.C:
			p.failure = fmt.Errorf("a container has not responded for %v: it or the engine is frozen, or the machine is overloaded", patience)
		}
	}
	return p.failure
}

func (p *pool) settle(ctx context.Context) error { return p.await(ctx, func() bool { return true }) }

// ask sends one request to each agent, and waits for the answers.
func (p *pool) ask(ctx context.Context, request control.Request, agents ...*remote) error {
	for _, r := range agents {
		r.send(request)
	}
	return p.settle(ctx)
}

// skew returns how far the engine's clock is ahead of ours: nothing on one
// kernel, and anything if the engine is in a virtual machine.
func (p *pool) skew(ctx context.Context) (skew time.Duration, err error) {
	const samples = 5
	shortest := patience
	for range samples {
		asked := host.Uptime()
		if err := p.ask(ctx, control.Request{Verb: control.Ping}, p.remotes[0]); err != nil {
			return 0, err
		}
		theirs, answered := p.remotes[0].answer.Uptime, host.Uptime()
		if asked <= theirs && theirs <= answered {
			return 0, nil
		}
		if trip := answered - asked; trip < shortest {
			shortest, skew = trip, theirs-asked-trip/2
		}
	}
	return skew, nil
}
