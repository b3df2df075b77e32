// Package servers runs one plan of an unmodified server, through its adapter.
package servers

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/internal/spill"
)

// System implements cluster.System. Its trace holds only what can be seen from outside.
type System struct {
	*cluster.Env
	run       *Run
	reconnect time.Duration
	adapter   adapter
	members   []*member
	view      operatorView
	// fatalLines match the lines that no bound on a log may drop.
	fatalLines []*regexp.Regexp

	// running ends with the run, and with it the clients, the faults' calls and the readers of logs.
	running context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	mu    sync.Mutex
	trace []record.Event
}

// New returns a system whose members are all down.
func New(p *plan.Plan, run *Run) *System {
	// TCP doubles its wait at each loss, so a connection that nobody resets at the heal may wait for as long again as the faults lasted.
	const longestBackOff = 2 * time.Minute
	s := &System{run: run, reconnect: min(p.Duration.Std(), longestBackOff), fatalLines: run.Server.FatalPatterns()}
	s.running, s.end = context.WithCancel(context.Background())
	return s
}

// Needs implements cluster.System. A server's containers serve one plan only, since
// it may write anywhere, and cannot tell a request of the last plan from one of this.
func (s *System) Needs() cluster.Needs {
	described := s.run.Server
	return cluster.Needs{
		Container: engine.Spec{
			Image: described.Image, Executables: described.Executables(), OwnEntrypoint: described.Main != nil,
			Ports: described.Ports, DataDir: server.DataDir,
		},
		AllPackets: true,
		Reconnect:  s.reconnect + described.Settle,
	}
}

// note adds events to the trace, one behind the other. Their places there give
// the history its order. All that happens before the run begins has the time zero.
func (s *System) note(events ...record.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range events {
		if s.Clock != nil {
			e.At = s.Clock.Stamp(0)
		}
		s.trace = append(s.trace, e)
		if e.Kind.IsLive() {
			s.Live.Put(e)
		}
	}
}

// Handle implements cluster.System.
func (s *System) Handle(id plan.ID, r *control.Report) error {
	m := s.members[id]
	switch {
	case r.Exit != nil:
		return s.handleExit(m, r.Exit)
	case r.Line != nil:
		s.noteLine(m, r.Line)
	case r.Struck != 0:
		s.noteStruck(m, r.Struck)
	case r.Lag > 0 && s.Clock != nil:
		s.note(record.Event{Kind: record.Lag, Actor: m.id, Num: uint64(r.Lag)})
	}
	return nil
}

// handleExit records a death. Any that the plan did not order is a crash, whatever its exit code, unless the member was removed.
func (s *System) handleExit(m *member, exit *control.Exit) error {
	m.up.Store(false)
	defer s.view.hearDeath(m.id)
	m.log.stop()
	s.noteUnendedLine(m, exit.Output)
	m.output = strings.TrimSpace(string(exit.Output))
	down := record.Event{Kind: record.Down, Actor: m.id, Num: m.keepPercent}
	switch {
	case !exit.Ordered && m.struckBy != 0:
		down.Fault = m.struckBy
		down.Num = uint64(s.Plan.Fault(m.struckBy).Keep)
		s.note(down)
	case !exit.Ordered && exit.OutOfMemory:
		return fmt.Errorf("%s ended with %s, and the machine has run out of memory since it started", m.endpoint.Name, exit.Status)
	case !exit.Ordered && s.Clock == nil:
		return fmt.Errorf("%s ended with %s before the run began. It printed:\n%s", m.endpoint.Name, exit.Status, m.output)
	case !exit.Ordered && s.view.retires(m.id, exit):
		s.note(record.Event{Kind: record.Point, Actor: m.id, Data: []byte(record.RetiredPoint)}, down)
	case !exit.Ordered:
		s.note(record.Event{Kind: record.Panic, Actor: m.id, Data: []byte(exit.Cause())}, down)
	case m.killedBy != 0:
		down.Fault = m.killedBy
		s.note(down)
	}
	return nil
}

// Close implements cluster.System. It returns once nothing of the run adds to its trace, but what the agents report.
func (s *System) Close() {
	s.end()
	s.workers.Wait()
	for _, m := range s.members {
		m.log.stop()
	}
}

// CheckSize implements cluster.System. The trace holds no messages, and a bounded part of each log.
func (*System) CheckSize() error { return nil }

// Stop implements cluster.System.
func (s *System) Stop(ctx context.Context) (*spill.Trace, error) {
	s.Close()
	unread := s.rereadLogs(ctx)
	var survivors []*member
	for _, m := range s.members {
		if m.up.Load() {
			survivors = append(survivors, m)
			m.kill(0)
		}
	}
	if err := cmp.Or(s.Check(ctx), s.Settle(ctx)); err != nil {
		return nil, err
	}
	s.blameFalseRetirements()
	for _, m := range survivors {
		// A member that is stuck or crashed is a finding. One that serves must not pass with its log unread.
		if unread[m.id] != nil && m.answered.Load() && !s.crashed(m) {
			return nil, fmt.Errorf("%s answers clients, but the adapter cannot read its log: %w", m.endpoint.Name, unread[m.id])
		}
		s.note(record.Event{Kind: record.Dump, Actor: m.id, Data: []byte(m.describe())})
	}
	return spill.TraceOf(withHeldLines(s.trace, s.members)), nil
}

func (s *System) crashed(m *member) bool {
	return slices.ContainsFunc(s.trace, func(e record.Event) bool { return e.Kind == record.Panic && e.Actor == m.id })
}
