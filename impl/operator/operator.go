// Package operator defines what an operator may ask of a running cluster. Each
// request is a fault. A system lists those that it understands in protocol.Protocol.Operator.
//
// The harness is the operator. A node gets a request as a node.Action event, reads
// it with Parse, and passes it to its library once; if it cannot, it does nothing.
// The harness finds the leader, asks again, and asks for nothing that the last committed
// configuration rules out. It learns what happened from the node's effects:
//
//   - Effects.Point(Leader, term) when it becomes the leader;
//   - Effects.Configuration for each configuration that it knows to be committed;
//   - Effects.Evidence when it has taken a snapshot or compacted its log as asked.
package operator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Verb is a kind of request, and the name of the fault that makes it.
type Verb string

// The requests. Snapshot and Compact go to the member itself, and the others to the leader.
const (
	// Add makes a node that is outside the configuration a voter.
	Add Verb = "add-member"
	// AddLearner makes a node that is outside the configuration a learner.
	AddLearner Verb = "add-learner"
	// Remove takes a voter or a learner out of the configuration. Its process goes on running.
	Remove Verb = "remove-member"
	// Promote makes a learner a voter.
	Promote Verb = "promote"
	// Demote makes a voter a learner, which follows the log and has no vote.
	Demote Verb = "demote"
	// Transfer hands leadership to the member.
	Transfer Verb = "transfer-leadership"
	// Snapshot makes the member save its state.
	Snapshot Verb = "snapshot"
	// Compact makes the member drop as much of its log as it may.
	Compact Verb = "compact"
)

// Verbs returns all requests.
func Verbs() []Verb {
	return []Verb{Add, AddLearner, Remove, Promote, Demote, Transfer, Snapshot, Compact}
}

// Request is one thing to do. It may come again, and to a node that cannot carry it out.
type Request struct {
	// Verb says what to do, and Member to whom.
	Verb   Verb
	Member plan.ID
}

// Command returns the request as the Data of a node.Action event, such as "demote n3".
func (r Request) Command(p *plan.Plan) string { return fmt.Sprint(r.Verb, " ", p.Name(r.Member)) }

// Parse reads what Command wrote. It returns false for any other command.
func Parse(p *plan.Plan, command string) (Request, bool) {
	verb, name, _ := strings.Cut(command, " ")
	member, found := p.Find(name)
	if !found || !slices.Contains(Verbs(), Verb(verb)) {
		return Request{}, false
	}
	return Request{Verb: Verb(verb), Member: member}, true
}

// Configuration is a cluster's membership, as one node knows it to be committed.
type Configuration = record.Configuration

// Initial returns the configuration with which a cluster must start. A node outside it is a spare,
// which runs from the start with an empty log and waits to be added.
func Initial(p *plan.Plan) Configuration { return record.InitialConfiguration(p) }

// Leader is the point that a node reports, with its term, when it becomes the leader.
const Leader = "leader"

// The commands of the faults nemesis.StallStorage and nemesis.FailWrites, which a node gets as a node.Action.
const (
	StallCommand  = "stall storage"
	ResumeCommand = "resume storage"

	FailWritesCommand  = "fail writes"
	AllowWritesCommand = "allow writes"
)
