package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/workloads"
)

// override is a flag that replaces a key of a scenario.
type override struct {
	flag, usage string
	apply       func(s *scenario.Scenario, value string) error
}

// The order matters: a new topology clears the number of nodes.
var overrides = []override{
	{"protocol", "protocol `name`", func(s *scenario.Scenario, v string) error { s.SetProtocol(v); return nil }},
	{"topology", "built-in topology, or a `file` of quorum sets", func(s *scenario.Scenario, v string) error {
		s.Topology, s.Nodes, s.Members, s.Quorum = v, nil, nil, nil
		return nil
	}},
	{"attack", "in place of random faults, fork or halt the topology with the fewest nodes: `split|halt`", func(s *scenario.Scenario, v string) error {
		s.Attack, s.Faults, s.Duration, s.Byzantine = scenario.Attack(v), nil, nil, nil
		return nil
	}},
	{"nodes", "`number` of nodes", func(s *scenario.Scenario, v string) error { return setNumber(&s.Nodes, v) }},
	{"fanout", "Kauri: `number` of children of each node in the tree, or auto", setting("fanout")},
	{"stretch", "Kauri: `number` of blocks in flight at once, or auto", setting("stretch")},
	{"workload", "workload `name`", func(s *scenario.Scenario, v string) error { s.Workload = v; return nil }},
	{"clients", "`number` of clients", func(s *scenario.Scenario, v string) error { return setNumber(&s.Clients, v) }},
	{"rate", "`number` of operations a second, over all clients", func(s *scenario.Scenario, v string) error { return setNumber(&s.Rate, v) }},
	{"keys", "`number` of keys", func(s *scenario.Scenario, v string) error { return setNumber(&s.Keys, v) }},
	{"skew", "`percentage` of operations that go to the hot tenth of the keys", func(s *scenario.Scenario, v string) error { return setNumber(&s.Skew, v) }},
	{"duration", "`time` for which faults and workload last, such as 20s", func(s *scenario.Scenario, v string) error {
		s.Duration = new(plan.Duration)
		return s.Duration.UnmarshalText([]byte(v))
	}},
	{"faults", "`kinds` of random fault, with commas between them, or none", func(s *scenario.Scenario, v string) error {
		if err := s.Faults.UnmarshalText([]byte(v)); err != nil || len(s.Faults) > 0 {
			return err
		}
		return fmt.Errorf("it names no fault; for a run without any, write %s", scenario.NoFaults)
	}},
	{"byzantine", "`number` of Byzantine nodes", func(s *scenario.Scenario, v string) error { return setNumber(&s.Byzantine, v) }},
	{"crypto", "signatures in the simulator: `model|real`", func(s *scenario.Scenario, v string) error { s.Crypto = plan.Crypto(v); return nil }},
}

func setNumber(key **int, text string) error {
	n, err := strconv.Atoi(text)
	if err != nil {
		return fmt.Errorf("%q is not a whole number", text)
	}
	*key = &n
	return nil
}

func setting(key string) func(*scenario.Scenario, string) error {
	return func(s *scenario.Scenario, value string) error {
		settings := plan.Settings{}
		maps.Copy(settings, s.Settings)
		settings[key], s.Settings = plan.Setting(strings.ToLower(value)), settings
		return nil
	}
}

// addOverrideFlags adds the named flags, or without names all.
func (a *app) addOverrideFlags(cmd *cobra.Command, only ...string) {
	for _, o := range overrides {
		if len(only) == 0 || slices.Contains(only, o.flag) {
			cmd.Flags().String(o.flag, "", o.usage)
			cmd.Flags().Lookup(o.flag).Hidden = protocolFlags[o.flag] != "" && !a.has(protocolFlags[o.flag])
		}
	}
	offer(cmd, "protocol", a.harness.Protocols.Names()...)
	offer(cmd, "workload", workloads.Names()...)
	offer(cmd, "attack", scenario.Split, scenario.Halt)
	offer(cmd, "crypto", plan.ModelCrypto, plan.RealCrypto)
	offer(cmd, "fanout", kauri.AutoSetting)
	offer(cmd, "stretch", kauri.AutoSetting)
	completeFlag(cmd, "topology", filesOr(topology.Names()...))
	completeFlag(cmd, "faults", a.completeFaults)
}

// loadScenario returns the scenario under the flags, and the arguments that give it again.
func (a *app) loadScenario(cmd *cobra.Command, name string) (*scenario.Scenario, []string, error) {
	s, err := interruptibly(cmd.Context(), func() (*scenario.Scenario, error) { return a.scenarios.Load(name) })
	if errors.Is(err, syscall.EISDIR) {
		return nil, nil, fmt.Errorf("%s is a folder, not a scenario; to see a run again: %s", name, commandLine("replay", name))
	} else if err != nil {
		return nil, nil, err
	}
	args, err := applyOverrides(cmd, s)
	if err != nil {
		return nil, nil, err
	}
	if err := s.Respell(a.harness.Protocols); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, append([]string{name}, args...), nil
}

// applyOverrides returns the flags that it applied.
func applyOverrides(cmd *cobra.Command, s *scenario.Scenario) (args []string, err error) {
	for _, o := range overrides {
		if !cmd.Flags().Changed(o.flag) {
			continue
		}
		value := cmd.Flags().Lookup(o.flag).Value.String()
		if value == "" {
			return nil, fmt.Errorf("--%s needs a value", o.flag)
		}
		if err := o.apply(s, value); err != nil {
			return nil, fmt.Errorf("--%s: %w", o.flag, err)
		}
		args = append(args, "--"+o.flag, value)
	}
	return args, nil
}

// protocolFlags names the built-in protocol that a flag is meant for.
var protocolFlags = map[string]string{"topology": "scp", "attack": "scp", "fanout": "kauri", "stretch": "kauri"}

// standardScenarios is what runs when no scenario is named: the standard one of
// each protocol to which the flags apply.
func (a *app) standardScenarios(cmd *cobra.Command) ([]string, error) {
	flags := cmd.Flags()
	names := a.harness.Protocols.Names()
	if flags.Changed("protocol") {
		proto, err := a.harness.Protocols.Find(strings.ToLower(flags.Lookup("protocol").Value.String()))
		if err != nil {
			return nil, fmt.Errorf("--protocol: %w", err)
		}
		return []string{proto.Name}, nil
	}
	if steps := a.harness.Protocols.StepFunctions(); flags.Lookup("runtime").Value.String() == runtime.Sim && len(steps) > 0 {
		names = steps
	}
	for flag, only := range protocolFlags {
		if flags.Changed(flag) && a.has(only) {
			names = slices.DeleteFunc(names, func(name string) bool { return name != only })
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("--topology and --attack are for scp, and --fanout and --stretch for kauri; run them apart")
	}
	return names, nil
}
