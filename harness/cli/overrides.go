package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

// overrides are the flags that are short for --set with the key of the same name.
var overrides = []struct{ flag, usage string }{
	{"protocol", "`name` of the protocol to run"},
	{"topology", "built-in topology, or a `file` of quorum sets"},
	{"attack", "replace the random faults with an attack by the fewest nodes that can fork or halt the network: `split|halt`"},
	{"nodes", "`number` of nodes"},
	{"workload", "`name` of the workload; \"list\" shows them"},
	{"clients", "`number` of clients"},
	{"rate", "`number` of operations a second, over all clients"},
	{"keys", "`number` of keys"},
	{"skew", "`percentage` of operations that go to the first tenth of the keys"},
	{"duration", "`time` for which the faults and the workload run, such as 20s"},
	{"faults", "comma-separated `kinds` of fault to inject at random, or all, or none"},
	{"byzantine", "`number` of Byzantine nodes"},
	{"crypto", "signatures in the simulator: `model|real`"},
}

// quorumSetKeys are meant for protocols whose nodes choose their own quorum sets.
var quorumSetKeys = []string{"topology", "attack"}

// A protocol's own flag carries these annotations.
const (
	keyAnnotation    = "scenario-key"
	valuesAnnotation = "known-values"
)

// addOverrideFlags adds --set, the protocols' own flags, and of the general ones those named, or without names all.
func (a *app) addOverrideFlags(cmd *cobra.Command, only ...string) {
	flags := cmd.Flags()
	hasQuorumSets := len(a.harness.Protocols.With(plan.QuorumSets)) > 0
	for _, o := range overrides {
		if len(only) == 0 || slices.Contains(only, o.flag) {
			flags.String(o.flag, "", o.usage)
			flags.Lookup(o.flag).Hidden = slices.Contains(quorumSetKeys, o.flag) && !hasQuorumSets
		}
	}
	for _, proto := range a.harness.Protocols {
		for _, flag := range proto.Flags {
			// Several protocols may share a flag.
			if flags.Lookup(flag.Name) == nil {
				flags.String(flag.Name, "", flag.Usage)
				flags.Lookup(flag.Name).Annotations = map[string][]string{keyAnnotation: {flag.Key}, valuesAnnotation: flag.Completions}
				offer(cmd, flag.Name, flag.Completions...)
			}
		}
	}
	flags.StringArray("set", nil, "override a scenario key or a protocol setting, as `KEY=VALUE`; may be repeated")
	completeFlag(cmd, "set", cobra.NoFileCompletions)
	offer(cmd, "protocol", a.harness.Protocols.Names()...)
	offer(cmd, "workload", a.harness.Protocols.WorkloadNames()...)
	offer(cmd, "attack", scenario.Split, scenario.Halt)
	offer(cmd, "crypto", plan.ModelCrypto, plan.RealCrypto)
	completeFlag(cmd, "topology", filesOr(topology.Names()...))
	completeFlag(cmd, "faults", a.completeFaults)
}

// override is one key that the command line sets.
type override struct {
	key, value string
	// args are the words that gave it, and label names it in an error.
	args  []string
	label string
}

// overridesOf lists what the flags set, in the order in which it applies. --set comes after the other flags.
func overridesOf(cmd *cobra.Command) ([]override, error) {
	flags := cmd.Flags()
	var list []override
	add := func(flag, key, value string) {
		list = append(list, override{key: key, value: value, args: []string{"--" + flag, value}, label: "--" + flag})
	}
	for _, o := range overrides {
		if flags.Changed(o.flag) {
			add(o.flag, o.flag, flags.Lookup(o.flag).Value.String())
		}
	}
	flags.Visit(func(flag *pflag.Flag) {
		for _, key := range flag.Annotations[keyAnnotation] {
			add(flag.Name, key, suggest.Spelling(flag.Value.String(), flag.Annotations[valuesAnnotation]))
		}
	})
	if flags.Changed("set") {
		for _, pair := range flags.Lookup("set").Value.(pflag.SliceValue).GetSlice() {
			key, value, found := strings.Cut(pair, "=")
			key = strings.TrimSpace(key)
			if !found || key == "" {
				return nil, fmt.Errorf("--set takes KEY=VALUE, such as timeout=1s, and not %q", pair)
			}
			list = append(list, override{key: key, value: strings.TrimSpace(value), args: []string{"--set", pair}, label: "--set " + key})
		}
	}
	slices.SortStableFunc(list, func(a, b override) int { return scenario.Precedence(a.key) - scenario.Precedence(b.key) })
	return list, nil
}

// applyOverrides returns the arguments that it applied.
func applyOverrides(cmd *cobra.Command, s *scenario.Scenario) (args []string, err error) {
	list, err := overridesOf(cmd)
	if err != nil {
		return nil, err
	}
	for _, o := range list {
		if o.value == "" {
			return nil, fmt.Errorf("%s needs a value", o.label)
		}
		if err := s.Set(o.key, o.value); err != nil {
			return nil, fmt.Errorf("%s: %w", o.label, err)
		}
		args = append(args, o.args...)
	}
	return args, nil
}
