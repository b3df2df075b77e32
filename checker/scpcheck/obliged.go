package scpcheck

import (
	"fmt"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// obliged demands that an honest node does what its inputs require of it, in the step that requires it.
// It reads no clock, so a pause, a slow disk or a busy machine cannot trip it.
var obliged = checker.Searching("scp-obliged", 0, checkObliged)

// missedDuty is something that a node had to do, and did not.
type missedDuty struct{ cause, action string }

func missed(cause, format string, args ...any) *missedDuty {
	return &missedDuty{cause: cause, action: fmt.Sprintf(format, args...)}
}

// step is one input of a node and its outputs, as places in the trace.
type step struct {
	input          int
	effects, sends []int
	// open is false before the first input of a life.
	open bool
	// entries counts the slots that it closed.
	entries uint64
	wrote   bool
}

func checkObliged(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
	c := newCluster(rec)
	followers := make([]*follower, len(rec.Plan.Nodes))
	for id := range honestMembers(rec).All() {
		followers[id] = newFollower(c, id)
	}
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if int(e.Actor) >= len(followers) || followers[e.Actor] == nil {
			continue
		}
		n := followers[e.Actor]
		l := n.observe(i, e)
		if l == nil {
			continue
		}
		f := violation(rec, l.cause, n.slot, []int{n.judgedInput}, "On slot %d %s %s.", n.slot, rec.Plan.Name(n.id), l.action)
		f.Detail = n.describe()
		if stopsAt(f) {
			return f
		}
		// What the node does next may follow from that step.
		followers[e.Actor] = nil
		stopsAt(checker.NodeSkipped())
	}
	if c.judged == 0 {
		return checker.NotJudged("No honest node finished a step.")
	}
	return checker.Passed("In %d steps honest nodes did all that their statements, timers and peers required.", c.judged)
}

// observe gathers a step's events, and judges the step once the node has gone on to another.
// A crash may cut the record of its last step short, so that one is never judged.
func (n *follower) observe(place int, e *record.Event) (l *missedDuty) {
	s := &n.step
	switch e.Kind {
	case record.Send:
		if !e.Peer.IsClient() {
			s.sends = append(s.sends, place)
		}
	case record.Write:
		s.wrote = true
		if e.Num < statement.LogEnd {
			s.entries++
			n.largestEntry = max(n.largestEntry, len(e.Data))
		}
		s.effects = append(s.effects, place)
	case record.Read:
		if e.Num < statement.LogEnd {
			n.largestEntry = max(n.largestEntry, len(e.Data))
		}
		s.effects = append(s.effects, place)
	case record.SetTimer:
		s.effects = append(s.effects, place)
	case record.Down:
		s.open = false
		return n.checkDueSteps()
	case record.Dump:
		l = n.finishStep()
		s.open = false
		if l == nil {
			l = n.checkDueSteps()
		}
	default:
		if e.Kind.IsInput() {
			if e.Kind != record.Boot {
				l = n.finishStep()
			}
			*s = step{input: place, effects: s.effects[:0], sends: s.sends[:0], open: s.open || e.Kind == record.Boot}
		}
	}
	return l
}

func (n *follower) finishStep() *missedDuty {
	s := &n.step
	if !s.open {
		return nil
	}
	in := &n.rec.Trace[s.input]
	// An omission lasts until the node acts, so it is enough to look just before that.
	if in.Kind != record.Boot && (s.wrote || in.Kind == record.Wake) {
		l := n.checkDueSteps()
		if l != nil {
			return l
		}
	}
	n.judged++
	n.judgedInput = s.input
	n.takeInput(in)
	// Most steps only bring a statement.
	if len(s.effects) > 0 || n.arrival.offer != nil || in.Kind != record.Receive && in.Kind != record.Synced {
		l := n.judgeEffects(in)
		if l != nil {
			return l
		}
	}
	n.oweCatchUp()
	return n.judgeSends()
}

func (n *follower) takeInput(in *record.Event) {
	n.arrival = arrival{}
	switch in.Kind {
	case record.Boot:
		n.boot()
	case record.Receive:
		if !in.Peer.IsClient() {
			n.receive(n.rec.Plan.Identity(in.Peer), n.readMessage(n.step.input))
		}
	case record.Synced:
		n.synced += int(in.Num)
	case record.Wake:
		n.wake(in.Num)
	}
}

// judgeEffects follows the step's writes and timers, and compares the node's state with that before them.
func (n *follower) judgeEffects(in *record.Event) *missedDuty {
	before := n.progress
	for _, place := range n.step.effects {
		var l *missedDuty
		e := &n.rec.Trace[place]
		switch e.Kind {
		case record.Write:
			l = n.write(place, e)
		case record.SetTimer:
			l = n.setTimer(e)
		default:
			n.ownStatementIn(place)
		}
		if l != nil {
			return l
		}
	}
	n.unchecked = [2]bool{true, true}
	if in.Kind == record.Configure {
		l := n.checkConfigured(in.Data)
		if l != nil {
			return l
		}
	}
	if before.slot != n.slot {
		before = progress{slot: n.slot, own: noStatements}
	}
	for _, check := range [...]func(*follower, *record.Event, *progress) *missedDuty{
		(*follower).checkBallotTimer, (*follower).checkBallotValue, (*follower).checkRange, (*follower).checkVotes,
		(*follower).checkFallback,
	} {
		l := check(n, in, &before)
		if l != nil {
			return l
		}
	}
	return nil
}

func (n *follower) describe() string {
	p := n.rec.Plan
	text := fmt.Sprintf("%s is in round %d, with the leaders %v. On slot %d it holds:\n", p.Name(n.id), n.round, p.Names(n.leaders), n.slot)
	for kind, table := range n.current {
		if n.own[kind] != &emptyBody {
			text += fmt.Sprintf("  its own: %v\n", n.own[kind].Body)
		}
		for id := range table.senders.All() {
			text += fmt.Sprintf("  from %s: %v\n", p.Name(id), table.newest[id].Body)
		}
		if table.doubtful.Len() > 0 {
			text += fmt.Sprintf("  perhaps more from %v\n", p.Names(table.doubtful))
		}
	}
	return text
}

// cluster is what the followers of one record share.
type cluster struct {
	*reader
	honest     plan.Set
	neighbours []plan.Set
	// planned holds each member's quorum set in the plan.
	planned []*quorumSet
	// steady holds the honest members that never claim another.
	steady plan.Set
	// reached and reachedInPlan remember whom each set leads to, by way of the steady members and of all.
	reached, reachedInPlan map[*quorumSet]plan.Set
	fullMesh               bool
	judged                 int
	// floodVotes is how many votes make a nomination a flooded one.
	floodVotes int
}

func newCluster(rec *record.Record) *cluster {
	c := &cluster{
		reader: newReader(rec), honest: honestMembers(rec), neighbours: rec.Plan.Neighbours(), fullMesh: true,
		reached: map[*quorumSet]plan.Set{}, reachedInPlan: map[*quorumSet]plan.Set{},
	}
	c.floodVotes = max(16, 2*c.members)
	for id := range plan.ID(c.members) {
		c.floodVotes = min(c.floodVotes, settingsOf(rec.Plan, id).votes)
		c.planned = append(c.planned, c.namedSet(rec.Plan, rec.Plan.QuorumOf(id)))
		c.fullMesh = c.fullMesh && c.neighbours[id].Len() == c.members-1
	}
	c.steady = c.honest.Clone()
	for _, e := range rec.Each(record.Configure) {
		c.steady.Remove(e.Actor)
	}
	return c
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
