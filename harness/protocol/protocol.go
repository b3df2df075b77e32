// Package protocol is where a system registers all that the harness needs of it.
// It fills in one Protocol, hands that to cli.Main or faulttest.Main, and changes
// no other package.
package protocol

import (
	"io/fs"
	"math/rand/v2"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/library"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/nemesis/messages"
	"github.com/faultline/faultline/workloads"
)

// Protocol describes one system under test. It needs a Name, and one of Node,
// Prepare, Library and Server. Most systems need only the first two sections.
type Protocol struct {
	// # The system

	// Name also names two scenarios: the standard run, and with "-swarm" the one in which the seed picks everything.
	Name string
	// Node builds one node of a step function.
	Node node.Maker
	// Prepare replaces Node where there is work that all nodes can share, such
	// as reading settings. It names the cause if it refuses the plan's settings or topology.
	Prepare func(p *plan.Plan) (node.Maker, error)
	// Library replaces Node where the system is Go code with goroutines and timers of its own. It runs only in the simulator.
	Library library.Start
	// NeedsOverlay says that a step function depends on map order, math/rand or crypto/rand, as every Library may.
	// Its runs then repeat only in a program built with "faultline overlay", and elsewhere are not judged for that.
	NeedsOverlay bool
	// Server replaces Node where the system is a program that runs unmodified.
	Server *server.Server

	// # What it guarantees

	// Tolerates is the fault model. The default is ByzantineFaults, and for a Server CrashFaults.
	Tolerates Tolerance
	// CrashOnly is short for "Tolerates: CrashFaults".
	CrashOnly bool
	// Log says what the nodes give to Effects.Decide, and so which checkers judge
	// it. For a Server it follows from whether the adapter reads logs.
	Log record.LogKind
	// Workloads names those that the system can serve; the first is the default.
	// Without any, a step function gets all of them and a Server only "register".
	Workloads []string
	// CustomWorkloads holds workloads of your own. The system serves them whether Workloads names them or not.
	CustomWorkloads []*workloads.Workload
	// ProgressBound derives from the protocol's timers how long a healed cluster
	// may take to commit a new command on every node that owes progress, given a bound on
	// one message's delay and that faults lasted for the plan's duration. The default is 30 s.
	ProgressBound func(p *plan.Plan, delay time.Duration) time.Duration
	// SlowestHop is for a protocol whose timeouts back off. It returns the longest that one message and a sync may take
	// if ProgressBound is still to hold. Some swarm seeds then run on a network slower than plan.Plan.Hop, also after the heal.
	SlowestHop func(p *plan.Plan) time.Duration

	// Operator lists the operator's requests that the system understands. Each becomes a fault of
	// that name. Package operator says how a node gets one, and what it reports.
	Operator []operator.Verb

	// # Settings, scenarios and flags

	// Settings lists for each setting its default, and then other values that a swarm may draw.
	// Where those are all numbers, durations or booleans, a scenario must give the same
	// kind, and no less than the least. Nodes read them with plan.Plan.Setting.
	Settings map[string][]string
	// Complete writes the default of every setting that the plan leaves open into
	// it, so that a saved plan outlives a change of defaults. It names the cause if
	// it refuses one. A system without Settings, Complete or Prepare takes no settings.
	Complete func(p *plan.Plan) error
	// Vary draws, for a swarm seed, the settings that the plan leaves open. The
	// plan has its nodes, their quorum sets, its duration and its machine.
	Vary func(p *plan.Plan, chance *rand.Rand)
	// Scenarios holds more scenarios, as NAME.toml in any folder. They may replace the two that Name gives.
	Scenarios fs.FS
	// Regressions holds saved plans, as NAME.toml in any folder, which campaigns replay.
	Regressions fs.FS
	// Flags are the protocol's own command-line flags.
	Flags []Flag
	// Commands are the protocol's own subcommands.
	Commands []Command

	// # Messages

	// Messages is a messages.Format, which says how to decode a message and how to sign one. It gives the faults that
	// pick messages by type and round, the attacks that lie in signed messages, and defaults for Describe and Rounds.
	Messages messages.Description

	// # Reports

	// Describe renders a message between nodes in one stable line, whatever its bytes. The default quotes them.
	Describe func(p *plan.Plan, message []byte) string
	// Structure gives reports the members' tree or graph as it was at a place in the trace.
	Structure func(rec *record.Record, place int) *record.Structure

	// # Aiming faults

	// Points lists the names that nodes give to Effects.Point. Faults can wait for them, and crashes strike at them.
	Points []string
	// Roles lists the points that a fault may target, such as "leader".
	Roles []string
	// Rare lists the points that a sweep should reach, and reports if it does not.
	Rare []string
	// Rounds says how the plan's messages are numbered. Round partitions need it,
	// and without it the rounds of a Twins scenario go by the clock.
	Rounds func(p *plan.Plan) node.Rounds
	// Twins sets up the scenarios of a Twins enumeration.
	Twins Staging
	// Federated says that each node has a quorum set of its own, which
	// node.Configure replaces, and that nodes outside every quorum set may take part.
	Federated bool

	// # Checkers, faults and attacks of your own

	// Checkers judge the protocol's own rules, beside the general checkers.
	Checkers []checker.Checker
	// Faults are kinds of fault of its own, which scenarios and swarms use like the built-in ones.
	Faults []nemesis.Kind
	// Attacks holds the Byzantine behaviours that understand the protocol's messages.
	Attacks map[plan.FaultKind]byzantine.Attack
	// Tactics are schedules aimed at the protocol's structure, of which a swarm seed may use one.
	Tactics []nemesis.Tactic
	// Byzantine tunes how nodes are made Byzantine.
	Byzantine Byzantine
}

// Tolerance is the worst kind of fault that a system claims to survive.
type Tolerance string

// The fault models.
const (
	// CrashFaults makes a quorum a majority. A client believes the first reply, and no seed makes a node Byzantine unasked.
	CrashFaults Tolerance = "crash"
	// ByzantineFaults makes a quorum N-f of N nodes, f being (N-1)/3.
	ByzantineFaults Tolerance = "byzantine"
)

// Flag is a command-line flag that is short for "--set Key=VALUE".
type Flag struct {
	// Name is the flag without its dashes, such as "fanout".
	Name string
	// Key is the setting or scenario key that it sets. The default is Name.
	Key string
	// Usage is its line of help. A word in back quotes names the value.
	Usage string
	// Completions are the values that a shell offers.
	Completions []string
}

// Byzantine tunes how nodes are made Byzantine. Its zero value suits most protocols.
type Byzantine struct {
	// Rank orders the members by how much harm they could do if Byzantine
	// from the start of the run. Without it the order is random.
	Rank func(p *plan.Plan, chance *rand.Rand) []plan.ID
	// RegisterKeys lets the plan's attackers register keys of their own choice before the run.
	RegisterKeys func(p *plan.Plan, keys *sig.Directory)
	// KillAtHeal says that progress is owed only once Byzantine nodes stop, so the heal kills them.
	KillAtHeal bool
}

// Staging sets a protocol up to run short rounds of one block each.
type Staging struct {
	// Leaders says that a plan can name the leader of each round.
	Leaders bool
	// Slowdown, if above 1, multiplies the default times of links, disks and clients.
	// The harness waits 50 ms after a heal, and slower nodes fill that with less work.
	Slowdown int
	// Stage fills in the settings that the plan leaves open, and returns the time
	// that one round may take. The default changes nothing, and allows 250 ms.
	Stage func(p *plan.Plan, leaders []string, chance *rand.Rand) time.Duration
}
