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
	since, cpuThen time.Duration
	// busy is the real time spent on steps, and onDisk on overlong syncs.
	busy, onDisk time.Duration
	syncing      bool
	// syncOverdue is when the sync under way begins to count.
	syncOverdue time.Duration
}

func newLagMeter(now time.Duration) lagMeter { return lagMeter{since: now, cpuThen: cputime.Used()} }

func (m *lagMeter) due() time.Duration { return m.since + LagInterval }

func (m *lagMeter) beginSync(now time.Duration) { m.syncing, m.syncOverdue = true, now+HealthySync }

func (m *lagMeter) endSync(now time.Duration) {
	m.countSync(now)
	m.syncing = false
}

func (m *lagMeter) countSync(now time.Duration) {
	if m.syncing && now > m.syncOverdue {
		m.onDisk, m.syncOverdue = m.onDisk+now-m.syncOverdue, now
	}
}

// take returns the lag since the last call. Time that the node itself burnt is its own fault.
func (m *lagMeter) take(now, cpu time.Duration) time.Duration {
	m.countSync(now)
	lag := max(max(m.busy, now-m.due())-(cpu-m.cpuThen), m.onDisk)
	m.since, m.cpuThen, m.busy, m.onDisk = now, cpu, 0, 0
	return lag
}

func (l *life) noteLag() {
	l.now = l.Clock.Stamp(0)
	if lag := l.lag.take(l.now, cputime.Used()); lag >= LeastLag {
		l.observe(record.Event{Kind: record.Lag, Num: uint64(lag)})
	}
}
