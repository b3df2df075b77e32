package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/impl/node"
)

// cluster is one plan on the pool's containers.
type cluster struct {
	pool     *pool
	plan     *plan.Plan
	planFile []byte
	cast     *node.Cast
	// secret is new for each plan, so that nothing left in flight from the last is heard.
	secret []byte

	members   []*member
	byAgent   map[*remote]*member
	addresses []netip.Addr
	clients   *clients

	// clock is nil until the cluster first has to run. Link rules and attacks set
	// before then are thus in force from the first message, as they are in the simulator.
	clock *host.Clock
	// skew is the engine's clock less ours, and epoch the start on the engine's.
	skew, epoch time.Duration

	rules   []runtime.LinkRule
	tallies map[control.Evidence]uint64
	acted   map[plan.FaultID]bool
	news    []record.Event
	// decoded is scratch space for a piece of a journal.
	decoded  []record.Event
	contents contents
}

func newCluster(pool *pool, agents []*remote, p *plan.Plan, cast *node.Cast) (*cluster, error) {
	planFile, err := plan.Marshal(p)
	if err != nil {
		return nil, err
	}
	c := &cluster{
		pool: pool, plan: p, planFile: planFile, cast: cast, secret: []byte(rand.Text()), clients: newClients(),
		byAgent: map[*remote]*member{}, tallies: map[control.Evidence]uint64{}, acted: map[plan.FaultID]bool{},
	}
	for i, agent := range agents {
		m := &member{id: plan.ID(i), agent: agent}
		c.members, c.addresses, c.byAgent[agent] = append(c.members, m), append(c.addresses, agent.Address), m
	}
	pool.listener = c.hear
	return c, nil
}

// prepare returns once the nodes listen.
func (c *cluster) prepare(ctx context.Context, absent plan.Set) (err error) {
	if c.skew, err = c.pool.skew(ctx); err != nil {
		return err
	}
	for _, m := range c.members {
		if !absent.Has(m.id) {
			c.spawn(m, false)
		}
	}
	return c.awaitAll(ctx, func(l *life) bool { return l.journal.Begun() })
}

// awaitAll waits until the condition holds for every node that is up.
func (c *cluster) awaitAll(ctx context.Context, condition func(*life) bool) error {
	return c.pool.await(ctx, func() bool {
		return !slices.ContainsFunc(c.members, func(m *member) bool { return m.life != nil && !condition(m.life) })
	})
}

func (c *cluster) begin() {
	if c.clock != nil {
		return
	}
	now := host.Uptime()
	c.clock, c.epoch = host.NewClock(now), now+c.skew
	for _, m := range c.members {
		if m.life != nil {
			c.launch(m, 0)
		}
	}
	c.clients.start(c)
}

func (c *cluster) Now() time.Duration {
	if c.clock == nil {
		return 0
	}
	return c.clock.Now()
}

func (c *cluster) Next(ctx context.Context, deadline time.Duration) (record.Event, bool, error) {
	c.begin()
	for {
		if err := cmp.Or(ctx.Err(), c.pool.digest(), errors.Join(c.clients.failures.Take()...)); err != nil {
			return record.Event{}, false, err
		}
		if c.news = append(c.news, c.clients.news.Take()...); len(c.news) > 0 {
			next := c.news[0]
			c.news = c.news[1:]
			return next, true, nil
		}
		wait := deadline - c.Now()
		if wait <= 0 {
			return record.Event{}, false, nil
		}
		select {
		case <-c.pool.reports.Ready():
		case <-c.clients.news.Ready():
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (c *cluster) tally(fault plan.FaultID, what string, times uint64) {
	if times > 0 {
		c.tallies[control.Evidence{Fault: fault, What: what}] += times
		c.acted[fault] = true
	}
}

// countPackets returns the tallies that the agents keep.
func (c *cluster) countPackets(ctx context.Context) (map[control.Evidence]uint64, error) {
	agents := slices.Collect(maps.Keys(c.byAgent))
	if err := c.pool.ask(ctx, control.Request{Verb: control.Count}, agents...); err != nil {
		return nil, err
	}
	sums := map[control.Evidence]uint64{}
	for _, agent := range agents {
		for evidence, count := range agent.answer.Tallies {
			sums[evidence] += count
			c.acted[evidence.Fault] = c.acted[evidence.Fault] || count > 0
		}
	}
	return sums, nil
}

func (c *cluster) Acted(ctx context.Context, fault plan.FaultID) (bool, error) {
	if c.acted[fault] {
		return true, nil
	}
	_, err := c.countPackets(ctx)
	return c.acted[fault], err
}

func (c *cluster) Stop(ctx context.Context) ([]record.Event, error) {
	c.begin()
	ended := c.Now()
	journals := c.clients.stop()
	for _, m := range c.members {
		if m.life != nil {
			m.stopping = true
			tell(m, host.Order{Kind: host.Stop})
			c.resume(m)
		}
	}
	if err := cmp.Or(c.awaitAll(ctx, func(*life) bool { return false }), errors.Join(c.clients.failures.Take()...)); err != nil {
		return nil, err
	}
	packets, err := c.countPackets(ctx)
	if err != nil {
		return nil, err
	}
	// Containers can outlive their engine, but nothing vouches for their network then.
	if err := c.pool.engine.Check(ctx); err != nil {
		return nil, fmt.Errorf("the engine died during the run: %w", err)
	}
	for evidence, count := range packets {
		c.tally(evidence.Fault, evidence.What, count)
	}
	for _, m := range c.members {
		journals = append(journals, m.events)
	}
	return c.appendTallies(withLosses(c.plan, merge(journals), ended)), nil
}

func (c *cluster) appendTallies(trace []record.Event) []record.Event {
	at := c.Now()
	if len(trace) > 0 {
		at = max(at, trace[len(trace)-1].At)
	}
	for _, e := range slices.SortedFunc(maps.Keys(c.tallies), func(a, b control.Evidence) int {
		return cmp.Or(cmp.Compare(a.Fault, b.Fault), cmp.Compare(a.What, b.What))
	}) {
		trace = append(trace, record.Event{Kind: record.Tally, At: at, Fault: e.Fault, Num: c.tallies[e], Data: []byte(e.What)})
	}
	return trace
}
