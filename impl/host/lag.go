package host

import (
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/cputime"
)

const (
	// LagInterval is how often a host looks at how long the machine kept it waiting.
	LagInterval = 100 * time.Millisecond
	// HealthySync is the longest sync that is not put down to a busy machine.
	HealthySync = 25 * time.Millisecond
	// LeastLag is the scheduler's ordinary noise, which is not worth an event.
	LeastLag = 5 * time.Millisecond
)

// lagMeter measures the time for which an actor had work and the machine did not let it run.
type lagMeter struct {
	since, cpuAtStart time.Duration
	// busy is the real time spent on steps, and onDisk on overlong syncs.
	busy, onDisk time.Duration
	syncing      bool
	// syncOverdue is when the sync under way begins to count.
	syncOverdue time.Duration
}

func newLagMeter(now time.Duration) lagMeter { return lagMeter{since: now, cpuAtStart: cputime.Used()} }

func (m *lagMeter) due() time.Duration { return m.since + LagInterval }

func (m *lagMeter) beginSync(now time.Duration) {
	m.syncing = true
	m.syncOverdue = now + HealthySync
}

func (m *lagMeter) endSync(now time.Duration) {
	m.countSync(now)
	m.syncing = false
}

func (m *lagMeter) countSync(now time.Duration) {
	if m.syncing && now > m.syncOverdue {
		m.onDisk += now - m.syncOverdue
		m.syncOverdue = now
	}
}

// take returns the lag since the last call. Time that the node itself used is its own fault.
func (m *lagMeter) take(now, cpu time.Duration) time.Duration {
	m.countSync(now)
	withoutCore := max(m.busy, now-m.due()) - (cpu - m.cpuAtStart)
	lag := max(withoutCore, m.onDisk)
	m.since = now
	m.cpuAtStart = cpu
	m.busy, m.onDisk = 0, 0
	return lag
}

func (l *loop) noteLag() {
	l.now = l.Clock.Stamp(0)
	lag := l.lag.take(l.now, cputime.Used())
	if lag >= LeastLag {
		l.observe(record.Event{Kind: record.Lag, Num: uint64(lag)})
	}
}
