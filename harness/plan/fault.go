package plan

import "strings"

// FaultKind names what a fault does. Package nemesis defines the kinds.
type FaultKind string

// Fault is one step of the nemesis, as data.
type Fault struct {
	// Kind says what it does. Each kind reads only some of the other fields.
	Kind FaultKind `toml:"fault"`
	// At is when the fault starts or, with When, starts to wait.
	At Duration `toml:"at,omitempty"`
	// When names a protocol point. The fault starts once a node reaches it, or
	// at Deadline, so that it takes effect even if none does.
	When     string   `toml:"when,omitempty"`
	Deadline Duration `toml:"deadline,omitempty"`
	// For is how long it lasts; zero means until the heal.
	For Duration `toml:"for,omitempty"`
	// Until names a point, as When does. The fault ends early once a node reaches it.
	Until string `toml:"until,omitempty"`
	// UntilBackAt names a protocol point. The fault ends early once a node that went down during it reaches that point.
	UntilBackAt string `toml:"until_back_at,omitempty"`
	// Permanent lets it outlast the heal. Its targets are promised nothing.
	Permanent bool `toml:"permanent,omitempty"`
	// Target holds node names, or roles that the run resolves when the fault starts.
	Target Names `toml:"target,omitempty"`
	// Groups are the sides of a partition or of an equivocation.
	Groups [][]string `toml:"groups,omitempty"`
	// Links are single directions to cut, each written "a -> b".
	Links []string `toml:"links,omitempty"`
	// Splits are partitions that take turns, each written "a b | c d"; an empty one cuts nothing.
	Splits []string `toml:"splits,multiline,omitempty"`
	// Every is the time from one turn of a repeating fault to the next.
	Every Duration `toml:"every,omitempty"`
	// Delay holds each packet back.
	Delay Duration `toml:"delay,omitempty"`
	// Jitter is the most that is added to Delay.
	Jitter Duration `toml:"jitter,omitempty"`
	// Percent is a share of the traffic, or the rate of a clock.
	Percent int `toml:"percent,omitempty"`
	// Bandwidth caps each link.
	Bandwidth Bandwidth `toml:"bandwidth,omitempty"`
	// Jump moves a clock, backwards if it is negative.
	Jump Duration `toml:"jump,omitempty"`
	// Point is where in the protocol a crash strikes.
	Point string `toml:"point,omitempty"`
	// Again sets the crash again after each restart, until its Deadline.
	Again bool `toml:"again,omitempty"`
	// Keep is the percentage of a dying node's unsynced writes that survive, oldest first.
	Keep int `toml:"keep,omitempty"`
	// Insist makes a fault that hits nothing, such as a cut of idle links, start again on other nodes.
	Insist bool `toml:"insist,omitempty"`
	// Quorum is the set that the named targets use in place of their own while the fault lasts.
	Quorum *QuorumSet `toml:"quorum,omitempty"`
	// Params are the parameters of a fault that a protocol defines.
	Params Settings `toml:"params,inline,omitempty"`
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

// FormatLink writes one direction of a link as "a -> b".
func FormatLink(from, to string) string { return from + " -> " + to }

// ParseLink returns the names at the ends of "a -> b": two, if it is well formed.
func ParseLink(link string) []string {
	ends := strings.Split(link, "->")
	for i := range ends {
		ends[i] = strings.TrimSpace(ends[i])
	}
	return ends
}

// FormatSplit writes groups as "a b | c d".
func FormatSplit(groups [][]string) string {
	sides := make([]string, len(groups))
	for i, group := range groups {
		sides[i] = strings.Join(group, " ")
	}
	return strings.Join(sides, " | ")
}

// ParseSplit undoes FormatSplit, and takes commas between names too.
func ParseSplit(split string) (groups [][]string) {
	for side := range strings.SplitSeq(strings.ReplaceAll(split, ",", " "), "|") {
		names := strings.Fields(side)
		if len(names) > 0 {
			groups = append(groups, names)
		}
	}
	return groups
}
