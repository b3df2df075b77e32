package shrink

import (
	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
)

// distance is how far a plan lies from the fault model. Anything can be made to
// fail by moving away from it, so shrinking never does.
type distance int

const (
	insideModel distance = iota
	tooManyByzantine
	unsafeWithoutByzantine
)

func (s *shrinking) distanceOf(p *plan.Plan) (distance, error) {
	guarantee, err := s.protocol.Nemesis().Guarantee(p)
	if err != nil || guarantee.Broken == "" {
		return insideModel, err
	}
	honest := *p
	honest.Nodes = p.Nodes[:p.Members()]
	guarantee, err = quorums.Guarantee(&honest, nil, nil)
	if guarantee.Broken == "" {
		return tooManyByzantine, err
	}
	return unsafeWithoutByzantine, err
}

// admits reports whether the plan is worth a run. It keeps a client, whose final
// reads let the plan pass once the bug is fixed: a run with no operation is inconclusive.
func (s *shrinking) admits(p *plan.Plan) bool {
	if len(p.Clients) < min(1, len(s.best.Clients)) || s.Harness.Validate(p) != nil {
		return false
	}
	// A protocol need not work in a cluster that can lose no node, and its stall there would be another bug.
	const fewestWithASpare = 3
	if s.failsChecker(checker.Liveness) && p.Members() < min(fewestWithASpare, s.best.Members()) {
		return false
	}
	d, err := s.distanceOf(p)
	return err == nil && d <= s.distance
}
