// Package sim is the deterministic simulator: one thread, virtual time, and no
// floating point, so that a plan gives one trace on every machine.
package sim

import (
	"context"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/process"
	"github.com/faultline/faultline/internal/spill"
)

// Runtime simulates plans, one after another.
type Runtime struct {
	// HangLimit is the CPU time after which a step of a small, short run counts as hung.
	// A step that sleeps gets five times as long.
	HangLimit time.Duration
	// Forget, if not nil, picks events that leave the trace once Next has passed them.
	Forget func(record.Event) bool
	// AllowOverload lifts the bounds on what waits for an uplink or a processor, for a
	// benchmark that keeps them busy on purpose and bounds its own size.
	AllowOverload bool
	// A trace may hold BaseBytes more than its plan explains. What Forget picks does not count.
	BaseBytes int64
	// MostBytes bounds what a run keeps in memory: its nodes' disks, and its trace unless that is in files.
	MostBytes int64

	program process.Program
	spare   spare
}

// spare is the memory of the last run, which the next one reuses.
type spare struct {
	trace []record.Event
	tasks queue[task]
	// files holds the last trace, if that was long.
	files spill.Files
}

// New returns a simulator for the program's nodes.
func New(program process.Program) *Runtime {
	return &Runtime{HangLimit: 2 * time.Second, program: program, BaseBytes: 256 << 20, MostBytes: spill.Affordable()}
}

// Traits implements runtime.Runtime.
func (r *Runtime) Traits(p *plan.Plan) runtime.Traits {
	delay := longestDelay(p)
	return runtime.Traits{Name: runtime.Sim, SeesForgeries: true, Crypto: p.Crypto, Delay: delay, Recovery: delay + runtime.HeldAtHeal(p)}
}

// keysOfAShortRun spares a disk from growing several times in a run of a few blocks.
const keysOfAShortRun = 24

// Start implements runtime.Runtime.
func (r *Runtime) Start(_ context.Context, p *plan.Plan, absent plan.Set) (runtime.Cluster, error) {
	factory, err := r.program(p, p.Crypto)
	if err != nil {
		return nil, err
	}
	c := &cluster{
		runtime:  r,
		plan:     p,
		factory:  factory,
		limits:   r.limitsFor(p),
		trace:    r.spare.trace[:0],
		tasks:    r.spare.tasks,
		machines: make([]machine, len(p.Nodes)+len(p.Clients)),
		evidence: map[effect]uint64{},
		acted:    make([]bool, len(p.Faults)+1),
	}
	r.spare.files.Free()
	r.spare = spare{}
	for i := range c.machines {
		m := &c.machines[i]
		m.id = plan.ID(i)
		if i < len(p.Nodes) {
			m.disk = make(process.MemoryDisk, keysOfAShortRun)
		} else {
			m.disk = process.MemoryDisk{}
			m.id = plan.FirstClient + plan.ID(i-len(p.Nodes))
		}
		m.instances = p.Instances(m.id)
		if !absent.Has(m.id) {
			c.schedule(0, task{kind: firstBoot, to: m})
		}
	}
	return c, nil
}

// Close implements runtime.Runtime.
func (r *Runtime) Close() error { return nil }
