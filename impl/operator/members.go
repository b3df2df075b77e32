package operator

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
)

// Numbers lists the nodes for a library that numbers them from 1.
func Numbers(nodes plan.Set) (numbers []uint64) {
	for id := range nodes.All() {
		numbers = append(numbers, uint64(id)+1)
	}
	return numbers
}

// WithMember adds a voter or a learner to the configuration, for a library that knows its members by name. It panics if the plan has no such name.
func WithMember(p *plan.Plan, c Configuration, name string, votes bool) Configuration {
	id, found := p.Find(name)
	switch {
	case !found:
		panic(fmt.Sprintf("a configuration holds %q, which is not a node", name))
	case votes:
		c.Voters.Add(id)
	default:
		c.Learners.Add(id)
	}
	return c
}

// Nodes is the reverse of Numbers.
func Nodes(numbers []uint64) (nodes plan.Set) {
	for _, number := range numbers {
		nodes.Add(plan.ID(number - 1))
	}
	return nodes
}
