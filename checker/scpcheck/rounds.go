package scpcheck

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// This file holds the draw of nomination leaders, and whose values a node must and may vote for.

type rounds struct {
	round   uint32
	leaders plan.Set
	// roundsBegun leaves out the rounds that the draw skipped.
	roundsBegun int
	// earlierVotes counts the votes that the node had written when the round began.
	earlierVotes int
	// weights holds the weight of each of the eligible under the set weighed.
	weights  []uint64
	eligible plan.Set
	weighed  *quorumSet
}

const (
	// mostDraws is how many rounds a node tries for one that adds a leader.
	mostDraws = 1000
	// mostAdoptions is how many values it takes from new statements in one round.
	mostAdoptions = 8
	// largestOffer is the longest nomination of a leader's whose values a node is required to vote for.
	largestOffer = 4 << 10
)

func (n *follower) startRound() {
	if n.weighed != n.inForce {
		n.weigh()
	}
	n.roundsBegun++
	n.earlierVotes = len(n.own[nominations].Votes)
	draws := n.slotAt(n.slot).drawsAfter(n.previous)
	for range mostDraws {
		n.round++
		if n.eligible.Within(n.leaders) {
			return
		}
		var winner plan.ID
		var best uint64
		for id := range n.eligible.All() {
			priority := draws.of(n.round, priorityDraw, id)
			if priority > best && draws.of(n.round, neighbourDraw, id) <= n.weights[id] {
				winner = id
				best = priority
			}
		}
		if best > 0 && !n.leaders.Has(winner) {
			n.leaders.Add(winner)
			return
		}
	}
}

const (
	neighbourDraw = 1
	priorityDraw  = 2
)

// draws is the chance of one slot. It remembers the first round, which all nodes share and most do not leave.
type draws struct {
	previous value
	prefix   []byte
	first    [priorityDraw + 1][]uint64
}

func (s *slot) drawsAfter(previous value) *draws {
	if s.draws == nil || s.draws.previous != previous {
		var hash record.Hash
		if previous != "" {
			hash = previous.Hash()
		}
		s.draws = &draws{previous: previous, prefix: append(binary.BigEndian.AppendUint64(make([]byte, 0, 64), s.index), hash[:]...)}
	}
	return s.draws
}

func (d *draws) of(round, use uint32, id plan.ID) uint64 {
	known := &d.first[use]
	if round == 1 && int(id) < len(*known) && (*known)[id] != 0 {
		return (*known)[id]
	}
	text := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(d.prefix, use), round)
	sum := sha256.Sum256(binary.BigEndian.AppendUint16(text, uint16(id)))
	drawn := binary.BigEndian.Uint64(sum[:])
	if round == 1 {
		*known = append(*known, make([]uint64, max(0, int(id)+1-len(*known)))...)
		(*known)[id] = drawn
	}
	return drawn
}

func (n *follower) weigh() {
	n.weighed = n.inForce
	n.weights = make([]uint64, n.members)
	if n.rec.Plan.Setting(n.id, "quality") == "" {
		n.weighBySlices(n.inForce.normal(), math.MaxUint64)
		n.weights[n.id] = math.MaxUint64
	} else {
		n.weighByQuality(n.inForce.named.Union(plan.SetOf(n.id)))
	}
	n.eligible = nil
	for id, weight := range n.weights {
		if weight > 0 {
			n.eligible.Add(plan.ID(id))
		}
	}
}

// weighBySlices scales the weight by each level's share of entries, leaving the node itself out.
func (n *follower) weighBySlices(q *quorumSet, weight uint64) {
	needed := uint64(q.threshold)
	entries := uint64(q.nodes.Len() + len(q.inner))
	if q.nodes.Has(n.id) {
		needed--
		entries--
	}
	hi, lo := bits.Mul64(weight, needed)
	weight, _ = bits.Div64(hi, lo, max(1, entries))
	for id := range q.nodes.All() {
		n.weights[id] = weight
	}
	for _, inner := range q.inner {
		n.weighBySlices(inner, weight)
	}
}

