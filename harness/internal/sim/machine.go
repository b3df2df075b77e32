package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/process"
)

// machine is the computer of one node or client.
type machine struct {
	id        plan.ID
	instances []plan.ID
	disk      process.MemoryDisk
	boots     uint64
	// process is nil while the machine is down.
	process *process.Process
	processState
	network
	cpuLoad load
	// cpuFreeAt is when the last step that took CPU time ends.
	cpuFreeAt time.Duration
}

// processState is the part of a machine that a crash clears.
type processState struct {
	// Inputs wait in the inbox while the process is paused or its CPU is busy.
	paused, busy bool
	inbox        []record.Event
	// alarmAt is the earliest alarm in the queue, if alarmSet.
	alarmAt  time.Duration
	alarmSet bool
	// syncing counts the writes of the sync that is under way.
	syncing         int
	syncedWhileBusy bool
}

func (c *cluster) boot(m *machine, fault plan.FaultID) {
	m.process = process.New(c.plan, c.factory, m.id, m.disk, &c.trace)
	if m.boots > 0 {
		m.bootedAfterSend = c.tasks.pushed
	}
	m.boots++
	c.step(m, &record.Event{Kind: record.Boot, Num: m.boots - 1, Fault: fault})
}

func (c *cluster) kill(m *machine, fault plan.FaultID, keepPercent uint64) {
	if m.process == nil {
		return
	}
	survivors := process.Survivors(m.process.Unsynced(), keepPercent)
	m.disk.Store(survivors)
	lost := len(m.process.Unsynced()) - len(survivors)
	if lost > 0 && fault != 0 {
		c.evidence[effect{fault, runtime.WritesLost}] += uint64(lost)
	}
	c.close(m)
	m.processState = processState{}
	c.observe(record.Event{Kind: record.Down, Actor: m.id, Fault: fault, Num: keepPercent})
}

// close counts as a step, so that a node which never finishes closing is seen to hang.
func (c *cluster) close(m *machine) {
	c.running.enter(c.trace, m.id, &record.Event{Kind: record.Down, At: c.now})
	m.process.Close()
	c.running.leave()
	m.process = nil
}

func (c *cluster) feed(m *machine, in *record.Event) {
	switch {
	case m.process == nil:
	case m.busy && !m.paused && in.Kind == record.Receive && len(m.inbox) >= c.limits.inbox:
		m.cpuLoad.overflowed = true
		c.observe(record.Event{Kind: record.Drop, Actor: in.Peer, Peer: m.id, Data: in.Data})
	case m.paused || m.busy:
		m.inbox = append(m.inbox, *in)
	default:
		c.step(m, in)
	}
}

// catchUp works off what came while the machine could not run. As in a real
// process, overdue timers may fire before the messages that would have cancelled them.
func (c *cluster) catchUp(m *machine) {
	if m.ready() {
		c.wakeIfDue(m)
	}
	for m.ready() && len(m.inbox) > 0 {
		in := &m.inbox[0]
		m.inbox = m.inbox[1:]
		c.step(m, in)
	}
}

func (c *cluster) finishSync(m *machine) {
	c.feed(m, &record.Event{Kind: record.Synced, Num: uint64(m.syncing)})
}

func (c *cluster) occupyCPU(m *machine, spent time.Duration) {
	if c.now > m.cpuFreeAt {
		m.cpuLoad.becomeBusy(c.now)
	}
	m.busy = true
	m.cpuFreeAt = c.now + spent
	c.schedule(m.cpuFreeAt, task{kind: cpuFree, to: m, stamp: m.boots})
}

// freeCPU serves a finished sync and the timers that are due before any message.
// Behind a backlog, a sync would hold the node's output back and let it go in bursts.
func (c *cluster) freeCPU(m *machine) {
	m.busy = false
	c.recordOverload(m, &m.cpuLoad, "processor")
	if m.syncedWhileBusy {
		m.syncedWhileBusy = false
		c.finishSync(m)
	}
	for m.ready() {
		wake, set := m.process.NextWake()
		if !set || wake.At > c.now {
			break
		}
		c.step(m, &wake)
	}
	c.catchUp(m)
}

func (m *machine) ready() bool { return m.process != nil && !m.paused && !m.busy }

func (c *cluster) fireAlarm(m *machine) {
	if !m.alarmSet || m.alarmAt != c.now {
		return
	}
	m.alarmSet = false
	if !m.paused && !m.busy {
		c.wakeIfDue(m)
	}
}

func (c *cluster) wakeIfDue(m *machine) {
	wake, set := m.process.NextWake()
	if set && wake.At <= c.now {
		c.step(m, &wake)
	} else {
		c.setAlarm(m)
	}
}

// setAlarm keeps one alarm for all of a machine's timers. A timer that is only
// pushed back, as a view timer is at every block, then costs the queue nothing.
func (c *cluster) setAlarm(m *machine) {
	wake, set := m.process.NextWake()
	if set && (!m.alarmSet || wake.At < m.alarmAt) {
		m.alarmAt = max(wake.At, c.now)
		m.alarmSet = true
		c.schedule(m.alarmAt, task{kind: alarm, to: m, stamp: m.boots})
	}
}

func (c *cluster) step(m *machine, in *record.Event) {
	in.At = c.now
	if c.isLivelocked() {
		c.observe(record.Event{Kind: record.Hang, Actor: m.id})
		c.kill(m, 0, 0)
		return
	}
	if in.Kind == record.Synced {
		m.disk.Store(m.process.Unsynced()[:m.syncing])
		m.syncing = 0
	}
	start := len(c.trace)
	// append grows a long slice by a quarter, which would copy the trace five times over.
	if cap(c.trace)-start < start/16 {
		c.trace = slices.Grow(c.trace, start)
	}
	c.running.enter(c.trace, m.id, in)
	m.process.Step(*in)
	c.running.leave()
	spent := m.process.Spent()
	timersChanged := in.Kind != record.Receive && in.Kind != record.Synced
	for i, end := start+1, len(c.trace); i < end; i++ {
		e := &c.trace[i]
		switch e.Kind {
		case record.Send:
			if e.Fault != 0 {
				c.sendForgery(m, *e, spent)
			} else {
				c.send(m, e.Peer, e.Data, spent)
			}
		case record.SetTimer:
			timersChanged = true
		}
	}
	down, dead := m.process.Death()
	if dead {
		c.err = cmp.Or(c.err, m.process.Err())
		c.kill(m, down.Fault, down.Num)
		return
	}
	if m.syncing == 0 {
		m.syncing = len(m.process.Unsynced())
		if m.syncing > 0 {
			c.schedule(c.now+spent+c.syncTime(m), task{kind: syncDone, to: m, stamp: m.boots})
		}
	}
	if spent > 0 {
		c.occupyCPU(m, spent)
	}
	if timersChanged {
		c.setAlarm(m)
	}
}

// syncTime returns how long a sync that starts now takes, and tallies the faults that slow it.
func (c *cluster) syncTime(m *machine) time.Duration {
	took := c.plan.Machine.Sync.Std()
	for _, rule := range c.diskRules {
		if rule.Nodes.Has(m.id) {
			took += rule.SyncDelay
			c.evidence[effect{rule.Fault, runtime.SyncsDelayed}]++
			c.acted[rule.Fault] = true
		}
	}
	return took
}
