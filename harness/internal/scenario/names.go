package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/plaintext"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/tomlfile"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// NormaliseNames gives the names that a person typed the letter case of the known ones,
// and refuses an unknown protocol, workload, fault or point by its line.
// Nodes and settings are left as they are, since the scenario's author names those.
func (s *Scenario) NormaliseNames(protocols registry.List) error {
	for _, name := range []*string{&s.Protocol, &s.Workload, (*string)(&s.Crypto), (*string)(&s.Attack)} {
		*name = strings.ToLower(*name)
	}
	s.Topology = topology.Spelling(s.Topology)
	proto, err := s.protocol(protocols)
	if err == nil && s.Workload != "" {
		_, err = proto.Workload(s.Workload)
	}
	if err == nil {
		err = s.respellFaults(proto.Nemesis())
	}
	return tomlfile.Locate(s.Text, err)
}

func (s *Scenario) protocol(protocols registry.List) (*registry.Entry, error) {
	if s.Protocol == "" {
		return nil, fmt.Errorf("it names no protocol; add a line such as protocol = %q", protocols[0].Name)
	}
	return protocols.Find(s.Protocol)
}

func (s *Scenario) respellFaults(n *faults.Nemesis) error {
	kinds := append(n.Kinds(), NoFaults, AllFaults, byzantine.Equivocate)
	for i, name := range s.Faults {
		s.Faults[i] = string(suggest.Spelling(plan.FaultKind(name), kinds))
	}
	if _, _, err := s.faultKinds(n); err != nil {
		return err
	}
	awaitable := slices.Concat(n.Points, faults.GeneralPoints)
	for i := range s.Steps {
		step := &s.Steps[i]
		step.Kind = suggest.Spelling(step.Kind, kinds)
		step.Expect = plan.Expectation(strings.ToLower(string(step.Expect)))
		step.When = suggest.Spelling(step.When, awaitable)
		step.Until = suggest.Spelling(step.Until, awaitable)
		step.UntilBackAt = suggest.Spelling(step.UntilBackAt, n.Points)
		step.Point = suggest.Spelling(step.Point, n.Points)
		if err := cmp.Or(n.ValidateKind(resolveKind(n, step.Kind)), n.ValidatePoints(step)); err != nil {
			return faults.StepError(i, step, err)
		}
	}
	return nil
}

// validateText refuses control characters in the names that reach terminals, logs and reports.
func (s *Scenario) validateText() error {
	// A description may have lines and tabs.
	description := strings.Join(strings.Fields(s.Description), " ")
	errs := []error{plainText("name", s.Name), plainText("description", description)}
	for _, node := range s.Members {
		errs = append(errs, plainText("org", node.Org))
	}
	return cmp.Or(errs...)
}

func plainText(key, text string) error {
	if strings.ContainsFunc(text, plaintext.IsControl) {
		return fmt.Errorf("the %s %.80q holds a control character; give it in plain text", key, text)
	}
	return nil
}