// weighByQuality gives the best quality full weight, each lower one a small part of the one above, and low none.
func (n *follower) weighByQuality(nodes plan.Set) {
	p := n.rec.Plan
	orgOf := func(id plan.ID) string { return cmp.Or(p.Nodes[id].Org, p.Nodes[id].Name) }
	qualityOf := func(id plan.ID) string { return strings.ToLower(string(p.Setting(id, "quality"))) }
	sizes := map[string]uint64{}
	orgsOf := map[string]uint64{}
	for id := range nodes.All() {
		if sizes[orgOf(id)] == 0 {
			orgsOf[qualityOf(id)]++
		}
		sizes[orgOf(id)]++
	}
	weight := uint64(math.MaxUint64)
	seen := false
	for _, quality := range []string{"critical", "high", "medium"} {
		for id := range nodes.All() {
			if qualityOf(id) == quality {
				n.weights[id] = weight / sizes[orgOf(id)]
				seen = true
			}
		}
		if seen {
			weight /= 10 * (orgsOf[quality] + 1)
		}
	}
}

// checkFirstVote is for a node without a candidate.
func (n *follower) checkFirstVote() *missedDuty {
	if n.own[nominations] == &emptyBody && (n.leaders.Has(n.id) || n.isOfferedMore(n.leaders)) {
		return missed("missed vote", "voted for nothing, though it led or held a leader's value")
	}
	return nil
}

// isOfferedMore reports whether one of the leaders offers a value that the node does not vote for.
func (n *follower) isOfferedMore(leaders plan.Set) bool {
	t := &n.current[nominations]
	isNew := func(x value) bool { return !holds(n.own[nominations].Votes, x) && n.valid(x) }
	for id := range leaders.All() {
		if !t.senders.Has(id) || len(t.newest[id].encoded) > largestOffer {
			continue
		}
		offered := t.newest[id].Accepted
		if !slices.ContainsFunc(offered, n.valid) {
			offered = t.newest[id].Votes
		}
		if slices.ContainsFunc(offered, isNew) {
			return true
		}
	}
	return false
}

// checkVotes judges the nominees that the step added to the node's votes without accepting them.
func (n *follower) checkVotes(in *record.Event, before *progress) *missedDuty {
	own := n.own[nominations]
	was := before.own[nominations]
	if own == was {
		return n.checkNoNewVote(in)
	}
	mayPropose := n.leaders.Has(n.id) && was == &emptyBody
	for _, x := range own.Votes {
		switch {
		case holds(was.Votes, x) || holds(own.Accepted, x):
		case before.hasCandidate:
			return missed("vote after a candidate", "voted for %v after it had confirmed a nominee", x)
		case n.mayBeOffered(x):
		case x == n.fallback() && n.mayFallBack(in):
		case mayPropose:
			mayPropose = false
		default:
			return missed("vote for no leader's value", "voted for %v, which none of its leaders had offered", x)
		}
	}
	return nil
}

// checkNoNewVote is for a step that left the node's nomination as it was.
func (n *follower) checkNoNewVote(in *record.Event) *missedDuty {
	own := n.own[nominations]
	hasRoom := len(own.Votes) < n.settings.votes && len(own.encoded)+largestOffer <= mostVotedBytes
	offer := n.arrival.offer
	switch {
	case n.own[ballots] != &emptyBody || !hasRoom:
	case in.Kind == record.Wake && in.Num == statement.NominationTimer && n.isOfferedMore(n.leaders):
		return missed("missed vote", "began round %d, and voted for none of its leaders' other values", n.round)
	case n.leadersHaveFailed(in) && n.holdsWithheldValue():
		return missed("missed vote", "began round %d, and voted for no value that a peer accepted and a leader voted for", n.round)
	case offer != nil && len(own.Votes)-n.earlierVotes < mostAdoptions && n.isOfferedMore(plan.SetOf(offer.sender)):
		return missed("missed vote", "voted for no new value of its leader's %v", offer.Body)
	}
	return nil
}

// holdsWithheldValue reports whether a peer has accepted a value that a leader votes for and the node does not.
func (n *follower) holdsWithheldValue() bool {
	t := &n.current[nominations]
	bodies := n.heldBodies(nominations, nil)
	for id := range n.leaders.Intersect(t.senders).All() {
		if len(t.newest[id].encoded) > largestOffer {
			continue
		}
		for _, x := range t.newest[id].Votes {
			accepts := func(s *sharedBody) bool { return holds(s.Accepted, x) }
			if !holds(n.own[nominations].Votes, x) && slices.ContainsFunc(bodies, accepts) && n.valid(x) {
				return true
			}
		}
	}
	return false
}

func (n *follower) mayBeOffered(x value) bool {
	t := &n.current[nominations]
	for id := range n.leaders.All() {
		if t.doubtful.Has(id) || t.senders.Has(id) && (holds(t.newest[id].Votes, x) || holds(t.newest[id].Accepted, x)) {
			return true
		}
	}
	return false
}
