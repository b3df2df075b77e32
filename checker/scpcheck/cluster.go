package scpcheck

import (
	"cmp"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// cluster is what the followers of one record share.
type cluster struct {
	*search
	*statementIndex
	// followers has nil for each member that is not judged.
	followers  []*follower
	honest     plan.Set
	neighbours []plan.Set
	// steady holds the honest members that never claim another.
	steady plan.Set
	// reached and reachedInPlan remember whom each set leads to, by way of the steady members and of all.
	reached, reachedInPlan map[*quorumSet]plan.Set
	fullMesh               bool
	// floodVotes is how many votes make a nomination a flooded one.
	floodVotes int
}

func newCluster(index *statementIndex, s *search) *cluster {
	rec := index.rec
	c := &cluster{
		search: s, statementIndex: index, followers: make([]*follower, index.members),
		honest: honestMembers(rec), neighbours: rec.Plan.Neighbours(), fullMesh: true,
		reached: map[*quorumSet]plan.Set{}, reachedInPlan: map[*quorumSet]plan.Set{},
	}
	c.floodVotes = max(16, 2*c.members)
	for id := range plan.ID(c.members) {
		c.floodVotes = min(c.floodVotes, settingsOf(rec.Plan, id).votes)
		c.fullMesh = c.fullMesh && c.neighbours[id].Len() == c.members-1
	}
	c.steady = c.honest.Clone()
	for _, e := range rec.Each(record.Configure) {
		c.steady.Remove(e.Actor)
	}
	for id := range c.honest.All() {
		c.followers[id] = newFollower(c, id)
	}
	return c
}

// followedSlot is what the followers know of a slot. They lag behind the index, and
// a statement that none of them has come to yet must excuse nothing.
type followedSlot struct {
	// contested says that its ballot statements name more than one value, of which firstValue is the first.
	contested  bool
	firstValue value
	// large says that its statements together may be more than an answer holds.
	large bool
	draws *draws
	// signedBatches says of each value that was judged whether its commands are in order, and lastSigned is the last that was.
	signedBatches map[value]bool
	lastSigned    value
}

// follow notes that a follower has come to the statements.
func (c *cluster) follow(statements ...*signed) {
	for _, s := range statements {
		if !s.followed {
			s.followed = true
			s.slot.large = s.slot.large || len(s.raw) > largestStatement/(2*c.members)
			s.slot.noteBallots(s.B, s.P, s.PPrime)
		}
	}
}

func (s *followedSlot) noteBallots(named ...ballot) {
	for _, a := range named {
		if a.N != 0 {
			s.firstValue = cmp.Or(s.firstValue, a.Value)
			s.contested = s.contested || a.Value != s.firstValue
		}
	}
}

// surelyTrusted returns the members that a node with that set listens to, whatever the others claim.
func (c *cluster) surelyTrusted(q *quorumSet) plan.Set { return c.reach(q, c.steady, c.reached) }

// listenersOf returns the neighbours whose quorum sets in the plan lead to the node.
func (c *cluster) listenersOf(id plan.ID) (listeners plan.Set) {
	all := plan.FirstN(c.members)
	for peer := range c.neighbours[id].All() {
		if c.reach(c.planned[peer], all, c.reachedInPlan).Has(id) {
			listeners.Add(peer)
		}
	}
	return listeners
}

func (c *cluster) reach(q *quorumSet, through plan.Set, known map[*quorumSet]plan.Set) plan.Set {
	if known[q] == nil {
		var reached plan.Set
		for wider := q.named; !wider.Within(reached); {
			fresh := wider.Without(reached)
			reached = wider
			for id := range fresh.Intersect(through).All() {
				wider = wider.Union(c.planned[id].named)
			}
		}
		known[q] = reached
	}
	return known[q]
}
