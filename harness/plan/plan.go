// Package plan describes one run with every choice made. A plan is plain data:
// both runtimes take the same one, and a person can read and edit its file.
package plan

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// Format is the version of the plan file that this build writes.
const Format = 1

// Limits on a plan, well above real use.
const (
	MaxNodes   = 2000
	MaxClients = 1000
	MaxFaults  = 10000
)

// Plan is a scenario with every choice made. It does not change during a run.
type Plan struct {
	// Format is the version of the file.
	Format int `toml:"format"`
	// Scenario names what the plan was made from.
	Scenario string `toml:"scenario"`
	// Protocol names the system under test.
	Protocol string `toml:"protocol"`
	// Seed gives every random stream of the run.
	Seed uint64 `toml:"seed"`
	// Timing varies latencies and the nodes' own random choices, and nothing else.
	Timing uint64 `toml:"timing,omitempty"`
	// Duration ends the faults and the workload. The heal follows it.
	Duration Duration `toml:"duration"`
	// Crypto is the simulator's choice; containers always use real signatures.
	Crypto Crypto `toml:"crypto"`
	// Note tells the reader of a report what was assumed in making the plan.
	Note string `toml:"note,omitempty"`
	// MayStall says that the faults may keep the cluster from all work until the
	// heal. Such a run still tests the nodes' rules and the recovery.
	MayStall bool `toml:"may_stall,omitempty"`
	// WidenIdleFaults makes a fault with Insist that has still hit nothing in the last quarter of the run cover all
	// traffic of its kind. The heal waits for a fault that is idle even so, at most for half of Duration.
	WidenIdleFaults bool `toml:"widen_idle_faults,omitempty"`
	// Expect names the checker that a control must fail.
	Expect string `toml:"expect,omitempty"`
	// Quorum is the quorum set of every client, and of each node without its own.
	Quorum QuorumSet `toml:"quorum"`
	// Settings are the protocol's own options.
	Settings Settings `toml:"settings,omitempty"`
	// Machine is what the simulator models.
	Machine Machine `toml:"machine"`
	// Workload says what the clients do.
	Workload Workload `toml:"workload"`
	// Nodes lists the members first and their twins last.
	Nodes []Node `toml:"node"`
	// Clients have the IDs from FirstClient on.
	Clients []Client `toml:"client,omitempty"`
	// Faults have the IDs from 1 on.
	Faults []Fault `toml:"step,omitempty"`
}

// Crypto chooses the signatures of a run.
type Crypto string

// The choices of signatures.
const (
	ModelCrypto Crypto = "model"
	RealCrypto  Crypto = "real"
)

// Node is one running instance of the protocol.
type Node struct {
	// Name is unique among nodes and clients.
	Name string `toml:"name"`
	// Org names the organisation that runs the node.
	Org string `toml:"org,omitempty"`
	// Quorum is nil for a node that uses the plan's.
	Quorum *QuorumSet `toml:"quorum,omitempty"`
	// Peers are the node's neighbours in the gossip graph; an edge listed at
	// either end counts for both. If no node lists any, all are neighbours.
	Peers []string `toml:"peers,omitempty"`
	// TwinOf names the member whose identity and keys this instance shares.
	TwinOf string `toml:"twin_of,omitempty"`
	// Settings override the plan's for this node.
	Settings Settings `toml:"settings,omitempty"`
}

// Machine is the hardware that the simulator models. Containers use the real thing.
type Machine struct {
	// Latency is one way; up to Jitter is added to each message.
	Latency Duration `toml:"latency"`
	Jitter  Duration `toml:"jitter"`
	// Unexpected is the part of Latency that Plan.Hop leaves out, so that the nodes' timers are too short for the network.
	Unexpected Duration `toml:"unexpected,omitempty"`
	// Uplink is shared fairly among a node's concurrent transfers; zero is unlimited.
	Uplink Bandwidth `toml:"uplink,omitempty"`
	// Sync is the time that a disk takes to make writes durable.
	Sync Duration `toml:"sync"`
	// CPU is zero for signatures that take no time.
	CPU CPUCosts `toml:"cpu,omitempty"`
}

// Hop is the time that one message and the sync before it may take.
func (m Machine) Hop() time.Duration { return (m.Latency + m.Jitter + m.Sync).Std() }

// CPUCosts is the time that each signature operation keeps a simulated node busy.
type CPUCosts struct {
	// Sign and Verify are for a plain signature.
	Sign   Duration `toml:"sign,omitempty"`
	Verify Duration `toml:"verify,omitempty"`
	// Share is for making a signature that aggregates, Add for summing two, and VerifyAggregate for checking a sum.
	Share           Duration `toml:"share,omitempty"`
	Add             Duration `toml:"add,omitempty"`
	VerifyAggregate Duration `toml:"verify_aggregate,omitempty"`
	// PerSigner is added to VerifyAggregate for each signer.
	PerSigner Duration `toml:"per_signer,omitempty"`
}

// Aggregate returns the time to verify the joint signature of so many signers.
func (c CPUCosts) Aggregate(signers int) Duration {
	return c.VerifyAggregate + Duration(signers)*c.PerSigner
}

// Stream returns the random stream of the seed that the labels name. Streams
// are independent, so removing one choice from a plan leaves the others alone.
func Stream(seed uint64, labels ...string) *rand.Rand {
	h := xxh3.HashString128Seed(strings.Join(labels, "\x00"), seed)
	return rand.New(rand.NewPCG(h.Hi, h.Lo))
}

// TimingStream is Stream for the choices that Timing varies.
func (p *Plan) TimingStream(labels ...string) *rand.Rand {
	const goldenRatio = 0x9e3779b97f4a7c15
	return Stream(p.Seed+p.Timing*goldenRatio, labels...)
}
