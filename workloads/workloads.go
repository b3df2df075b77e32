// Package workloads holds what clients ask of the store: the client itself, each
// workload's generator of operations, and the sequential model that says which
// answers are right.
package workloads

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

// workload is one way of using the store.
type workload struct {
	// kinds lists the operations that its model can judge.
	kinds []plan.OpKind
	// generator makes the generator of one client.
	generator func(*choices) generator
}

// generator draws a client's next operation. One that is hurried starts as soon
// as the operation before it has ended.
type generator func() (op plan.Op, hurried bool)

var known = map[string]workload{
	Register: {kinds: []plan.OpKind{plan.Read, plan.Write, plan.CAS}, generator: registerGenerator},
}

// Names lists the workloads in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(known)) }

// Validate checks the plan's workload name and its clients' scripts.
func Validate(p *plan.Plan) error {
	w, ok := known[p.Workload.Name]
	if !ok {
		return suggest.Unknown("workload", p.Workload.Name, Names())
	}
	for _, client := range p.Clients {
		for i, step := range client.Script {
			if err := w.validate(p, step); err != nil {
				return fmt.Errorf("client %q, script line %d (%v %v): %w", client.Name, i+1, step.At, step.Op, err)
			}
		}
	}
	return nil
}

func (w workload) validate(p *plan.Plan, step plan.ScriptedOp) error {
	switch op := step.Op; {
	case !slices.Contains(w.kinds, op.Kind):
		return fmt.Errorf("the %s workload has no %v; choose from %v", p.Workload.Name, op.Kind, w.kinds)
	case op.Key < 0 || op.Key >= int64(p.Workload.Keys):
		return fmt.Errorf("keys run from k0 to k%d; pick one of them, or raise the workload's keys", p.Workload.Keys-1)
	case op.Kind != plan.Read && op.Value == 0:
		return fmt.Errorf("0 stands for an absent value; write any other number")
	case step.At < 0:
		return fmt.Errorf("its time is negative; the run begins at 0s")
	}
	return nil
}

// choices is the chance of one client, from which its generator draws.
type choices struct {
	*rand.Rand
	keys int
	// lastValue starts at the client's number and grows by the greatest number of clients.
	lastValue int64
}

func (c *choices) key() int64 { return int64(c.IntN(c.keys)) }

// freshValue is never 0, and no other call of any client returns it.
func (c *choices) freshValue() int64 {
	c.lastValue += plan.MaxClients
	return c.lastValue
}
