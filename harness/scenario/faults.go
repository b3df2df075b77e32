package scenario

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/nemesis"
)

// NoFaults, as the only entry of Faults, schedules none.
const NoFaults = "none"

func (s *Scenario) addFaults(p *plan.Plan, proto *protocol.Protocol) error {
	subject := proto.Subject()
	var mix nemesis.Mix
	for _, name := range s.Faults {
		if name == NoFaults && len(s.Faults) == 1 {
			break
		}
		if err := subject.ValidateKind(plan.FaultKind(name)); err != nil {
			return fmt.Errorf("faults: %w", err)
		}
		mix.Kinds = append(mix.Kinds, plan.FaultKind(name))
	}
	p.Faults = slices.Clone(s.Steps)
	if slices.ContainsFunc(mix.Kinds, subject.Corrupts) {
		for _, i := range plan.Stream(p.Seed, "suspects").Perm(p.Members()) {
			id := plan.ID(i)
			if promise, _ := quorums.Promise(p, plan.SetOf(id), nil); promise.Broken == "" {
				mix.Corrupt = []string{p.Name(id)}
				break
			}
		}
	}
	p.Faults = append(p.Faults, subject.Generate(p, mix)...)
	return nil
}
