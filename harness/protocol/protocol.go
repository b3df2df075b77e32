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
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Protocol describes one system under test. It needs a Name, and one of Node,
// Prepare and Server. All else is optional.
type Protocol struct {
	// Name also names two scenarios: the standard run, and with "-swarm" the one in which the seed picks everything.
	Name string
	// Node builds one node of a step function that has no settings.
	Node node.Maker
	// Prepare stands for Node where there are settings or work that all nodes can
	// share. It names the cause if it refuses the plan's settings or topology.
	Prepare func(p *plan.Plan) (node.Maker, error)
	// Server stands for Node where the system is a program that runs unmodified. It implies CrashOnly.
	Server *server.Server

	// CrashOnly says that the protocol tolerates no liar. Quorums are then
	// majorities, a client believes the first reply, and no seed makes a node
	// Byzantine unasked. Otherwise a quorum is N-f of N nodes, f being (N-1)/3.
	CrashOnly bool
	// Log says what the nodes give to Effects.Decide, and so which checkers judge
	// it. For a Server it follows from whether the adapter reads logs.
	Log record.LogKind
	// Workloads names those that the system can serve; the first is the default.
	// Without any, a step function gets all of them and a Server only "register".
	Workloads []string
	// Scenarios holds more scenarios, as NAME.toml in any folder. They may replace the two that Name gives.
	Scenarios fs.FS
	// Describe renders a message between nodes in one stable line, whatever its bytes. The default quotes them.
	Describe func(p *plan.Plan, message []byte) string
	// ProgressBound derives from the protocol's timers how long a healed cluster
	// may take to commit a new command on every promised node, given a bound on
	// one message's delay and that faults lasted for the plan's duration. The default is 30 s.
	ProgressBound func(p *plan.Plan, delay time.Duration) time.Duration

	// Complete writes the default of every setting that the plan leaves open into
	// it, so that a saved plan outlives a change of defaults.
	Complete func(p *plan.Plan) error
	// Vary draws, for a swarm seed, the settings that the plan leaves open. The
	// plan has its nodes, their quorum sets, its duration and its machine.
	Vary func(p *plan.Plan, chance *rand.Rand)

	// Points lists the names that nodes give to Effects.Point. Faults can wait for them, and crashes strike at them.
	Points []string
	// Roles lists the points that a fault may target, such as "leader".
	Roles []string
	// Rare lists the points that a sweep should reach, and reports if it does not.
	Rare []string
	// Rounds says how the plan's messages are numbered. Round partitions need it,
	// and without it the rounds of a Twins scenario go by the clock.
	Rounds func(p *plan.Plan) node.Rounds
	// Twins stages the scenarios of a Twins enumeration.
	Twins Staging
	// Structure gives reports the members' tree or graph as it was at a place in the trace.
	Structure func(rec *record.Record, place int) *record.Structure

	// Checkers judge the protocol's own rules, beside the general checkers.
	Checkers []checker.Checker
	// Attacks holds the Byzantine behaviours that understand the protocol's messages.
	Attacks map[plan.FaultKind]byzantine.Attack
	// Register lets the plan's attackers register keys of their own choice before the run.
	Register func(p *plan.Plan, keys *sig.Directory)
	// Suspects orders the members by how much harm they could do if Byzantine
	// from the start of the run. Without it the order is random.
	Suspects func(p *plan.Plan, chance *rand.Rand) []plan.ID
	// Tactics are schedules aimed at the protocol's structure, of which a swarm seed may use one.
	Tactics []nemesis.Tactic
	// Federated says that each node has a quorum set of its own, which
	// node.Configure replaces, and that strangers may take part.
	Federated bool
	// NeedsSilence says that progress is owed only once Byzantine nodes stop, so
	// the heal kills them.
	NeedsSilence bool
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
