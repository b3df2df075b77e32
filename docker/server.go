package docker

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/server"
)

// serverCluster is one plan of an unmodified server. Its trace holds only what can be seen from outside.
type serverCluster struct {
	*site
	adapter adapter
	members []*serverMember

	// running ends with the run, and with it the clients and the readers of logs.
	running context.Context
	end     context.CancelFunc
	clients sync.WaitGroup

	mu    sync.Mutex
	trace []record.Event
}

// serverMember is one copy of the server.
type serverMember struct {
	id       plan.ID
	agent    *remote
	endpoint server.Endpoint
	spawn    control.Request
	lives    uint64
	paused   bool
	// killed is the fault that ordered the death under way, or zero at the end of the run.
	killed *plan.FaultID
	// log reads the present life's, if the adapter can.
	log *logReader
	// output is what the last life printed.
	output string

	// Clients read up, and write answered when it serves a final read and unanswered when it does not.
	up, answered atomic.Bool
	unanswered   atomic.Pointer[error]
}

func newServerCluster(s *site, described *server.Server) *serverCluster {
	c := &serverCluster{site: s, adapter: adapter{described, s.failures}}
	c.running, c.end = context.WithCancel(context.Background())
	for i, agent := range s.agents {
		m := &serverMember{id: plan.ID(i), agent: agent, endpoint: server.Endpoint{Name: s.plan.Nodes[i].Name, Addresses: map[int]string{}}}
		for _, port := range described.Ports {
			m.endpoint.Addresses[port] = agent.Published[port]
		}
		c.members = append(c.members, m)
	}
	s.pool.listener = c.hear
	return c
}

// note adds events to the trace, one behind the other. Their places there give
// the history its order. All that happens before the run begins has the time zero.
func (c *serverCluster) note(events ...record.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range events {
		if c.clock != nil {
			e.At = c.clock.Stamp(0)
		}
		if c.trace = append(c.trace, e); e.Kind.IsNews() {
			c.news.Put(e)
		}
	}
}

func (c *serverCluster) Apply(ctx context.Context, action runtime.Action) error {
	switch action := action.(type) {
	case runtime.SetLinks:
		return c.disturb(ctx, control.Links{Rules: action.Rules, AllPackets: true})
	case runtime.Kill:
		c.members[action.Node].kill(action.Fault)
	case runtime.Boot:
		if m := c.members[action.Node]; !m.up.Load() {
			c.boot(m, action.Fault)
			c.readLog(m)
		}
	case runtime.Pause:
		if c.members[action.Node].setPaused(true, control.Pause) {
			c.tally(action.Fault, runtime.ProcessesPaused, 1)
		}
	case runtime.Resume:
		c.members[action.Node].setPaused(false, control.Resume)
	default:
		return fmt.Errorf("a %T cannot act on an unmodified server", action)
	}
	return c.pool.settle(ctx)
}

func (c *serverCluster) boot(m *serverMember, fault plan.FaultID) {
	c.note(record.Event{Kind: record.Boot, Actor: m.id, Num: m.lives, Fault: fault})
	m.lives, m.paused, m.killed = m.lives+1, false, nil
	m.up.Store(true)
	m.agent.send(m.spawn)
}

func (m *serverMember) kill(fault plan.FaultID) {
	if m.up.Load() {
		m.killed = &fault
		m.agent.send(control.Request{Verb: control.Kill})
	}
}

// setPaused reports whether that changed anything.
func (m *serverMember) setPaused(paused bool, verb control.Verb) bool {
	if !m.up.Load() || m.paused == paused {
		return false
	}
	m.paused = paused
	m.agent.send(control.Request{Verb: verb})
	return true
}

func (c *serverCluster) hear(r *report) error {
	switch m := c.members[slices.Index(c.agents, r.from)]; {
	case r.Exit != nil:
		return c.bury(m, r.Exit)
	case r.Line != nil:
		c.note(record.Event{Kind: record.Log, Actor: m.id, Data: r.Line})
	case r.Lag > 0 && c.clock != nil:
		c.note(record.Event{Kind: record.Lag, Actor: m.id, Num: uint64(r.Lag)})
	}
	return nil
}

// bury records a death. Any that the plan did not order is a crash, whatever its exit code.
func (c *serverCluster) bury(m *serverMember, exit *control.Exit) error {
	m.up.Store(false)
	m.log.stop()
	m.output = strings.TrimSpace(string(exit.Output))
	down := record.Event{Kind: record.Down, Actor: m.id}
	switch {
	case exit.Killed && m.killed == nil:
		return killedFromOutside(m.endpoint.Name)
	case !exit.Killed && c.clock == nil:
		return fmt.Errorf("%s ended with %s before the run began. It printed:\n%s", m.endpoint.Name, exit.Status, m.output)
	case !exit.Killed:
		c.note(
			record.Event{Kind: record.Panic, Actor: m.id, Data: []byte(causeOfDeath(exit))},
			record.Event{Kind: record.Log, Actor: m.id, Data: exit.Output}, down,
		)
	case *m.killed != 0:
		down.Fault = *m.killed
		c.note(down)
	}
	return nil
}

// dismiss returns once nothing of the run adds to its trace, but what the agents report.
func (c *serverCluster) dismiss() {
	c.end()
	c.clients.Wait()
	for _, m := range c.members {
		m.log.stop()
	}
}

func (c *serverCluster) Stop(ctx context.Context) ([]record.Event, error) {
	c.dismiss()
	unread := c.rereadLogs(ctx)
	var survivors []*serverMember
	for _, m := range c.members {
		if m.up.Load() {
			survivors = append(survivors, m)
			m.kill(0)
		}
	}
	if err := c.conclude(ctx); err != nil {
		return nil, err
	}
	for _, m := range survivors {
		// A member that is stuck or crashed is a finding. One that serves must not pass with its log unread.
		if unread[m.id] != nil && m.answered.Load() && !c.crashed(m) {
			return nil, fmt.Errorf("%s answers clients, but the adapter cannot read its log: %w", m.endpoint.Name, unread[m.id])
		}
		c.note(record.Event{Kind: record.Dump, Actor: m.id, Data: []byte(m.describe())})
	}
	return c.appendTallies(c.trace), nil
}

func (c *serverCluster) crashed(m *serverMember) bool {
	return slices.ContainsFunc(c.trace, func(e record.Event) bool { return e.Kind == record.Panic && e.Actor == m.id })
}

// describe stands in for the state that a server does not show.
func (m *serverMember) describe() string {
	const lastLines = 10
	state := "running"
	if err := m.unanswered.Load(); err != nil {
		state += fmt.Sprintf(", and leaves a final read unanswered: %v", *err)
	} else if m.answered.Load() {
		state += ", and answers"
	}
	lines := strings.Split(m.output, "\n")
	return state + "\n" + strings.Join(lines[max(0, len(lines)-lastLines):], "\n")
}
