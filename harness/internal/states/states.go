// Package states sums a run up as the abstract states that it went through. It reads only what any
// system leaves in a trace: message types and rounds, points, decisions, timers, writes and restarts.
package states

import (
	"math/bits"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Limit bounds the IDs. Two states may share one, which only hides one of them from the search.
const Limit = 1 << (familyBits + hashBits)

const familyBits, hashBits = 4, 15

// ID is the hash of a state. It names no node and no number, so it means the same in any cluster.
type ID uint32

// Visit is how one run came to one state.
type Visit struct {
	State ID
	Count uint32
	// At and Node are those of one of the times.
	At   time.Duration
	Node plan.ID
}

// Profile sums up a run.
type Profile struct {
	Visits []Visit
	Cost   uint64
}

// Cost stands for the CPU time of a run, and unlike that is the same on every machine.
func Cost(rec *record.Record) uint64 {
	// A run costs some events before it begins. A boot and a forged message cost more than other steps.
	const eventsPerRun, eventsPerBoot, eventsPerForgery = 1500, 100, 8
	cost := uint64(eventsPerRun + len(rec.Trace))
	for i := range rec.Trace {
		e := &rec.Trace[i]
		cost += eventsPerBoot*flag(e.Kind == record.Boot) + eventsPerForgery*flag(isForged(e))
	}
	return cost
}

func isForged(e *record.Event) bool { return e.Kind == record.Send && e.Fault != 0 }

// family keeps apart the states that are read in different ways.
type family uint64

const (
	// reaction is an input and the kinds of output that followed.
	reaction family = iota
	// situation is a reaction with the node's last point, its last crash and the age of the message.
	situation
	// pointOrder and sendOrder are the last few points and types of message of one node, with its crashes.
	pointOrder
	sendOrder
	// pair is where another node stands as one enters a round.
	pair
	// nearMiss is what often comes before a violation, such as two messages of one type in one round.
	nearMiss
	// answer is how an operation ended, and how long it took.
	answer
	// disturbed is a reaction to an input that faults have made unusual, unless the node ignored it.
	disturbed
	// crashSite is the last reaction of a node before it went down, and what became of its writes.
	crashSite
)

// weights says how close the states of each family are to a violation.
var weights = [1 << familyBits]uint64{
	reaction: 4, situation: 1, pointOrder: 1, sendOrder: 2, pair: 1, nearMiss: 16, answer: 4, disturbed: 8, crashSite: 8,
}

// Weight says how much a visit to the state is worth beside others.
func (id ID) Weight() uint64 { return weights[id>>hashBits] }

func stateOf(f family, parts ...uint64) ID {
	return ID(uint64(f)<<hashBits | mix(0, parts...)%(1<<hashBits))
}

func mix(h uint64, parts ...uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	for _, part := range parts {
		h = (h + 1) * goldenRatio
		h = (h ^ h>>32 ^ part) * goldenRatio
	}
	return h ^ h>>29
}

// magnitude puts numbers within a factor of two together.
func magnitude(n uint64) uint64 { return uint64(bits.Len64(n)) }

// order says whether a is far below b, one below, equal, one above or far above.
func order(a, b uint64) uint64 {
	if a < b {
		return 2 - min(b-a, 2)
	}
	return 2 + min(a-b, 2)
}

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
