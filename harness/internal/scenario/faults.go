package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/suggest"
)

// These may stand alone in Faults.
const (
	NoFaults  = faults.None
	AllFaults = faults.All
)

// requiresFaults reports whether each kind in Faults was asked for by name, and so must be able to act.
func (s *Scenario) requiresFaults() bool {
	return !s.OptionalFaults && !slices.Equal(s.Faults, plan.Names{AllFaults})
}

// addFaults returns the kinds that the user must hear were left out.
func (s *Scenario) addFaults(p *plan.Plan, n *faults.Nemesis, span plan.Duration, attempt int) ([]faults.LeftOut, error) {
	kinds, unsupported, err := s.faultKinds(n)
	if err != nil {
		return nil, err
	}
	steps, err := s.stepsFor(p, n)
	if err != nil {
		return nil, err
	}
	// Where the seed draws the cluster and a few of any kinds, one that does not fit is just not among the few.
	anyFew := s.drawsTopology() && s.Nodes == nil && !s.requiresFaults()
	before := maps.Clone(p.Settings)
	leftOut, err := n.Schedule(p, faults.Mix{
		Steps: steps, Kinds: kinds, Swarm: s.Swarm, Span: span, TryAll: !anyFew, Byzantine: s.Byzantine, Attempt: attempt,
		FixedSpares: s.Spares != nil || len(s.Members) > 0,
	})
	// A tactic may change settings, but not those that the user chose.
	for key := range s.Settings {
		value, kept := before[key]
		if kept {
			p.Settings[key] = value
		}
	}
	if anyFew && len(p.Faults) > len(s.Steps) {
		leftOut = nil
	}
	return append(unsupported, leftOut...), err
}

// faultKinds returns the kinds to draw, and the optional ones that the system does not support.
func (s *Scenario) faultKinds(n *faults.Nemesis) (kinds []plan.FaultKind, unsupported []faults.LeftOut, err error) {
	switch {
	case slices.Equal(s.Faults, plan.Names{NoFaults}):
		return nil, nil, nil
	case slices.Equal(s.Faults, plan.Names{AllFaults}):
		return n.Assumed(), nil, nil
	}
	for _, name := range s.Faults {
		kind := resolveKind(n, plan.FaultKind(name))
		err := n.ValidateKind(kind)
		_, unknown := errors.AsType[*suggest.UnknownError](err)
		switch {
		case unknown || err != nil && s.requiresFaults():
			return nil, nil, fmt.Errorf("faults: %w", err)
		case err != nil:
			unsupported = append(unsupported, faults.LeftOut{Kind: kind, Reason: err})
		case s.OptionalFaults && s.Byzantine == nil && !slices.Contains(n.Tolerated(), kind):
			unsupported = append(unsupported, faults.LeftOut{Kind: kind, Reason: fmt.Errorf("%s tolerates no Byzantine node", n.Name)})
		case !slices.Contains(kinds, kind):
			kinds = append(kinds, kind)
		}
	}
	return kinds, unsupported, nil
}

// noteLeftOut adds a sentence to the plan's note for each reason.
func noteLeftOut(p *plan.Plan, leftOut []faults.LeftOut) {
	var reasons []string
	kinds := map[string][]string{}
	for _, l := range leftOut {
		reason := l.Reason.Error()
		if kinds[reason] == nil {
			reasons = append(reasons, reason)
		}
		kinds[reason] = append(kinds[reason], string(l.Kind))
	}
	for _, reason := range reasons {
		names := kinds[reason]
		slices.Sort(names)
		addNote(p, fmt.Sprintf("The %s %s %s left out: %s.",
			plural.Word(len(names), "fault", "faults"), strings.Join(names, ", "), plural.Word(len(names), "is", "are"), reason))
	}
}

func addNote(p *plan.Plan, sentence string) { p.Note = strings.TrimSpace(p.Note + " " + sentence) }
