package sim

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/spill"
)

// bytesPerLinkAndHop is several times what a busy protocol records. Only a storm of messages outruns it.
const bytesPerLinkAndHop = 1 << 10

// mostTasks leaves the queue room for the largest step.
const mostTasks = queueCapacity / 4

// traceSize counts a trace's bytes from its events, not from the heap, so that a plan always stops at the same event.
type traceSize struct {
	// Remarks are counted apart, since their length may differ between two runs of a plan.
	events, remarks int64
	// lastSent is the start of the newest message, which a multicast shares.
	lastSent *byte
	// spilledAt is the size at the last spill, and disksMeasuredAt that at which the nodes' disks held so many diskBytes.
	spilledAt, disksMeasuredAt, diskBytes int64
	// nextLook is the size up to which no limit can be passed, and no spill is due.
	nextLook int64
}

func (s *traceSize) bytes() int64 { return max(s.events, s.remarks) }

func (s *traceSize) isDue() bool { return s.bytes() > s.nextLook }

func (s *traceSize) add(e *record.Event) {
	s.events += spill.EventBytes
	switch {
	case len(e.Data) == 0 || e.Kind == record.Receive || e.Kind == record.Drop || e.Kind == record.Read:
		// These share the bytes of a Send or a Write.
	case e.Kind.IsRemark():
		s.remarks += int64(len(e.Data))
	case e.Kind != record.Send:
		s.events += int64(len(e.Data))
	case &e.Data[0] != s.lastSent:
		s.events += int64(len(e.Data))
		s.lastSent = &e.Data[0]
	}
}

// makeRoom spills the trace if that is due. It ends a run whose trace is far
// larger than its plan explains, or that is too large for this machine.
func (c *cluster) makeRoom() error {
	if c.tasks.len() > mostTasks {
		return runtime.OutgrownError(fmt.Sprintf("more than %d messages were under way at once; lower nodes or rate", mostTasks))
	}
	s := &c.size
	size := s.bytes()
	if size > s.spilledAt+c.spilled.Room() {
		if err := c.spill(); err != nil {
			return err
		}
	}
	affordable := c.spilled.Limit(c.runtime.MostBytes)
	explained := c.runtime.BaseBytes + explainedBytes(c.plan, c.now)
	s.nextLook = min(affordable, explained, s.spilledAt+c.spilled.Room())
	switch {
	case size > affordable:
		return spill.TooLarge("its trace", affordable)
	case s.diskBytes > c.runtime.MostBytes:
		return spill.TooLarge("its nodes' disks", c.runtime.MostBytes)
	case size > explained:
		return runtime.OutgrownError(fmt.Sprintf("its trace outgrew %s, far more than so many nodes need in that time; look for a storm of messages, writes or log lines",
			humanize.IBytes(uint64(explained))))
	}
	return nil
}

// spill follows Next's search of the whole trace.
func (c *cluster) spill() error {
	if c.running.isAbandoned() {
		return errors.New("a step that counted as hung has returned") // Watch has the files.
	}
	c.trace = c.spilled.Spill(c.trace)
	c.searched = len(c.trace)
	c.filtered = len(c.trace)
	s := &c.size
	s.spilledAt = s.bytes()
	// The disks grow no faster than the trace, so most runs never have to measure them.
	if s.diskBytes+s.bytes()-s.disksMeasuredAt > c.runtime.MostBytes {
		s.disksMeasuredAt = s.bytes()
		s.diskBytes = 0
		for i := range c.machines {
			s.diskBytes += c.machines[i].disk.Size()
		}
	}
	return c.spilled.CheckDisk(0)
}

// explainedBytes is the most that the plan's nodes and clients are expected to record in that time.
func explainedBytes(p *plan.Plan, elapsed time.Duration) int64 {
	perHop := int64(bytesPerLinkAndHop * len(p.Nodes) * (len(p.Nodes) + len(p.Clients)))
	hops := int64(elapsed / max(p.Hop(), time.Microsecond))
	return perHop * min(hops, math.MaxInt64/2/perHop)
}
