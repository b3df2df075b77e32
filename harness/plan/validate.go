package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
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
	case p.Workload.SnapshotEvery < 0:
		return fmt.Errorf("snapshot_every is %d; it must not be negative", p.Workload.SnapshotEvery)
	}
	const ms = Duration(time.Millisecond)
	return cmp.Or(
		p.Duration.Check("duration", ms), p.Workload.Timeout.Check("the workload's timeout", ms),
		p.Workload.Retry.Check("the workload's retry", ms), p.Machine.validate(), p.validateRepeats(), p.ValidateActors(),
	)
}

func (m *Machine) validate() error {
	// Timers and bounds are multiples of these times, and must not overflow.
	const slowest, slowestCPU = Duration(time.Hour), Duration(time.Second)
	return cmp.Or(
		m.Latency.within("latency", 1, slowest), m.Jitter.within("jitter", 0, slowest), m.Sync.within("sync", 0, slowest),
		m.Unexpected.within("unexpected", 0, m.Latency-1),
		m.CPU.Sign.within("sign", 0, slowestCPU), m.CPU.Verify.within("verify", 0, slowestCPU),
		m.CPU.Share.within("share", 0, slowestCPU), m.CPU.Add.within("add", 0, slowestCPU),
		m.CPU.VerifyAggregate.within("verify_aggregate", 0, slowestCPU), m.CPU.PerSigner.within("per_signer", 0, slowestCPU),
	)
}

// validateRepeats bounds the repeating faults, since the record keeps every repeat.
func (p *Plan) validateRepeats() error {
	const maxRepeats = 1_000_000
	for i := range p.Faults {
		f := &p.Faults[i]
		if f.Every >= Duration(time.Millisecond) && min(cmp.Or(f.For, p.Duration), p.Duration)/f.Every > maxRepeats {
			return fmt.Errorf("step %d repeats more than %d times; raise its every, or shorten it with for", i+1, maxRepeats)
		}
	}
	return nil
}

// Check returns an error that names the field unless d lies from lowest to MaxDuration.
func (d Duration) Check(field string, lowest Duration) error {
	return d.within(field, lowest, MaxDuration)
}

func (d Duration) within(field string, lowest, highest Duration) error {
	if d < lowest || d > highest {
		return fmt.Errorf("%s is %v; it must be from %v to %v", field, d, lowest, highest)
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
	taken := make(map[string]bool, len(names))
	for _, name := range names {
		if !plainName.MatchString(name) {
			return fmt.Errorf("the name %.80q must be 1 to 64 letters, digits, dots, dashes or underscores", name)
		}
		if taken[name] {
			return fmt.Errorf("the name %q is used twice", name)
		}
		taken[name] = true
	}
	members := newMemberIndex(names[:p.Members()])
	for i := range p.Nodes {
		if err := p.Nodes[i].validate(members, i < len(members.names)); err != nil {
			return fmt.Errorf("node %s: %w", p.Nodes[i].Name, err)
		}
	}
	for _, client := range p.Clients {
		if client.Node == "" {
			continue
		}
		if _, err := members.find(client.Node); err != nil {
			return fmt.Errorf("client %s: %w", client.Name, err)
		}
	}
	return p.Quorum.validate(members)
}

// memberIndex finds members by name. Searching the list would be cubic where each node has its own quorum set.
type memberIndex struct {
	names []string
	ids   map[string]ID
}

func newMemberIndex(names []string) memberIndex {
	r := memberIndex{names, make(map[string]ID, len(names))}
	for id, name := range names {
		r.ids[name] = ID(id)
	}
	return r
}

func (r memberIndex) find(name string) (ID, error) {
	id, found := r.ids[name]
	if !found {
		return 0, suggest.Unknown("node", name, r.names)
	}
	return id, nil
}

func (n *Node) validate(members memberIndex, isMember bool) error {
	named := n.Peers
	switch {
	case isMember && n.TwinOf != "":
		return errors.New("a twin must be listed after all members")
	case !isMember:
		named = append([]string{n.TwinOf}, named...)
	}
	for _, name := range named {
		if _, err := members.find(name); err != nil {
			return err
		}
	}
	if n.Quorum != nil {
		return n.Quorum.validate(members)
	}
	return nil
}

// Validate checks the thresholds, and that the set names members, each once.
func (q QuorumSet) Validate(members []string) error { return q.validate(newMemberIndex(members)) }

func (q QuorumSet) validate(members memberIndex) error {
	var named Set
	for _, name := range q.Everyone() {
		id, err := members.find(name)
		if err != nil {
			return fmt.Errorf("quorum set: %w", err)
		}
		if named.Has(id) {
			return fmt.Errorf("quorum set: it names %s twice", name)
		}
		named.Add(id)
	}
	return q.validateThresholds()
}

func (q QuorumSet) validateThresholds() error {
	entries := len(q.Nodes) + len(q.Inner)
	if q.Threshold < 1 || q.Threshold > entries {
		return fmt.Errorf("quorum set %.80q: the threshold must be from 1 to its %d entries", q, entries)
	}
	for _, inner := range q.Inner {
		if err := inner.validateThresholds(); err != nil {
			return err
		}
	}
	return nil
}
