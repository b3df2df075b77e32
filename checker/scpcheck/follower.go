package scpcheck

import (
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// follower works out an honest node's state from its inputs, its writes and its timers.
type follower struct {
	*cluster
	id       plan.ID
	settings settings
	step     step
	// judgedInput is the place of the last input that was judged.
	judgedInput int
	// configured is the quorum set that the node has last stored.
	configured *quorumSet
	// largestEntry is the size of the largest entry seen in its log.
	largestEntry int
	life
	// before is the progress from before the step that is being judged.
	before progress
	spare  []*tables
	// backers is scratch space.
	backers plan.Set
}

// life is what a crash clears.
type life struct {
	progress
	// previous is the value of the slot before.
	previous value
	// inForce is the quorum set for the slot, and trusted holds members that the node is sure to listen to.
	inForce *quorumSet
	trusted plan.Set
	current *tables
	later   map[uint64]*tables
	arrival arrival
	// unchecked says, for each kind of table, that something has changed since checkDueSteps.
	unchecked [2]bool
	// published holds the statements that the node last wrote, and nextValue the value that must follow a ballot timeout.
	published [2]*signed
	nextValue value
	rounds
	delivery
	// intervalPassed says that the pace timer has fired, and started that nomination has begun.
	intervalPassed, started bool
}

// progress is the part of a node's state that is compared before and after a step.
type progress struct {
	slot uint64
	// own holds the statements that the node has written on the slot.
	own    [2]*sharedBody
	timers [statement.StallTimer + 1]timer
	// hasCandidate says that the node is sure to have confirmed a nominee.
	hasCandidate bool
}

var noStatements = [2]*sharedBody{&emptyBody, &emptyBody}

func newFollower(c *cluster, id plan.ID) *follower {
	return &follower{cluster: c, id: id, settings: settingsOf(c.rec.Plan, id), configured: c.planned[id], backers: plan.FirstN(c.members)}
}

// boot starts from what the node's disk gave it.
func (n *follower) boot() {
	n.life = life{later: map[uint64]*tables{}}
	n.delivery = delivery{listeners: n.listenersOf(n.id), flooded: map[plan.ID]uint64{}, furthest: make([]uint64, n.members)}
	var saved []*signed
	var last *signed
	for _, place := range n.step.effects {
		e := &n.rec.Trace[place]
		switch {
		case e.Kind != record.Read:
		case e.Num == statement.QuorumKey:
			n.configured = n.planned[n.id]
			if len(e.Data) > 0 && n.set(e.Data) != nil {
				n.configured = n.set(e.Data)
			}
		default:
			s := n.ownStatementIn(place)
			if s != nil && e.Num >= statement.LogEnd {
				saved = append(saved, s)
			} else if s != nil && (last == nil || s.slot.index > last.slot.index) {
				last = s
			}
		}
	}
	if last == nil {
		n.openSlot(1, "")
	} else {
		n.openSlot(last.slot.index+1, last.B.Value)
	}
	for _, s := range saved {
		if s.slot.index == n.slot {
			n.own[s.table()] = s.sharedBody
			n.published[s.table()] = s
			n.useSet(s.trusts)
		}
	}
	// A node that trusts only itself may go on to other statements at once.
	if !n.step.wrote && (n.slot > 1 || n.own != noStatements) {
		n.oweRebroadcast()
	}
}

// ownStatementIn returns the node's statement in a Read or a Write, or nil, and notes that it has reached the disk.
func (n *follower) ownStatementIn(place int) *signed {
	e := &n.rec.Trace[place]
	data := statement.Bundle(e.Data)
	var envelope statement.Envelope
	holdsOne := e.Num < statement.LogEnd || e.Num == statement.NominationKey || e.Num == statement.BallotKey
	if !holdsOne || !data.Next(&envelope) || envelope.Sender != n.id {
		return nil
	}
	s := n.add(&envelope, place, true)
	if s == nil {
		return nil
	}
	n.follow(s)
	if s.trusts == nil {
		return nil
	}
	s.written = true
	return s
}

func (n *follower) openSlot(index uint64, previous value) {
	if index != n.slot {
		if n.current != nil {
			n.spare = append(n.spare, n.current)
			n.current = nil
		}
		n.current = n.tablesOf(index)
		delete(n.later, index)
	}
	n.slot = index
	n.previous = previous
	n.own = noStatements
	n.hasCandidate = false
	n.intervalPassed = false
	n.started = false
	n.round = 0
	n.roundsBegun = 0
	n.stalls = 0
	clear(n.leaders)
	n.useSet(n.configured)
	table := &n.current[ballots]
	for id := range table.senders.All() {
		if !n.validBallots(table.newest[id].sharedBody) {
			table.doubt(id)
		}
	}
}

func (n *follower) useSet(q *quorumSet) {
	n.inForce = q
	n.trusted = append(n.trusted[:0], n.surelyTrusted(q)...)
}

func (n *follower) write(place int, e *record.Event) *missedDuty {
	n.written++
	if e.Num == statement.QuorumKey && n.set(e.Data) != nil {
		n.configured = n.set(e.Data)
		if n.own == noStatements {
			n.openSlot(n.slot, n.previous)
		}
		return nil
	}
	s := n.ownStatementIn(place)
	switch {
	case s == nil:
		return nil
	case s.slot.index != n.slot:
		return missed("statement out of turn", "wrote a statement on slot %d", s.slot.index)
	case !s.trusts.equals(n.inForce):
		return missed("quorum set not in force", "claimed the quorum set %v, but %v was in force", s.trusts.describe(n.rec.Plan), n.inForce.describe(n.rec.Plan))
	case !n.validBallots(s.sharedBody) || slices.ContainsFunc(s.Votes, func(x value) bool { return !n.valid(x) }):
		return missed("invalid value", "backed an invalid value with %v", s.Body)
	}
	n.oweAnnouncement(s)
	n.own[s.table()] = s.sharedBody
	if s.Kind != statement.Externalize {
		return nil
	}
	l := n.checkWitnesses(e.Data, s.B.Value)
	if l == nil {
		n.openSlot(n.slot+1, s.B.Value)
	}
	return l
}

// checkConfigured demands that the node has stored the set that it was given, unless it has a reason to refuse it.
func (n *follower) checkConfigured(text []byte) *missedDuty {
	p := n.rec.Plan
	var named plan.QuorumSet
	if named.UnmarshalText(text) != nil || named.Validate(p.Names(plan.FirstN(n.members))) != nil {
		return nil
	}
	given := n.namedSet(named)
	if given == nil || given.equals(n.configured) {
		return nil
	}
	mayRefuse := !n.settings.unsafeQuorum && !given.needsMajorities() || strings.EqualFold(string(p.Setting(n.id, "quality")), "low")
	if mayRefuse && !n.step.wrote {
		return nil
	}
	return missed("quorum set not stored", "was given the quorum set %v, and did not store it", named)
}
