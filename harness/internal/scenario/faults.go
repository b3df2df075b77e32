package scenario

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

// These may stand alone in Faults.
const (
	NoFaults  = "none"
	AllFaults = "all"
)

func (s *Scenario) addFaults(p *plan.Plan, subject nemesis.Subject) error {
	mix := nemesis.Mix{Steps: s.Steps, Swarm: s.Swarm, Byzantine: s.Byzantine}
	switch {
	case slices.Equal(s.Faults, plan.Names{NoFaults}):
	case slices.Equal(s.Faults, plan.Names{AllFaults}):
		mix.Kinds = subject.Tolerated()
	default:
		for _, name := range s.Faults {
			kind := plan.FaultKind(name)
			if err := subject.ValidateKind(kind); err != nil {
				return fmt.Errorf("faults: %w", err)
			}
			if !slices.Contains(mix.Kinds, kind) {
				mix.Kinds = append(mix.Kinds, kind)
			}
		}
	}
	return subject.Schedule(p, mix)
}
