// Package protocol is where a consensus protocol registers all that the harness
// needs of it. A new protocol fills in one Protocol and changes no other package.
package protocol

import (
	"math/rand/v2"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Protocol describes one protocol. Who may be faulty and who is promised
// progress follows from the plan's quorum sets, and needs no code here.
type Protocol struct {
	Name string
	// Complete writes the default of every setting that the plan leaves open into
	// it, so that a saved plan outlives a change of defaults.
	Complete func(p *plan.Plan) error
	// Prepare checks the plan's settings and topology, naming the cause if it
	// refuses them, and does the work that all honest nodes can share.
	Prepare func(p *plan.Plan) (node.Maker, error)
	// Describe renders a message between nodes in one stable line, whatever its bytes.
	Describe func(p *plan.Plan, message []byte) string
	// Rounds says how the plan's messages are numbered for round partitions.
	Rounds func(p *plan.Plan) node.Rounds
	// Twins stages the scenarios of a Twins enumeration.
	Twins Staging
	// Structure, if not nil, gives reports the members' tree or graph as it was at a place in the trace.
	Structure func(rec *record.Record, place int) *record.Structure
	// Points lists the names that nodes give to Effects.Point. Roles are those
	// among them that a fault may target.
	Points, Roles []string
	// Rare lists the points that a sweep should reach, and reports if it does not.
	Rare []string
	// Vary draws, for a swarm seed, the settings that the plan leaves open. The
	// plan has its nodes, their quorum sets, its duration and its machine.
	Vary func(p *plan.Plan, chance *rand.Rand)
	// ProgressBound derives from the protocol's timers how long a healed cluster
	// may take to commit a new command on every promised node, given a bound on
	// one message's delay and that faults lasted for the plan's duration.
	ProgressBound func(p *plan.Plan, delay time.Duration) time.Duration
	// NeedsSilence says that progress is owed only once Byzantine nodes stop, so
	// the heal kills them.
	NeedsSilence bool
	// Attacks holds the Byzantine behaviours that understand the protocol's messages.
	Attacks map[plan.FaultKind]byzantine.Attack
	// Register, if not nil, lets the plan's attackers register keys of their own choice before the run.
	Register func(p *plan.Plan, keys *sig.Directory)
	// Suspects orders the members by how much harm they could do if Byzantine
	// from the start of the run. Without it the order is random.
	Suspects func(p *plan.Plan, chance *rand.Rand) []plan.ID
	// Tactics are schedules aimed at the protocol's structure, of which a swarm seed may use one.
	Tactics []nemesis.Tactic
	// Federated says that each node has a quorum set of its own, which
	// node.Configure replaces, and that strangers may take part.
	Federated bool
	// Checkers judge the protocol's own rules, beside the general checkers.
	Checkers []checker.Checker
}

// Staging sets a protocol up to run short rounds of one block each.
type Staging struct {
	// Leaders says that a plan can name the leader of each round.
	Leaders bool
	// Stage fills in the settings that the plan leaves open, and returns the time that one round may take.
	Stage func(p *plan.Plan, leaders []string, chance *rand.Rand) time.Duration
}
