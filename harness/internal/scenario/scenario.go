// Package scenario turns what a person writes, and a seed, into a plan.
package scenario

import (
	"errors"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/tomlfile"
)

// Scenario describes a family of runs. What it leaves out has a default or, in
// a swarm, is drawn from the seed.
type Scenario struct {
	Name        string `toml:"name,omitempty"`
	Description string `toml:"description,omitempty"`
	Protocol    string `toml:"protocol"`
	// Swarm lets each seed pick the size, the topology, the timers and the kinds of fault.
	Swarm bool `toml:"swarm,omitempty"`
	// MayStall is as in a plan. Swarms and Twins, which seek such faults out, imply it.
	MayStall bool `toml:"may_stall,omitempty"`
	// Expect makes the scenario a control, which must fail the checker of that name.
	Expect   string         `toml:"expect,omitempty"`
	Duration *plan.Duration `toml:"duration,omitempty"`
	Crypto   plan.Crypto    `toml:"crypto,omitempty"`

	// Nodes and Topology choose ready-made members; Members and Quorum spell them out.
	Nodes    *int            `toml:"nodes,omitempty"`
	Topology string          `toml:"topology,omitempty"`
	Quorum   *plan.QuorumSet `toml:"quorum,omitempty"`
	// Spares are further nodes, which start outside the configuration.
	Spares *int `toml:"spares,omitempty"`

	Workload   string         `toml:"workload,omitempty"`
	Clients    *int           `toml:"clients,omitempty"`
	Rate       *int           `toml:"rate,omitempty"`
	Keys       *int           `toml:"keys,omitempty"`
	Skew       *int           `toml:"skew,omitempty"`
	Timeout    *plan.Duration `toml:"timeout,omitempty"`
	Retry      *plan.Duration `toml:"retry,omitempty"`
	LocalReads bool           `toml:"local_reads,omitempty"`
	// Routing says whom clients ask. Readers are further clients, which only read.
	Routing Routing `toml:"routing,omitempty"`
	Readers *int    `toml:"readers,omitempty"`

	// Faults lists the kinds that the seed schedules, beside the scripted Steps.
	Faults plan.Names `toml:"faults,omitempty"`
	// OptionalFaults leaves out, with a note, those of Faults that cannot act. Otherwise they are refused.
	OptionalFaults bool `toml:"optional_faults,omitempty"`
	// Byzantine is how many nodes carry out the attacks among Faults.
	Byzantine *int `toml:"byzantine,omitempty"`
	// Attack adds the steps that fork or halt the topology with the fewest nodes.
	Attack Attack `toml:"attack,omitempty"`

	// Twins makes each seed one scenario of a Twins enumeration.
	Twins *Twins `toml:"twins,omitempty"`

	Settings   plan.Settings `toml:"settings,omitempty"`
	Machine    Machine       `toml:"machine,omitempty"`
	Members    []plan.Node   `toml:"node,omitempty"`
	ClientList []plan.Client `toml:"client,omitempty"`
	Steps      []plan.Fault  `toml:"step,omitempty"`

	// Text stays last, for keysOf. It is the file that it was loaded from, if any, in which errors find their line.
	Text []byte `toml:"-"`
}

// Machine is a plan.Machine whose parts may be left out.
type Machine struct {
	Latency *plan.Duration `toml:"latency,omitempty"`
	Jitter  *plan.Duration `toml:"jitter,omitempty"`
	Sync    *plan.Duration `toml:"sync,omitempty"`
	Uplink  plan.Bandwidth `toml:"uplink,omitempty"`
	CPU     plan.CPUCosts  `toml:"cpu,omitempty"`
}

// Parse reads a scenario's TOML.
func Parse(text []byte) (*Scenario, error) {
	s := new(Scenario)
	err := tomlfile.Decode(text, s)
	if err == nil {
		return s, nil
	}
	_, planErr := plan.Unmarshal(text)
	if planErr == nil {
		return nil, errors.New("this is a plan, not a scenario; run it with faultline replay")
	}
	return nil, err
}

// valueOr returns what the scenario says, or else the fallback.
func valueOr[T int | plan.Duration | plan.QuorumSet](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
