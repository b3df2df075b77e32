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
var obliged = obligedRule.checker("scp-obliged")

// missedDuty is something that a node had to do, and did not.
type missedDuty struct{ cause, action string }

func missed(cause, format string, args ...any) *missedDuty {
	return &missedDuty{cause: cause, action: fmt.Sprintf(format, args...)}
}

// step is one input of a node and its outputs, as places in the trace.
type step struct {
	input   int
	effects []int
	// received is the input's message, if that came from a node.
	received *message
	sends    []multicast
	// receivers holds those of all the sends, one after another.
	receivers []plan.ID
	// open is false before the first input of a life.
	open bool
	// entries counts the slots that it closed.
	entries uint64
	wrote   bool
}

// multicast is a message that a step sent to so many receivers in a row.
type multicast struct {
	*message
	receivers int
}

func (s *step) addSend(to plan.ID, m *message) {
	if len(s.sends) == 0 || s.sends[len(s.sends)-1].message != m {
		s.sends = append(s.sends, multicast{message: m})
	}
	s.sends[len(s.sends)-1].receivers++
	s.receivers = append(s.receivers, to)
}

func (s *step) begin(input int, received *message) {
	s.input = input
	s.received = received
	s.effects = s.effects[:0]
	s.sends = s.sends[:0]
	s.receivers = s.receivers[:0]
	s.entries = 0
	s.wrote = false
}

// observe takes an honest node's event, and its message if that passes between nodes.
func (c *cluster) observe(place int, e *record.Event, m *message) {
	n := c.followers[e.Actor]
	if n == nil {
		return
	}
	l := n.gather(place, e, m)
	if l != nil {
		n.reportMissed(l)
	}
}

func (n *follower) reportMissed(l *missedDuty) {
	f := violation(n.rec, l.cause, n.slot, []int{n.judgedInput}, "On slot %d %s %s.", n.slot, n.rec.Plan.Name(n.id), l.action)
	f.Detail = n.describe()
	n.report(f)
	// What the node does next may follow from that step.
	n.followers[n.id] = nil
	n.report(checker.NodeSkipped())
	if n.stopped {
		clear(n.followers)
	}
}

func (c *cluster) conclude() finding.Finding {
	if c.judged == 0 {
		return checker.NotJudged("No honest node finished a step.")
	}
	return checker.Passed("In %d steps honest nodes did all that their statements, timers and peers required.", c.judged)
}

// gather collects a step's events, and judges the step once the node has gone on to another.
// A crash may cut the record of its last step short, so that one is never judged.
func (n *follower) gather(place int, e *record.Event, m *message) (l *missedDuty) {
	s := &n.step
	switch e.Kind {
	case record.Send:
		if m != nil {
			s.addSend(e.Peer, m)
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
			s.begin(place, m)
			s.open = s.open || e.Kind == record.Boot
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
		if n.step.received != nil {
			n.receive(n.rec.Plan.Identity(in.Peer), n.step.received)
		}
	case record.Synced:
		n.synced += int(in.Num)
	case record.Wake:
		n.wake(in.Num)
	}
}

// judgeEffects follows the step's writes and timers, and compares the node's state with that before them.
func (n *follower) judgeEffects(in *record.Event) *missedDuty {
	n.before = n.progress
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
	if n.before.slot != n.slot {
		n.before = progress{slot: n.slot, own: noStatements}
	}
	for _, check := range [...]func(*follower, *record.Event, *progress) *missedDuty{
		(*follower).checkBallotTimer, (*follower).checkBallotValue, (*follower).checkRange, (*follower).checkVotes,
		(*follower).checkFallback,
	} {
		l := check(n, in, &n.before)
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
