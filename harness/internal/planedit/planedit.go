// Package planedit holds the changes to a plan that both shrinking and the guided search make.
package planedit

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// Copy returns a plan whose nodes, clients and faults can be assigned to. Their own lists and tables stay shared.
func Copy(p *plan.Plan) *plan.Plan {
	c := *p
	c.Nodes = slices.Clone(p.Nodes)
	c.Clients = slices.Clone(p.Clients)
	c.Faults = slices.Clone(p.Faults)
	return &c
}

// EndAt moves the heal, and drops what would start after it.
func EndAt(p *plan.Plan, end plan.Duration) {
	p.Duration = end
	p.Faults = slices.DeleteFunc(p.Faults, func(f plan.Fault) bool { return f.At >= end })
	for i := range p.Faults {
		f := &p.Faults[i]
		if f.Deadline >= end {
			f.Deadline = 0
		}
	}
	for i := range p.Clients {
		p.Clients[i].Script = slices.DeleteFunc(slices.Clone(p.Clients[i].Script), func(op plan.ScriptedOp) bool { return op.At >= end })
	}
}
