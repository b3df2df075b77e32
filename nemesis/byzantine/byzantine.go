// Package byzantine turns an honest node into a faulty one by wrapping it. A
// wrapper holds that node's keys and no others, and honest code knows nothing of it.
package byzantine

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/panics"
)

// Equivocate sends validly signed, conflicting messages to different peers.
const Equivocate plan.FaultKind = "equivocate"

// Attack begins one Byzantine behaviour. It is called each time its fault is
// switched on, and the step function it returns lives until the fault ends or
// the process dies.
//
// That function gets every event in the inner node's stead, FaultOn first, and
// decides what Inner sees and what becomes of its effects. A panic in it makes the run
// an error, unless it comes from the inner node by way of Pass or Intercept.
type Attack func(Setup) Step

// Step is the step function of an attack.
type Step func(in node.Event, out *node.Effects)

// Setup is what an attack works with.
type Setup struct {
	node.Env
	// ID is the place in the plan of Fault, which switched the attack on.
	ID    plan.FaultID
	Fault *plan.Fault
	// Inner is the running node, which has had its Start.
	Inner node.Node
	// Honest builds another honest node.
	Honest node.Maker

	// inHonest is true while an honest node runs, whose panic is not the attack's.
	inHonest *bool
}

// Forge sends a message that an honest node would not have sent. The fault's
// evidence is the number of such messages that reach another node or a client.
func (s Setup) Forge(to plan.ID, data []byte, out *node.Effects) {
	out.List = append(out.List, record.Event{Kind: record.Send, Peer: to, Data: data, Fault: s.ID})
}

// Tally counts an effect that is no message, such as "votes withheld", as evidence.
func (s Setup) Tally(what string, out *node.Effects) {
	out.Evidence(s.ID, what)
}

// ownerShift puts the number of a fault above the bits that a node uses for its timers.
const ownerShift = 48

// Timer returns a timer of the attack's own, apart from the inner node's.
func (s Setup) Timer(n node.Timer) node.Timer { return node.Timer(s.ID)<<ownerShift | n }

// Owns undoes Timer. It returns false for a timer that belongs to the inner node.
func (s Setup) Owns(t node.Timer) (node.Timer, bool) {
	return t &^ s.Timer(0), plan.FaultID(t>>ownerShift) == s.ID
}

// Pass gives the event to the inner node, unless it concerns the attack alone.
func (s Setup) Pass(in node.Event, out *node.Effects) {
	_, own := s.Owns(in.Timer)
	if !own && in.Fault != s.ID {
		s.stepHonest(s.Inner, in, out)
	}
}

func (s Setup) stepHonest(honest node.Node, in node.Event, out *node.Effects) {
	if s.inHonest == nil {
		honest.Step(in, out)
		return
	}
	*s.inHonest = true
	honest.Step(in, out)
	*s.inHonest = false
}

// Intercept is Pass, but hands each message that the inner node sends to
// rewrite, which sends what it likes in its place. Other effects keep their order.
func (s Setup) Intercept(in node.Event, out *node.Effects, rewrite func(send record.Event)) {
	start := len(out.List)
	s.Pass(in, out)
	// The new effects are added behind the old ones, which then make way.
	end := len(out.List)
	for _, effect := range out.List[start:end] {
		if effect.Kind == record.Send {
			rewrite(effect)
		} else {
			out.List = append(out.List, effect)
		}
	}
	out.List = append(out.List[:start], out.List[end:]...)
}

// Wrap builds a node with one layer for each of the plan's attacks on it, be
// they general or among the protocol's own.
func Wrap(env node.Env, honest node.Maker, attacks map[plan.FaultKind]Attack) node.Node {
	wrapped := honest(env)
	for i := range env.Plan.Faults {
		fault := &env.Plan.Faults[i]
		attack := Find(fault.Kind, attacks)
		if attack != nil && slices.Contains(fault.Target, env.Plan.Name(env.Self)) {
			setup := Setup{Env: env, ID: plan.FaultID(i + 1), Fault: fault, Inner: wrapped, Honest: honest, inHonest: new(bool)}
			wrapped = &layer{Setup: setup, attack: attack}
		}
	}
	return wrapped
}

// layer runs one attack while its fault is on, and otherwise passes all events through.
type layer struct {
	Setup
	attack Attack
	active Step
	jitter jitter
}

// Step reports a panic of the attack as a Panic event that names the fault, and ends the attack.
func (l *layer) Step(in node.Event, out *node.Effects) {
	before := len(out.List)
	panicked := panics.CatchUnless(l.inHonest, func() { l.step(in, out) })
	if panicked != nil {
		l.active = nil
		text := fmt.Sprintf("%v\n%s", panicked, panicked.Stack)
		out.List = append(out.List[:before], record.Event{Kind: record.Panic, Fault: l.ID, Data: []byte(text)})
	}
}

func (l *layer) step(in node.Event, out *node.Effects) {
	switch {
	case in.Kind == node.FaultOn && in.Fault == l.ID:
		l.active = l.attack(l.Setup)
		if l.Fault.Jitter > 0 {
			l.jitter = jitter{Setup: l.Setup}
			l.active = l.jitter.around(l.active)
		}
	case in.Kind == node.FaultOff && in.Fault == l.ID:
		l.active = nil
		l.jitter.release(out)
	}
	if l.active != nil {
		l.active(in, out)
	} else {
		l.Pass(in, out)
	}
}

func (l *layer) String() string { return l.Inner.String() }
