package states

import (
	"bytes"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// nodeState is what the trace shows of a node.
type nodeState struct {
	// points and sends are the last few that differ from the one before, newest first. A crash counts as both.
	points [3]uint64
	sends  [2]uint64
	// round is the greatest in which it has sent since its boot, and height the last that it decided.
	round, height uint64
	// undecided counts the rounds that it has entered since its last decision.
	undecided uint64
	// latest holds the message of the greatest round that it has sent, of each type.
	latest []sent
	// lastReaction is the hash of its last step that had an effect.
	lastReaction uint64
	unsynced     uint64
	bootedAt     time.Duration
	crash        crash
}

type sent struct {
	message
	data []byte
}

// crash is how a node that has not decided since went down.
type crash uint8

const (
	noCrash crash = iota
	cleanCrash
	lostWrites
	tornWrites
)

// The near misses.
const (
	slowRecovery = iota
	roundsWithoutDecision
	twoMessagesInARound
	earlierRound
)

// apply follows an event that is neither a message nor a point.
func (n *nodeState) apply(e *record.Event) {
	switch e.Kind {
	case record.Boot:
		n.bootedAt = e.At
		n.round = 0
	case record.Write:
		n.unsynced++
	case record.Synced:
		n.unsynced -= min(n.unsynced, e.Num)
	case record.Decide:
		if e.Num > n.height {
			n.height = e.Num
			n.undecided = 0
			n.crash = noCrash
		}
	}
}

func (r *Reader) readCrash(n *nodeState, e *record.Event) {
	switch {
	case n.unsynced == 0 || e.Num == 100:
		n.crash = cleanCrash
	case e.Num == 0:
		n.crash = lostWrites
	default:
		n.crash = tornWrites
	}
	n.unsynced = 0
	r.endStep()
	r.visit(stateOf(crashSite, n.lastReaction, uint64(n.crash)), e.At, e.Actor)
	r.pushPoint(n, e, uint64(n.crash))
	r.pushSend(n, e, uint64(n.crash))
}

func (r *Reader) readPoint(n *nodeState, e *record.Event) {
	name := xxh3.Hash(e.Data)
	r.step.outputs |= namedOutput(name)
	if name != n.points[0] {
		r.pushPoint(n, e, name)
	}
}

func (r *Reader) pushPoint(n *nodeState, e *record.Event, name uint64) {
	n.points = [...]uint64{name, n.points[0], n.points[1]}
	r.visit(stateOf(pointOrder, n.points[:]...), e.At, e.Actor)
}

func (r *Reader) pushSend(n *nodeState, e *record.Event, kind uint64) {
	r.visit(stateOf(sendOrder, kind, n.sends[0], n.sends[1]), e.At, e.Actor)
	n.sends = [...]uint64{kind, n.sends[0]}
}

// readSend also follows a Byzantine node, whose lies are near misses.
func (r *Reader) readSend(n *nodeState, e *record.Event) {
	m := r.messageOf(e)
	if m.hasRound {
		r.compareWithLatest(n, e, m)
	}
	if !r.rec.Honest(e.Actor) {
		return
	}
	r.step.outputs |= namedOutput(m.kind)
	if m.kind != n.sends[0] {
		r.pushSend(n, e, m.kind)
	}
	if m.hasRound && m.round > n.round {
		n.round = m.round
		r.enterRound(n, e)
	}
}

// compareWithLatest notes a message that contradicts, or goes back behind, what the node has sent, in this life or an earlier one.
func (r *Reader) compareWithLatest(n *nodeState, e *record.Event, m message) {
	i := slices.IndexFunc(n.latest, func(s sent) bool { return s.kind == m.kind })
	if i < 0 {
		n.latest = append(n.latest, sent{m, e.Data})
		return
	}
	latest := &n.latest[i]
	note := func(miss uint64) {
		restarted := latest.sentAt < n.bootedAt
		r.visit(stateOf(nearMiss, miss, m.kind, flag(restarted), uint64(n.crash), flag(r.rec.Honest(e.Actor))), e.At, e.Actor)
	}
	switch {
	case m.round < latest.round:
		note(earlierRound)
		return
	case m.round == latest.round && !bytes.Equal(e.Data, latest.data):
		note(twoMessagesInARound)
	}
	*latest = sent{m, e.Data}
}

func (r *Reader) enterRound(n *nodeState, e *record.Event) {
	const mostRounds, mostPairs = 16, 12
	n.undecided++
	r.visit(stateOf(nearMiss, roundsWithoutDecision, min(n.undecided, mostRounds)), e.At, e.Actor)
	for id := range min(len(r.nodes), mostPairs) {
		other := &r.nodes[id]
		if other != n && r.rec.Honest(plan.ID(id)) {
			r.visit(stateOf(pair, n.sends[0], other.sends[0], order(n.round, other.round), order(n.height, other.height)), e.At, e.Actor)
		}
	}
}
