package plan

import "strings"

// FaultKind names what a fault does. Package nemesis defines the kinds.
type FaultKind string

// Fault is one step of the nemesis, as data.
type Fault struct {
	Kind FaultKind `toml:"fault"`
	// At is when the fault starts or, with When, starts to wait.
	At Duration `toml:"at,omitempty"`
	// When names a protocol point. The fault starts once a node reaches it, or
	// at Deadline, so that it takes effect even if none does.
	When     string   `toml:"when,omitempty"`
	Deadline Duration `toml:"deadline,omitempty"`
	// For is how long it lasts; zero means until the heal.
	For Duration `toml:"for,omitempty"`
	// Permanent lets it outlast the heal. Its targets are promised nothing.
	Permanent bool `toml:"permanent,omitempty"`
	// Target holds node names, or roles that the run resolves when the fault starts.
	Target Names `toml:"target,omitempty"`
	// Groups are the sides of a partition or of an equivocation.
	Groups [][]string `toml:"groups,omitempty"`
	Delay  Duration   `toml:"delay,omitempty"`
	Jitter Duration   `toml:"jitter,omitempty"`
	// Quorum is the set that the named targets use in place of their own while the fault lasts.
	Quorum *QuorumSet `toml:"quorum,omitempty"`
	// Expect asks for commits, or for none, while the fault lasts.
	Expect Expectation `toml:"expect,omitempty"`
}

// Expectation is what a scripted step demands of the cluster.
type Expectation string

// The expectations.
const (
	ExpectProgress Expectation = "progress"
	ExpectHalt     Expectation = "halt"
)

// Names is a list that a file may also give as one string, "a" or "a, b".
type Names []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Names) UnmarshalText(text []byte) error {
	*n = strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	return nil
}

// FaultID is a fault's place in Plan.Faults, counted from 1. Zero is no fault.
type FaultID uint16

// Fault returns the fault with that ID.
func (p *Plan) Fault(id FaultID) *Fault { return &p.Faults[id-1] }
