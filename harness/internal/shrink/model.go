package shrink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/workloads"
)

// distance is how far a plan lies from the fault model. Anything can be made to
// fail by moving away from it, so shrinking never does.
type distance int

const (
	insideModel distance = iota
	tooManyLiars
	unsafeWithoutLiars
)

func (w *work) distanceOf(p *plan.Plan) (distance, error) {
	promise, err := w.protocol.Subject().Promise(p)
	if err != nil || promise.Broken == "" {
		return insideModel, err
	}
	honest := *p
	honest.Nodes = p.Nodes[:p.Members()]
	if promise, err = quorums.Promise(&honest, nil, nil); promise.Broken == "" {
		return tooManyLiars, err
	}
	return unsafeWithoutLiars, err
}

// admits reports whether the plan is worth a run. It keeps a client, whose final
// reads let the plan pass once the bug is fixed: a run with no operation is inconclusive.
func (w *work) admits(p *plan.Plan) bool {
	if len(p.Clients) < min(1, len(w.best.Clients)) || w.Harness.Validate(p) != nil {
		return false
	}
	// A protocol need not work in a cluster that can lose no node, and its stall there would be another bug.
	const fewestWithASpare = 3
	if strings.HasPrefix(w.outcome.Cause, checker.Liveness.Name+":") && p.Members() < min(fewestWithASpare, w.best.Members()) {
		return false
	}
	d, err := w.distanceOf(p)
	return err == nil && d <= w.distance
}

// copyOf returns a plan whose lists may be changed. What their items point to is still shared.
func copyOf(p *plan.Plan) *plan.Plan {
	c := *p
	c.Nodes, c.Clients, c.Faults = slices.Clone(p.Nodes), slices.Clone(p.Clients), slices.Clone(p.Faults)
	return &c
}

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
	count := func(n int, noun string) string {
		if n == 1 {
			return "1 " + noun
		}
		return fmt.Sprintf("%d %ss", n, noun)
	}
	return fmt.Sprintf("%s, %s, %s, %s and %v",
		count(s.Faults, "fault"), count(s.Operations, "operation"), count(s.Clients, "client"), count(s.Nodes, "node"), s.Duration)
}
