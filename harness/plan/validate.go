package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/faultline/faultline/internal/suggest"
)

// MaxDuration bounds every time in a plan.
const MaxDuration = Duration(30 * 24 * time.Hour)

// Names appear in quorum sets, commands and container names, so they stay plain.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// Validate checks all that needs no knowledge of a protocol, a workload or a kind of fault.
func (p *Plan) Validate() error {
	switch {
	case len(p.Nodes) < 1 || len(p.Nodes) > MaxNodes:
		return fmt.Errorf("nodes is %d; it must be from 1 to %d", len(p.Nodes), MaxNodes)
	case len(p.Clients) > MaxClients:
		return fmt.Errorf("clients is %d; the limit is %d", len(p.Clients), MaxClients)
	case len(p.Faults) > MaxFaults:
		return fmt.Errorf("there are %d steps; the limit is %d", len(p.Faults), MaxFaults)
	case p.Seed > math.MaxInt64 || p.Timing > math.MaxInt64:
		return fmt.Errorf("seed and timing must be at most %d", int64(math.MaxInt64))
	case p.Crypto != ModelCrypto && p.Crypto != RealCrypto:
		return suggest.Unknown("crypto", p.Crypto, []Crypto{ModelCrypto, RealCrypto})
	case p.Workload.Keys < 1 || p.Workload.Keys > 1_000_000:
		return fmt.Errorf("keys is %d; it must be from 1 to 1000000", p.Workload.Keys)
	}
	const ms = Duration(time.Millisecond)
	return cmp.Or(
		p.Duration.Check("duration", ms), p.Workload.Timeout.Check("the workload's timeout", ms),
		p.Workload.Retry.Check("the workload's retry", ms), p.Machine.Latency.Check("latency", 1),
		p.Machine.Jitter.Check("jitter", 0), p.Machine.Sync.Check("sync", 0), p.ValidateActors(),
	)
}

// Check returns an error that names the field unless d lies from lowest to MaxDuration.
func (d Duration) Check(field string, lowest Duration) error {
	if d < lowest || d > MaxDuration {
		return fmt.Errorf("%s is %v; it must be from %v to %v", field, d, lowest, MaxDuration)
	}
	return nil
}

// ValidateActors checks the names, peers and quorum sets of the nodes and clients.
func (p *Plan) ValidateActors() error {
	names := make([]string, 0, len(p.Nodes)+len(p.Clients))
	for _, node := range p.Nodes {
		names = append(names, node.Name)
	}
	for _, client := range p.Clients {
		if err := client.Every.Check("every of client "+client.Name, 0); err != nil {
			return err
		}
		names = append(names, client.Name)
	}
	for i, name := range names {
		if !plainName.MatchString(name) {
			return fmt.Errorf("the name %q must be 1 to 64 letters, digits, dots, dashes or underscores", name)
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("the name %q is used twice", name)
		}
	}
	members := names[:p.Members()]
	for i, node := range p.Nodes {
		if err := node.validate(members, i < len(members)); err != nil {
			return fmt.Errorf("node %s: %w", node.Name, err)
		}
	}
	return p.Quorum.Validate(members)
}

func (n *Node) validate(members []string, isMember bool) error {
	named := n.Peers
	switch {
	case isMember && n.TwinOf != "":
		return errors.New("a twin must be listed after all members")
	case !isMember:
		named = append([]string{n.TwinOf}, named...)
	}
	for _, name := range named {
		if !slices.Contains(members, name) {
			return suggest.Unknown("node", name, members)
		}
	}
	if n.Quorum != nil {
		return n.Quorum.Validate(members)
	}
	return nil
}

// Validate checks the thresholds, and that the set names members, each once.
func (q QuorumSet) Validate(members []string) error {
	everyone := q.Everyone()
	for i, name := range everyone {
		if !slices.Contains(members, name) {
			return fmt.Errorf("quorum set: %w", suggest.Unknown("node", name, members))
		}
		if slices.Contains(everyone[:i], name) {
			return fmt.Errorf("quorum set: it names %s twice", name)
		}
	}
	return q.validateThresholds()
}

func (q QuorumSet) validateThresholds() error {
	if entries := len(q.Nodes) + len(q.Inner); q.Threshold < 1 || q.Threshold > entries {
		return fmt.Errorf("quorum set %.80q: the threshold must be from 1 to its %d entries", q, entries)
	}
	for _, inner := range q.Inner {
		if err := inner.validateThresholds(); err != nil {
			return err
		}
	}
	return nil
}
