package kauricheck

import (
	"math"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/wire"
)

// process follows a replica's clock, timers and disk. With it no duty is judged by how long
// something took, which a pause, a slow disk or a busy processor would decide.
type process struct {
	// now is the time of the step on the process's steady clock, which read steadyThen at changedAt.
	now, changedAt, steadyThen, percent time.Duration
	clockChanged                        bool

	timers []timer
	// firedDue is when the step's timer was due, and nextWake when the next one is.
	firedDue, nextWake time.Duration
	written, synced    int
}

type timer struct {
	id  uint64
	due time.Duration
}

// atOnce is a deadline that has always passed.
const atOnce = time.Duration(math.MinInt64)

func newProcess() process { return process{percent: 100} }

// take follows an input.
func (m *process) take(e *record.Event) {
	m.now = m.steadyThen + (e.At-m.changedAt)*m.percent/100
	switch e.Kind {
	case record.Wake:
		m.firedDue = m.cancel(e.Num)
	case record.Synced:
		m.synced += int(e.Num)
	case record.SetClock:
		clock, err := record.DecodeClock(e.Data)
		if err == nil {
			m.changedAt = e.At
			m.steadyThen = m.now
			m.percent = time.Duration(clock.Percent)
			m.clockChanged = true
		}
	}
}

func (m *process) setTimer(e *record.Event) {
	m.cancel(e.Num)
	if len(e.Data) > 0 {
		wait := wire.NewReader(e.Data)
		m.timers = append(m.timers, timer{id: e.Num, due: m.now + max(0, time.Duration(wait.Int()))})
	}
}

func (m *process) cancel(id uint64) (due time.Duration) {
	at := slices.IndexFunc(m.timers, func(t timer) bool { return t.id == id })
	if at < 0 {
		return m.now
	}
	due = m.timers[at].due
	last := len(m.timers) - 1
	m.timers[at] = m.timers[last]
	m.timers = m.timers[:last]
	return due
}

func (m *process) findNextWake() {
	m.nextWake = math.MaxInt64
	for _, t := range m.timers {
		m.nextWake = min(m.nextWake, t.due)
	}
}

// passed reports whether no timer is left that would wake the process by the deadline.
func (m *process) passed(deadline time.Duration) bool { return deadline < m.nextWake }
