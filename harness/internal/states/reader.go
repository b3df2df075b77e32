package states

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// Labeller returns the type and round of a message between nodes.
type Labeller func(message []byte) runtime.Label

// Reader makes profiles, and reuses its memory from one to the next. The zero value is ready.
type Reader struct {
	// places holds, for each state, its place in visits counted from 1.
	places []uint32
	visits []Visit
	// messages is keyed by the first byte's address, which the copies of a simulated message share.
	messages map[*byte]message
	// labels is keyed by the hash of the content, since heartbeats repeat and decoding is the greatest cost here.
	labels map[uint64]message

	rec   *record.Record
	label Labeller
	hop   time.Duration
	nodes []nodeState
	step  step
}

// message is a message between nodes, as it was last sent.
type message struct {
	kind     uint64
	round    uint64
	hasRound bool
	sentAt   time.Duration
	forged   bool
}

// step is one input of an honest node, and its outputs so far.
type step struct {
	// input is nil between such steps.
	input *record.Event
	// cause and circumstances are hashes of the input alone, and of what the node had been through.
	cause, circumstances uint64
	// disturbance has a bit for each way in which the input is unusual.
	disturbance uint64
	// outputs has a bit for each kind of output.
	outputs uint64
}

// Read returns the profile of a simulated run.
func (r *Reader) Read(rec *record.Record, label Labeller) Profile {
	if r.places == nil {
		r.places = make([]uint32, Limit)
		r.messages = map[*byte]message{}
		r.labels = map[uint64]message{}
	}
	r.rec = rec
	r.label = label
	r.hop = max(1, rec.Plan.Machine.Hop())
	r.nodes = make([]nodeState, len(rec.Plan.Nodes))
	r.visits = make([]Visit, 0, len(r.visits))
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if e.Kind.IsInput() {
			r.endStep()
		}
		if !e.Actor.IsClient() {
			r.readEvent(e)
		}
	}
	r.endStep()
	r.readOutcome()
	for _, v := range r.visits {
		r.places[v.State] = 0
	}
	clear(r.messages)
	clear(r.labels)
	r.rec = nil
	r.nodes = nil
	return Profile{Visits: r.visits, Cost: Cost(rec)}
}

// visit keeps the moment of the first visit.
func (r *Reader) visit(state ID, at time.Duration, node plan.ID) {
	if r.places[state] == 0 {
		r.visits = append(r.visits, Visit{State: state, At: at, Node: node})
		r.places[state] = uint32(len(r.visits))
	}
	r.visits[r.places[state]-1].Count++
}

func (r *Reader) readEvent(e *record.Event) {
	n := &r.nodes[e.Actor]
	switch {
	case e.Kind == record.Send && !e.Peer.IsClient():
		r.readSend(n, e)
	case !r.rec.Honest(e.Actor):
	case e.Kind.IsInput():
		r.beginStep(n, e)
	case e.Kind == record.Down:
		r.readCrash(n, e)
	case e.Kind == record.Point:
		r.readPoint(n, e)
	case e.Kind.IsOutput() && e.Kind != record.Read:
		r.step.outputs |= 1 << (e.Kind - record.Read)
		n.apply(e)
	}
}

// namedOutput returns the bit of a point or a type of message. The low bits are those of the kinds of event.
func namedOutput(name uint64) uint64 {
	const kinds = 12
	return 1 << (kinds + name%(64-kinds))
}

func (r *Reader) beginStep(n *nodeState, e *record.Event) {
	cause := uint64(e.Kind)
	var age uint64
	disturbance := uint64(n.crash)
	switch {
	case e.Kind == record.Receive && e.Peer.IsClient():
		cause = mix(cause)
	case e.Kind == record.Receive:
		m := r.messageOf(e)
		cause = mix(cause, m.kind, flag(m.hasRound)*order(m.round, n.round))
		age = mix(r.slowness(e.At-m.sentAt), flag(m.sentAt < n.bootedAt), flag(r.rec.Honest(e.Peer)))
		disturbance |= flag(r.slowness(e.At-m.sentAt) > 1)<<2 | flag(m.sentAt < n.bootedAt)<<3 | flag(m.forged)<<4
	default:
		n.apply(e)
	}
	r.step = step{input: e, cause: cause, circumstances: mix(age, n.points[0], uint64(n.crash)), disturbance: disturbance}
}

// slowness is 0 for a usual time, and grows by one with each factor of eight.
func (r *Reader) slowness(took time.Duration) uint64 {
	return (magnitude(uint64(max(0, took)/r.hop)) + 1) / 3
}

func (r *Reader) endStep() {
	s := &r.step
	e := s.input
	if e == nil {
		return
	}
	s.input = nil
	r.visit(stateOf(reaction, s.cause, s.outputs), e.At, e.Actor)
	r.visit(stateOf(situation, s.cause, s.outputs, s.circumstances), e.At, e.Actor)
	const timerOnly = 1 << (record.SetTimer - record.Read)
	if s.outputs&^timerOnly == 0 {
		return
	}
	r.nodes[e.Actor].lastReaction = mix(s.cause, s.outputs)
	if s.disturbance != 0 && e.Kind == record.Receive {
		r.visit(stateOf(disturbed, s.cause, s.outputs, s.disturbance), e.At, e.Actor)
	}
}

func (r *Reader) messageOf(e *record.Event) message {
	if len(e.Data) == 0 {
		return message{sentAt: e.At}
	}
	// Only the age of a very old message is lost.
	const mostRemembered = 1 << 17
	if len(r.messages) > mostRemembered {
		clear(r.messages)
		clear(r.labels)
	}
	m, known := r.messages[&e.Data[0]]
	if !known {
		m = r.decode(e.Data)
	}
	if !known || e.Kind == record.Send && m.sentAt != e.At {
		m.sentAt = e.At
		m.forged = isForged(e)
		r.messages[&e.Data[0]] = m
	}
	return m
}

func (r *Reader) decode(data []byte) message {
	hash := xxh3.Hash(data)
	m, known := r.labels[hash]
	if !known {
		label := r.label(data)
		m = message{kind: xxh3.HashString(label.Type), round: label.Round, hasRound: label.HasRound}
		r.labels[hash] = m
	}
	return m
}

// readOutcome looks at what the clients saw, and at how long the cluster took to recover.
func (r *Reader) readOutcome() {
	for i := range r.rec.History {
		op := &r.rec.History[i]
		r.visit(stateOf(answer, uint64(op.Op.Kind), uint64(op.Result.Outcome), r.slowness(op.End-op.Start)), op.Start, 0)
	}
	recovery := uint64((r.rec.Ended - r.rec.Healed) / r.hop)
	for size := range magnitude(recovery) {
		r.visit(stateOf(nearMiss, slowRecovery, size), r.rec.Healed, 0)
	}
}
