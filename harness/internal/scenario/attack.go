package scenario

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Attack is a script of faults that the quorum analysis derives from a topology.
type Attack string

// The attacks.
const (
	// Split has a smallest splitting set equivocate.
	Split Attack = "split"
	// Halt takes down a smallest blocking set, one node at a time.
	Halt Attack = "halt"
)

const (
	splitDuration = 5 * second
	// haltStage leaves time to get past a row of dead leaders. In less than
	// shortestStage, a lack of commits would prove nothing.
	haltStage, shortestStage = 8 * second, 5 * second
)

// withAttack returns the scenario with its attack spelt out as steps. Unless the
// scenario has a duration, it gives the plan the one that the attack needs.
func (s *Scenario) withAttack(p *plan.Plan, n *faults.Nemesis) (*Scenario, error) {
	if s.Attack == "" {
		return s, nil
	}
	scripted := *s
	var steps []plan.Fault
	var err error
	switch s.Attack {
	case Split:
		steps, err = s.splitSteps(p, n)
		scripted.Byzantine = nil
	case Halt:
		steps, err = s.haltSteps(p)
	default:
		return nil, suggest.Unknown("attack", s.Attack, []Attack{Split, Halt})
	}
	if err != nil {
		return nil, fmt.Errorf("attack %s: %w", s.Attack, err)
	}
	scripted.Steps = slices.Concat(s.Steps, steps)
	return &scripted, nil
}

// splitSteps cuts the honest nodes in two, and has the Byzantine nodes tell each side something different.
// If the scenario asks for fewer of them than the splitting set has, the rest of that set joins the first side.
func (s *Scenario) splitSteps(p *plan.Plan, n *faults.Nemesis) ([]plan.Fault, error) {
	split, err := quorums.New(p).SmallestSplitting(quorums.ByNode)
	if err != nil {
		return nil, err
	}
	if split == nil {
		return nil, fmt.Errorf("no set of nodes can split this topology; try %s", Halt)
	}
	splitting := p.Names(split.Deleted)
	count := valueOr(s.Byzantine, len(splitting))
	if count < 0 || count > len(splitting) {
		return nil, fmt.Errorf("byzantine is %d; it must be from 0 to %d, the size of a smallest splitting set", count, len(splitting))
	}
	p.Duration = valueOr(s.Duration, splitDuration)

	attackers := splitting[:count]
	others := plan.FirstN(len(p.Nodes)).Without(split.Sides[1]).Without(p.SetOf(attackers))
	first := p.Names(others)
	second := p.Names(split.Sides[1])
	partition := plan.Fault{Kind: nemesis.Partition, Groups: [][]string{slices.Concat(attackers, first), slices.Concat(attackers, second)}}
	if count == 0 {
		return []plan.Fault{partition}, nil
	}
	if equivocatesByTwins(n) {
		sides := [][]string{slices.Concat(attackers, first), slices.Concat(nemesis.AddTwins(p, attackers), second)}
		return []plan.Fault{{Kind: nemesis.Twin, Target: attackers, Groups: sides}}, nil
	}
	return []plan.Fault{{Kind: byzantine.Equivocate, Target: attackers, Groups: [][]string{first, second}}, partition}, nil
}

// haltSteps has a stage for each node lost, of which only the last must halt.
// Half a stage with all nodes up comes before them, and another after.
func (s *Scenario) haltSteps(p *plan.Plan) ([]plan.Fault, error) {
	blocking, err := quorums.New(p).SmallestBlocking(quorums.ByNode)
	if err != nil {
		return nil, err
	}
	victims := p.Names(blocking)
	stages := plan.Duration(len(victims) + 1)
	p.Duration = valueOr(s.Duration, stages*haltStage)
	stage := p.Duration / stages / ms * ms
	if stage < second {
		return nil, fmt.Errorf("duration is %v; losing %d nodes in turn takes at least %v", p.Duration, len(victims), stages*second)
	}

	steps := make([]plan.Fault, len(victims))
	for i := range steps {
		steps[i] = plan.Fault{Kind: nemesis.Kill, Target: victims[:i+1], At: stage/2 + plan.Duration(i)*stage, For: stage}
		if i == len(steps)-1 {
			steps[i].Expect = plan.ExpectHalt
		} else if stage >= shortestStage {
			steps[i].Expect = plan.ExpectProgress
		}
	}
	return steps, nil
}
