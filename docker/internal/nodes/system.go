// Package nodes runs one plan of step functions in containers. Each member is
// this program, serving as a host, and the clients run in this process.
package nodes

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/internal/eventcodec"
	"github.com/faultline/faultline/internal/process"
	"github.com/faultline/faultline/internal/spill"
)

// System implements cluster.System. Its trace is the journals of the hosts.
type System struct {
	*cluster.Env
	program  process.Program
	factory  *process.NodeFactory
	planFile []byte
	// secret is new for each plan, so that nothing left in flight from the last is accepted.
	secret []byte
	// clockOffset is the engine's clock less ours.
	clockOffset time.Duration

	members []*member
	clients clients

	rules []runtime.LinkRule
	// decoded is scratch space for a piece of a journal.
	decoded  []record.Event
	contents eventcodec.Interner
	// noted counts the events of all members.
	noted int64
	// merged is the journals in one order, and whole is that with the lost messages.
	merged, whole spill.Trace
}

// New returns a system that runs the program's nodes.
func New(program process.Program) *System { return &System{program: program} }

// Needs implements cluster.System.
func (*System) Needs() cluster.Needs {
	return cluster.Needs{Container: engine.Spec{DataDir: control.DataDir, Restricted: true}, Reusable: true}
}

// Start implements cluster.System. It returns once the nodes listen.
func (s *System) Start(ctx context.Context, env *cluster.Env, absent plan.Set) (err error) {
	s.Env = env
	s.secret = []byte(rand.Text())
	for id, agent := range s.Agents {
		m := &member{id: plan.ID(id), agent: agent}
		m.events.OneOfMany = true
		m.events.Moved = m.writes.Share // The copies of all nodes' logs would otherwise fill the heap.
		s.members = append(s.members, m)
	}
	s.factory, err = s.program(s.Plan, plan.RealCrypto)
	if err != nil {
		return err
	}
	s.planFile, err = plan.Marshal(s.Plan)
	if err != nil {
		return err
	}
	s.clockOffset, err = s.ClockOffset(ctx)
	if err != nil {
		return err
	}
	for _, m := range s.members {
		if !absent.Has(m.id) {
			s.spawn(m, false)
		}
	}
	return s.awaitNone(ctx, func(m *member) bool { return m.up() && !m.journal.Begun() })
}

// awaitNone waits until the condition holds for no member.
func (s *System) awaitNone(ctx context.Context, condition func(*member) bool) error {
	return s.Await(ctx, func() bool { return !slices.ContainsFunc(s.members, condition) })
}

// Begin implements cluster.System.
func (s *System) Begin() {
	for _, m := range s.members {
		if m.up() {
			s.launch(m, 0)
		}
	}
	s.clients.start(s)
}

// Journal returns the member's events so far.
func (s *System) Journal(member plan.ID) ([]record.Event, error) {
	return s.members[member].events.Events()
}

// Stop implements cluster.System.
func (s *System) Stop(ctx context.Context) (*spill.Trace, error) {
	ended := s.Now()
	s.clients.stop()
	for _, m := range s.members {
		if m.up() {
			m.stopping = true
			send(m, host.Command{Kind: host.Stop})
			s.resume(m)
		}
	}
	if err := s.awaitNone(ctx, (*member).up); err != nil {
		return nil, err
	}
	return &s.whole, s.joinJournals(ended)
}

func (s *System) joinJournals(ended time.Duration) error {
	if err := merge(&s.merged, s.journals()); err != nil {
		return err
	}
	merged, err := s.merged.Events()
	if err != nil {
		return err
	}
	addWithLosses(&s.whole, s.Plan, merged, ended)
	// Once the whole trace is in files, it shares nothing with its sources.
	if _, err := s.whole.Events(); err != nil || !s.whole.InUse() {
		return err
	}
	s.freeSources()
	return nil
}

func (s *System) freeSources() {
	for _, journal := range s.journals() {
		journal.Free()
	}
	s.merged.Free()
}

// CheckSize implements cluster.System.
func (s *System) CheckSize() error {
	size := s.noted*spill.EventBytes + s.contents.Size
	var limit int64
	for _, m := range s.members {
		limit = max(limit, m.events.Limit(spill.Affordable()))
		// Stop copies the journals twice.
		if err := m.events.CheckDisk(2 * size); err != nil {
			return err
		}
	}
	if size > limit {
		return spill.TooLarge("its trace", limit)
	}
	return nil
}

func (s *System) journals() (journals []*spill.Trace) {
	for i := range s.clients.journals {
		journals = append(journals, &s.clients.journals[i])
	}
	for _, m := range s.members {
		journals = append(journals, &m.events)
	}
	return journals
}

// Close implements cluster.System.
func (s *System) Close() {
	s.clients.stop()
	s.freeSources()
	s.whole.Free()
}
