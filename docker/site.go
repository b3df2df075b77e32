package docker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/internal/mailbox"
)

// site is one plan's hold on the pool's containers, whatever runs in them: the
// clock, the news, the packet rules and the evidence of faults.
type site struct {
	pool *pool
	plan *plan.Plan
	// agents and addresses go by node.
	agents    []*remote
	addresses []netip.Addr
	// clock is nil until the run begins.
	clock *host.Clock

	// Any goroutine may add to news, and to the failures that end the run with an error.
	news     *mailbox.Box[record.Event]
	failures *mailbox.Box[error]
	unread   []record.Event

	tallies map[control.Evidence]uint64
	acted   map[plan.FaultID]bool
}

func newSite(pool *pool, agents []*remote, p *plan.Plan) *site {
	s := &site{
		pool: pool, plan: p, agents: agents, news: mailbox.New[record.Event](), failures: mailbox.New[error](),
		tallies: map[control.Evidence]uint64{}, acted: map[plan.FaultID]bool{},
	}
	for _, agent := range agents {
		s.addresses = append(s.addresses, agent.Address)
	}
	return s
}

// failure returns the first, since many clients tend to meet the same.
func (s *site) failure() error { return cmp.Or(s.failures.Take()...) }

// disturb puts the links' Rules on every container's packets.
func (s *site) disturb(ctx context.Context, links control.Links) error {
	links.Addresses = s.addresses
	for id, agent := range s.agents {
		links.Self = plan.ID(id)
		agent.send(control.Request{Verb: control.SetLinks, Links: links})
	}
	return s.pool.settle(ctx)
}

func (s *site) Now() time.Duration {
	if s.clock == nil {
		return 0
	}
	return s.clock.Now()
}

func (s *site) Next(ctx context.Context, deadline time.Duration) (record.Event, bool, error) {
	for {
		if err := cmp.Or(ctx.Err(), s.pool.digest(), s.failure()); err != nil {
			return record.Event{}, false, err
		}
		if s.unread = append(s.unread, s.news.Take()...); len(s.unread) > 0 {
			next := s.unread[0]
			s.unread = s.unread[1:]
			return next, true, nil
		}
		wait := deadline - s.Now()
		if wait <= 0 {
			return record.Event{}, false, nil
		}
		select {
		case <-s.pool.reports.Ready():
		case <-s.news.Ready():
		case <-s.failures.Ready():
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (s *site) tally(fault plan.FaultID, what string, times uint64) {
	if times > 0 {
		s.tallies[control.Evidence{Fault: fault, What: what}] += times
		s.acted[fault] = true
	}
}

// countPackets returns the tallies that the agents keep.
func (s *site) countPackets(ctx context.Context) (map[control.Evidence]uint64, error) {
	if err := s.pool.ask(ctx, control.Request{Verb: control.Count}, s.agents...); err != nil {
		return nil, err
	}
	sums := map[control.Evidence]uint64{}
	for _, agent := range s.agents {
		for evidence, count := range agent.answer.Tallies {
			sums[evidence] += count
			s.acted[evidence.Fault] = s.acted[evidence.Fault] || count > 0
		}
	}
	return sums, nil
}

func (s *site) Acted(ctx context.Context, fault plan.FaultID) (bool, error) {
	if s.acted[fault] {
		return true, nil
	}
	_, err := s.countPackets(ctx)
	return s.acted[fault], err
}

// conclude takes the last tallies, and fails if anything went wrong that the trace would not show.
func (s *site) conclude(ctx context.Context) error {
	if err := s.failure(); err != nil {
		return err
	}
	packets, err := s.countPackets(ctx)
	if err != nil {
		return err
	}
	// Containers can outlive their engine, but nothing vouches for their network then.
	if err := s.pool.engine.Check(ctx); err != nil {
		return fmt.Errorf("the engine died during the run: %w", err)
	}
	for evidence, count := range packets {
		s.tally(evidence.Fault, evidence.What, count)
	}
	return nil
}

func (s *site) appendTallies(trace []record.Event) []record.Event {
	at := s.Now()
	if len(trace) > 0 {
		at = max(at, trace[len(trace)-1].At)
	}
	for _, e := range slices.SortedFunc(maps.Keys(s.tallies), func(a, b control.Evidence) int {
		return cmp.Or(cmp.Compare(a.Fault, b.Fault), cmp.Compare(a.What, b.What))
	}) {
		trace = append(trace, record.Event{Kind: record.Tally, At: at, Fault: e.Fault, Num: s.tallies[e], Data: []byte(e.What)})
	}
	return trace
}
