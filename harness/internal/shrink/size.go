package shrink

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/workloads"
)

// Size is what there is to read in a plan. Operations leaves out the final reads.
type Size struct {
	Faults, Operations, Clients, Nodes int
	Duration                           plan.Duration
}

// Measure returns the size of a valid plan.
func Measure(p *plan.Plan) Size {
	size := Size{Faults: len(p.Faults), Clients: len(p.Clients), Nodes: len(p.Nodes), Duration: p.Duration}
	for i := range p.Clients {
		size.Operations += len(workloads.Script(p, plan.FirstClient+plan.ID(i)))
	}
	return size
}

func (s Size) String() string {
	return fmt.Sprintf("%s, %s, %s, %s and %v",
		plural.Of(s.Faults, "fault"), plural.Of(s.Operations, "operation"), plural.Of(s.Clients, "client"), plural.Of(s.Nodes, "node"), s.Duration)
}
