package nodes

import (
	"fmt"
	"strings"
	"time"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
)

// Handle implements cluster.System. It takes a piece of a journal, or an exit.
func (s *System) Handle(id plan.ID, r *control.Report) error {
	m := s.members[id]
	if !m.up() {
		return nil
	}
	if r.Exit != nil {
		return s.handleExit(m, r.Exit)
	}
	if err := s.readJournal(m, r.Journal); err != nil {
		return fmt.Errorf("the journal of %s is damaged: %w", s.Plan.Name(m.id), err)
	}
	return nil
}

func (s *System) readJournal(m *member, piece []byte) (err error) {
	s.decoded, err = m.journal.Read(s.decoded[:0], piece)
	if err != nil {
		return err
	}
	return s.takeEvents(m, s.decoded)
}

func (s *System) takeEvents(m *member, events []record.Event) error {
	for _, e := range events {
		e.Data = s.contents.Keep(e.Data)
		if e.Actor != m.id {
			return fmt.Errorf("it holds an event of %v", e.Actor)
		}
		if err := m.writes.Track(&e); err != nil {
			return err
		}
		switch e.Kind {
		case record.Boot:
			m.booted = true
			late := e.At - m.launchedAt - BootTime(s.Plan)
			if late > 0 {
				s.note(m, record.Event{Kind: record.Lag, At: e.At, Actor: m.id, Num: uint64(late)})
			}
		case record.Down:
			m.down = &e
			continue
		case record.Lag:
			e.Num = m.lagWithoutPause(e)
			if e.Num == 0 {
				continue
			}
		}
		s.note(m, e)
	}
	return nil
}

// lagWithoutPause takes a pause out of a lag, since a process cannot tell the two apart.
func (proc *incarnation) lagWithoutPause(lag record.Event) uint64 {
	waited := time.Duration(lag.Num)
	if proc.pausedAt < lag.At && proc.resumedAt > 0 && lag.At-waited < proc.resumedAt+2*host.LagInterval {
		waited -= proc.resumedAt - proc.pausedAt
	}
	return uint64(max(0, waited))
}

func (s *System) note(m *member, e record.Event) {
	if announce(s.Env, e) {
		m.events.Add(e)
		s.noted++
	}
}

// announce passes on what the harness must know of an event at once. It returns false for a tally, which is summed instead of kept.
func announce(env *cluster.Env, e record.Event) bool {
	switch {
	case e.Kind == record.Tally:
		env.Evidence.Add(e.Fault, string(e.Data), e.Num)
		return false
	case e.Kind == record.Drop:
		env.Evidence.MarkActed(e.Fault)
	case e.Kind.IsLive():
		env.Live.Put(e)
	}
	return true
}

// handleExit records a death. Only one that the node brought on itself is a Panic.
func (s *System) handleExit(m *member, exit *control.Exit) error {
	proc := m.incarnation
	name := s.Plan.Name(m.id)
	output := strings.TrimSpace(string(exit.Output))
	defer func() { m.incarnation = nil }()
	switch {
	case exit.Code == control.HostFailure:
		return fmt.Errorf("the container of %s failed: %s", name, output)
	case !proc.journal.Begun() || s.Clock == nil:
		return fmt.Errorf("the process of %s did not start (%s): %s", name, exit.Status, output)
	case exit.Killed && proc.down == nil:
		return fmt.Errorf("something other than the plan killed %s; the machine may be out of memory", name)
	case exit.Code == 0 && proc.journal.Torn():
		return fmt.Errorf("the journal of %s is cut short", name)
	case exit.Code == 0 && proc.stopping && proc.down == nil:
		return nil
	}
	if proc.down == nil || (exit.Code != 0 && !exit.Killed) {
		if err := s.noteOwnDeath(m, exit); err != nil {
			return fmt.Errorf("the journal of %s is damaged: %w", name, err)
		}
		proc.down = &record.Event{Kind: record.Down, Actor: m.id}
	}
	repairs, lost := m.writes.Crash(proc.down.Num)
	m.repairs = repairs
	if proc.down.Fault != 0 {
		s.Evidence.Add(proc.down.Fault, runtime.WritesLost, uint64(lost))
	}
	proc.down.At = s.Clock.Stamp(m.lastStamp())
	s.note(m, *proc.down)
	return nil
}

// noteOwnDeath ends the journal with the step in which the process died, if it was in one.
func (s *System) noteOwnDeath(m *member, exit *control.Exit) error {
	unfinished, err := m.journal.Unfinished()
	if err != nil {
		return err
	}
	if err := s.takeEvents(m, unfinished); err != nil {
		return err
	}
	death := record.Event{Kind: record.Panic, At: s.Clock.Stamp(m.lastStamp()), Actor: m.id, Data: []byte(exit.Cause())}
	if len(unfinished) > 0 {
		death.At = unfinished[len(unfinished)-1].At
		death.Num = record.FatalPanic
	}
	s.note(m, death)
	s.note(m, record.Event{Kind: record.Log, At: death.At, Actor: m.id, Data: exit.Output})
	return nil
}
