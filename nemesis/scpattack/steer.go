package scpattack

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// steer tells each victim whatever completes a quorum or a blocking set for it: its own claims, or
// those of other victims. For each slot it draws which way each victim is to go, and how far.
// Some of its statements have one flaw, so that a victim which overlooks it takes a step that it should not.
func steer(s byzantine.Setup) byzantine.Step {
	l := newListener(s)
	l.trusting = func(slot *heardSlot, to plan.ID) statement.QuorumSet {
		return slot.steering.courses[to].flaw.quorumSet(s)
	}
	l.respond = func(slot *heardSlot, out *node.Effects) {
		if slot.steering == nil {
			slot.steering = drawSteering(s.Plan, slot)
		}
		slot.steering.noteValues(slot)
		for to := range l.victims.All() {
			if slot.heard[to].ballot.Kind == statement.Externalize {
				continue
			}
			body, changed := slot.steering.nominationFor(slot, to)
			if changed {
				l.tell(slot, to, body, out)
			}
			body, changed = slot.steering.ballotFor(slot, to)
			if changed {
				l.tell(slot, to, body, out)
			}
		}
	}
	return l.step
}

// stage is how far a ballot statement has got with a ballot.
type stage uint8

const (
	unspoken stage = iota
	votesPrepare
	acceptsPrepare
	votesCommit
	acceptsCommit
	externalizes
)

// claim is a ballot at a stage.
type claim struct {
	statement.Ballot
	stage stage
}

// furthestClaim returns the most that a ballot statement claims.
func furthestClaim(s *statement.Body) claim {
	h := statement.Ballot{N: s.NH, Value: s.B.Value}
	switch {
	case s.Kind == statement.Nominate:
		return claim{}
	case s.Kind != statement.Prepare:
		return claim{h, acceptsCommit}
	case s.NC != 0:
		return claim{h, votesCommit}
	case s.P.N >= s.B.N:
		return claim{s.P, acceptsPrepare}
	}
	return claim{s.B, votesPrepare}
}

// approach is where the ballot that a victim is told comes from.
type approach uint8

const (
	agree      approach = iota // it is the victim's own
	amplify                    // it is the furthest that another victim claims
	oppose                     // the same, among values other than the victim's
	contradict                 // it has a value other than the victim's, whether or not anybody backs that
	approaches
)

// course is how one victim is steered on one slot.
type course struct {
	approach approach
	// reach is the stage that is claimed, or that another victim's claim must have reached to be repeated.
	// Until one has, the attacker agrees with the victim as far as meanwhile.
	reach, meanwhile stage
	// side picks the nominees that the victim is helped to confirm first.
	side int
	// ahead is added to the victim's counter.
	ahead statement.Counter
	// wide claims a commit from counter 1 on, and eager accepts a nominee as soon as the victim votes for it.
	wide, eager bool
	// early contradicts a victim that has no ballot yet, and accepts its side's nominee at once.
	early bool
	// depth puts a ballot that is accepted as prepared below others: at 1 in p beside another b, and at 2 in p'.
	depth int
	flaw  flaw

	last  claim
	turns int
}

// steering is what all attackers draw alike for one slot, and the values heard on it.
type steering struct {
	courses []course
	// values begins with two of the attackers' own, one for each side.
	values []statement.Value
	// invalid is "" on most slots. On the others it is the attackers' value for one side, and the rival of any other.
	invalid statement.Value
}

const (
	// mostTurns ends an exchange with a victim that answers every lie.
	mostTurns = 16
	// mostValues keeps the statements short when another attack makes up values.
	mostValues = 8
)

func drawSteering(p *plan.Plan, slot *heardSlot) *steering {
	chance := plan.Stream(p.Seed, "scp steering", strconv.FormatUint(slot.index, 10))
	// The later of two values wins a tie of ballots, so the attackers' are in turn earlier and later than an honest one.
	millis := slot.millis + oneOf[uint64](chance, 0, 2000)
	s := &steering{values: []statement.Value{statement.NewValue(millis, nil), statement.NewValue(millis+1, nil)}}
	if chance.IntN(5) == 0 {
		s.invalid = invalidValue(slot, chance)
		s.values[chance.IntN(2)] = s.invalid
	}
	for range p.Members() {
		reach := oneOf(chance, votesPrepare, acceptsPrepare, votesCommit, votesCommit, acceptsCommit, acceptsCommit, acceptsCommit, externalizes)
		s.courses = append(s.courses, course{
			approach: approach(chance.IntN(int(approaches))), reach: reach, meanwhile: stage(chance.IntN(int(min(reach, votesCommit)) + 1)),
			side: chance.IntN(2), ahead: oneOf[statement.Counter](chance, 0, 0, 1), wide: chance.IntN(2) == 0, eager: chance.IntN(2) == 0,
			early: chance.IntN(3) == 0, depth: oneOf(chance, 0, 0, 1, 2), flaw: drawFlaw(chance),
		})
	}
	return s
}

