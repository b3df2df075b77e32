package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// loadScenario returns the scenario under the flags, and the arguments that give it again.
func (a *app) loadScenario(cmd *cobra.Command, name string) (*scenario.Scenario, []string, error) {
	s, err := interruptibly(cmd.Context(), func() (*scenario.Scenario, error) { return a.scenarios.Load(name) })
	if errors.Is(err, syscall.EISDIR) {
		return nil, nil, fmt.Errorf("%s is a folder, not a scenario; to see a run again: %s", name, shell.Command("replay", name))
	}
	if err != nil {
		return nil, nil, err
	}
	args, err := applyOverrides(cmd, s)
	if err != nil {
		return nil, nil, err
	}
	if err := s.NormaliseNames(a.harness.Protocols); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, append([]string{name}, args...), nil
}

// standardScenarios is what runs when no scenario is named: the standard one of
// each protocol to which the flags apply.
func (a *app) standardScenarios(cmd *cobra.Command) ([]string, error) {
	list, err := overridesOf(cmd)
	if err != nil {
		return nil, err
	}
	protocols := a.harness.Protocols
	for _, o := range slices.Backward(list) {
		if strings.EqualFold(o.key, "protocol") {
			proto, err := protocols.Find(strings.ToLower(o.value))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", o.label, err)
			}
			return []string{proto.Name}, nil
		}
	}
	names := protocols.Names()
	simulated := protocols.With(plan.Simulation).Names()
	if cmd.Flags().Lookup("runtime").Value.String() == runtime.Sim && len(simulated) > 0 {
		names = simulated
	}
	var limits []string
	for _, o := range list {
		only := protocolsFor(protocols, o.key)
		if len(only) > 0 {
			names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(only, name) })
			limits = append(limits, o.label+" is for "+strings.Join(only, " and "))
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s; run them separately", strings.Join(limits, ", and "))
	}
	return names, nil
}

// protocolsFor names the protocols that a key is meant for, or none if it is meant for all.
func protocolsFor(protocols registry.List, key string) (names []string) {
	if slices.Contains(quorumSetKeys, key) {
		return protocols.With(plan.QuorumSets).Names()
	}
	for _, proto := range protocols {
		for _, flag := range proto.Flags {
			if flag.Key == key {
				names = append(names, proto.Name)
			}
		}
	}
	return names
}
