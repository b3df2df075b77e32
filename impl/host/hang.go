package host

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/cputime"
)

// errAbandoned ends a goroutine whose step returned after it was declared hung.
var errAbandoned = errors.New("abandoned")

// pulse lets another goroutine see a step that never returns.
type pulse struct {
	// beats is odd during a step, and negative once that step is declared hung.
	// Raising it publishes before and input.
	beats  atomic.Int64
	before []record.Event
	input  record.Event
	// reading says that the step waits for the disk, which is not the node's fault.
	reading atomic.Bool

	// refires counts the timers in a row that were due as soon as they were set.
	refires int
}

func (p *pulse) enter(trace []record.Event, in record.Event) {
	p.before, p.input = trace, in
	p.beats.Add(1)
}

func (p *pulse) leave() bool { return p.beats.Add(1) > 0 }

// Read implements node.Disk.
func (l *life) Read(key node.Key) []byte {
	l.pulse.reading.Store(true)
	defer l.pulse.reading.Store(false)
	return l.Store.Read(key)
}

// wake fires a timer. It also catches the hang in which steps do return: timers
// that refire with no time passing.
func (l *life) wake(wake record.Event) error {
	const mostRefires = 100_000
	if l.pulse.refires++; wake.At > l.now {
		l.pulse.refires = 0
	}
	if l.pulse.refires > mostRefires {
		l.observe(record.Event{Kind: record.Hang})
		l.observe(record.Event{Kind: record.Down})
		return l.end(ErrDown)
	}
	return l.step(wake)
}

// watch waits for the loop to end, or for a step to hang. A busy machine or a
// pause is no hang: the step must burn CPU time, or lie asleep while the
// watcher itself is served on time.
func (l *life) watch(ended <-chan error) error {
	const (
		interval     = 250 * time.Millisecond
		longestSleep = 10 * time.Second
	)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var seen int64
	var burnt, slept, limit time.Duration
	for lastCPU, lastLook := cputime.Used(), Uptime(); ; {
		select {
		case err := <-ended:
			return err
		case <-ticker.C:
		}
		beats, cpu, look := l.pulse.beats.Load(), cputime.Used(), Uptime()
		burnt, slept = burnt+cpu-lastCPU, slept+interval
		if beats != seen || beats%2 == 0 {
			// A restart replays the log, so a step may take longer the later it begins.
			burnt, slept, limit = 0, 0, 2*time.Second+l.Clock.Now()/10
		} else if cpu-lastCPU > interval/50 || look-lastLook > 2*interval || l.pulse.reading.Load() {
			slept = 0
		}
		seen, lastCPU, lastLook = beats, cpu, look
		const hung = -1 << 62
		if (burnt > limit || slept > longestSleep) && l.pulse.beats.CompareAndSwap(beats, hung) {
			return l.journalHang()
		}
	}
}

func (l *life) journalHang() error {
	in := l.pulse.input
	hang := record.Event{Kind: record.Hang, At: in.At, Actor: l.Actor}
	down := record.Event{Kind: record.Down, At: l.Clock.Stamp(0), Actor: l.Actor}
	if err := l.Journal(append(slices.Clone(l.pulse.before), in, hang, down)); err != nil {
		return err
	}
	return ErrDown
}
