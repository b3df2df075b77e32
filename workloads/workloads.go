// Package workloads holds what clients ask of the store: the client itself, each
// workload's generator of operations, and the sequential model that says which
// answers are right.
//
// It is no part of the Go API.
package workloads

import (
	"fmt"
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

// workload is one way of using the store.
type workload struct {
	// kinds lists the operations that its model can judge: the read, and then its plainest write.
	kinds []plan.OpKind
	// generator makes the generator of one client.
	generator func(*choices) generator
	// paired makes the clients keep time in pairs.
	paired bool
}

// generator draws a client's next operation. One that is hurried starts as soon
// as the operation before it has ended.
type generator func() (op plan.Op, hurried bool)

var known = map[string]workload{
	Register: {kinds: []plan.OpKind{plan.Read, plan.Write, plan.CAS}, generator: registerGenerator},
	Append:   {kinds: []plan.OpKind{plan.Read, plan.Append}, generator: growingGenerator(2)},
	Set:      {kinds: []plan.OpKind{plan.Read, plan.Append}, generator: growingGenerator(5)},
	Bank:     {kinds: []plan.OpKind{plan.Read, plan.Transfer}, generator: bankGenerator, paired: true},
}

// Names lists the workloads in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(known)) }

// Validate checks the plan's workload and its clients' scripts.
func Validate(p *plan.Plan) error {
	w, ok := known[p.Workload.Name]
	if !ok {
		return suggest.Unknown("workload", p.Workload.Name, Names())
	}
	if skew := p.Workload.Skew; skew < 0 || skew > 100 {
		return fmt.Errorf("skew is %d; it is the percentage of operations on the hot keys, from 0 to 100", skew)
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
	case op.Kind == plan.Transfer && (op.Value <= 0 || op.Old < 0):
		return fmt.Errorf("its amount and the number of its cheque must be above 0")
	case op.Kind != plan.Read && op.Value == 0:
		return fmt.Errorf("0 stands for an absent value; write any other number")
	case step.At < 0:
		return fmt.Errorf("its time is negative; the run begins at 0s")
	}
	return nil
}