func (s *steering) noteValues(slot *heardSlot) {
	for i := range slot.heard {
		for _, x := range slot.heard[i].nomination.Votes {
			if len(s.values) < mostValues && !slices.Contains(s.values, x) {
				s.values = append(s.values, x)
			}
		}
	}
}

// nominationFor votes for every value, so that a victim accepts many. It accepts only those of the
// victim's side until that has a ballot, so that the sides begin their ballots with different values.
func (s *steering) nominationFor(slot *heardSlot, to plan.ID) (body statement.Body, changed bool) {
	c := &s.courses[to]
	heard := &slot.heard[to]
	told := &slot.told[to].nomination
	backed := heard.nomination.Accepted
	if c.eager {
		backed = heard.nomination.Votes
	}
	for i, x := range s.values {
		if i == c.side || len(heard.nomination.Votes) > 0 {
			body.Votes = append(body.Votes, x)
		}
		if i == c.side && c.approach == contradict && c.early || slices.Contains(backed, x) && (i%2 == c.side || !heard.ballot.B.IsNull()) {
			body.Accepted = append(body.Accepted, x)
		}
	}
	slices.Sort(body.Votes)
	slices.Sort(body.Accepted)
	return body, len(body.Votes)+len(body.Accepted) > len(told.Votes)+len(told.Accepted)
}

func (s *steering) ballotFor(slot *heardSlot, to plan.ID) (body statement.Body, changed bool) {
	c := &s.courses[to]
	next := s.claimFor(slot, to)
	if next.IsNull() || next.stage == unspoken || next == c.last || c.turns == mostTurns {
		return body, false
	}
	c.last = next
	c.turns++
	body = c.statementFor(next, &slot.told[to].ballot, statement.NewValue(slot.millis, nil))
	c.flaw.spoil(&body)
	return body, true
}

func (s *steering) claimFor(slot *heardSlot, to plan.ID) claim {
	c := &s.courses[to]
	own := slot.heard[to].ballot.B
	var other claim
	for id := range slot.heard {
		theirs := furthestClaim(&slot.heard[id].ballot)
		eligible := plan.ID(id) != to && (c.approach == amplify || theirs.Value != own.Value)
		if eligible && cmp.Or(cmp.Compare(theirs.stage, other.stage), theirs.Compare(other.Ballot)) > 0 {
			other = theirs
		}
	}
	switch {
	case (c.approach == amplify || c.approach == oppose && !own.IsNull()) && other.stage >= min(c.reach, acceptsCommit):
		return claim{other.Ballot, max(other.stage, c.reach)}
	case own.IsNull() && c.approach == contradict && c.early:
		return claim{statement.Ballot{N: 1 + c.ahead, Value: s.values[c.side]}, c.reach}
	case own.IsNull():
		return claim{}
	case c.approach == agree:
		return claim{statement.Ballot{N: plus(own.N, c.ahead), Value: own.Value}, c.reach}
	case c.approach == contradict:
		x := cmp.Or(s.invalid, other.Value, rival(own.Value))
		return claim{statement.Ballot{N: plus(own.N, c.ahead), Value: x}, c.reach}
	}
	return claim{own, c.meanwhile}
}

// statementFor returns a statement that makes the claim and, unless it goes back a phase, replaces the one told before.
// A ballot that only stands above the claim gets the spare value.
func (c *course) statementFor(next claim, told *statement.Body, spare statement.Value) statement.Body {
	lowest := next.N
	if c.wide {
		lowest = 1
	}
	body := statement.Body{Kind: statement.Prepare, B: next.Ballot}
	switch next.stage {
	case externalizes:
		return statement.Body{Kind: statement.Externalize, B: statement.Ballot{N: lowest, Value: next.Value}, NH: next.N}
	case acceptsCommit:
		body = acceptingCommit(next.Ballot)
		body.NC = lowest
	case votesCommit:
		body.NC = lowest
		body.NH = next.N
		fallthrough
	case acceptsPrepare:
		body.P = next.Ballot
		if told.P.Value != next.Value && told.P.Compare(next.Ballot) < 0 {
			body.PPrime = told.P
		}
	}
	if next.stage == acceptsPrepare && c.depth > 0 && spare != next.Value {
		body.B = statement.Ballot{N: plus(next.N, 1), Value: spare}
		if c.depth == 2 {
			body.PPrime = body.P
			body.P = body.B
		}
	}
	if body.Kind == told.Kind && body.B.Compare(told.B) <= 0 {
		body.B.N = plus(told.B.N, 1)
	}
	if c.wide && body.Kind == statement.Confirm {
		body.NP = body.B.N
		body.NH = body.B.N
	}
	return body
}
