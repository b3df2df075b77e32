// Package membership says what an operator's requests do to a cluster's configuration,
// and which configurations lie inside the fault model.
package membership

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
)

// Status is a node's place in a configuration.
type Status uint8

// The statuses.
const (
	Outside Status = iota
	Learner
	Voter
)

func (s Status) String() string {
	return [...]string{"no member", "a learner", "a voter"}[s]
}

// StatusOf counts the outgoing voters of a joint configuration as voters.
func StatusOf(c record.Configuration, id plan.ID) Status {
	switch {
	case c.Voters.Has(id) || c.Outgoing.Has(id):
		return Voter
	case c.Learners.Has(id):
		return Learner
	}
	return Outside
}

// Goal returns the status that a verb gives its member, or false if the verb changes no membership.
func Goal(verb operator.Verb) (Status, bool) {
	switch verb {
	case operator.Add, operator.Promote:
		return Voter, true
	case operator.AddLearner, operator.Demote:
		return Learner, true
	}
	return Outside, verb == operator.Remove
}

// Changes reports whether the verb changes the membership.
func Changes(verb operator.Verb) bool {
	_, changes := Goal(verb)
	return changes
}

// Applies reports whether the request makes sense in the configuration.
func Applies(c record.Configuration, r operator.Request) bool {
	status := StatusOf(c, r.Member)
	switch r.Verb {
	case operator.Add, operator.AddLearner:
		return status == Outside
	case operator.Promote:
		return status == Learner
	case operator.Demote, operator.Transfer:
		return status == Voter
	}
	return status != Outside
}

// Shows reports whether a change of membership is complete in the configuration.
func Shows(c record.Configuration, r operator.Request) bool {
	goal, changes := Goal(r.Verb)
	return changes && !c.Joint() && StatusOf(c, r.Member) == goal
}

// Apply returns the configuration that follows from a change of membership.
func Apply(c record.Configuration, r operator.Request) record.Configuration {
	member := plan.SetOf(r.Member)
	next := record.Configuration{Voters: c.Voters.Without(member), Learners: c.Learners.Without(member)}
	goal, _ := Goal(r.Verb)
	switch goal {
	case Voter:
		next.Voters.Add(r.Member)
	case Learner:
		next.Learners.Add(r.Member)
	}
	return next
}

// Voters bounds the sets of voters that a cluster may have, while it is unknown which of some requests took effect.
type Voters struct {
	// Certain nodes vote in all of them, and Possible ones in some.
	Certain, Possible plan.Set
}

// Exactly returns the bounds of one known set.
func Exactly(voters plan.Set) Voters { return Voters{Certain: voters, Possible: voters} }

// After widens the bounds by a request that may take effect at any time, or never.
func (v Voters) After(r operator.Request) Voters {
	goal, changes := Goal(r.Verb)
	switch {
	case !changes:
	case goal == Voter:
		v.Possible = v.Possible.Union(plan.SetOf(r.Member))
	default:
		v.Certain = v.Certain.Without(plan.SetOf(r.Member))
	}
	return v
}

// Model is a run's faulty nodes, and how many of them a configuration outlives.
type Model struct {
	// Byzantine nodes may lie. Lost ones are honest, but out of reach for good.
	Byzantine, Lost plan.Set
	// CrashOnly makes a quorum a majority. Otherwise it is N-f of N, f being (N-1)/3.
	CrashOnly bool
}

// Faulty returns the nodes from which nothing can be expected.
func (m Model) Faulty() plan.Set { return m.Byzantine.Union(m.Lost) }

// ToleratedLiars is the most Byzantine nodes that so many voters are safe with.
func (m Model) ToleratedLiars(voters int) int {
	if m.CrashOnly {
		return 0
	}
	return (voters - 1) / 3
}

// HasQuorum reports whether every set within the bounds is safe, and has a quorum of correct nodes.
func (m Model) HasQuorum(v Voters) bool {
	// The worst set has all the faulty nodes that it can, and no more correct ones than it must.
	faulty := v.Possible.Intersect(m.Faulty())
	size := v.Certain.Union(faulty).Len()
	liars := faulty.Shared(m.Byzantine)
	if m.CrashOnly {
		return liars == 0 && 2*faulty.Len() < size
	}
	return 3*faulty.Len() < size
}

// Allows reports whether a generated plan may make one more request, given the bounds
// of all that were made before. A request that was asked again, forwarded or held up
// may take effect after later ones, so none is ever counted as over.
func (m Model) Allows(p *plan.Plan, asked Voters, r operator.Request) bool {
	after := asked.After(r)
	correct := after.Certain.Without(m.Faulty()).Len()
	// Raft libraries warn against going below two voters. Clients go on counting replies by the first configuration.
	fewest := max(2, m.ToleratedLiars(len(p.Quorum.Everyone()))+1)
	losesVoter := correct < asked.Certain.Without(m.Faulty()).Len()
	return m.HasQuorum(after) && (correct >= fewest || !losesVoter)
}
