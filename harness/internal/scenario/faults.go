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
	kinds, err := s.faultKinds(subject)
	if err != nil {
		return err
	}
	return subject.Schedule(p, nemesis.Mix{Steps: s.Steps, Kinds: kinds, Swarm: s.Swarm, Byzantine: s.Byzantine})
}

func (s *Scenario) faultKinds(subject nemesis.Subject) (kinds []plan.FaultKind, err error) {
	switch {
	case slices.Equal(s.Faults, plan.Names{NoFaults}):
		return nil, nil
	case slices.Equal(s.Faults, plan.Names{AllFaults}):
		return subject.Tolerated(), nil
	}
	for _, name := range s.Faults {
		kind := plan.FaultKind(name)
		if err := subject.ValidateKind(kind); err != nil {
			return nil, fmt.Errorf("faults: %w", err)
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}
