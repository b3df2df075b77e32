package scpcheck

import (
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/internal/wire"
)

// This file holds which timers must run, for how long, and what must follow when they fire.
// With the rules on delivery it bounds each stage of a recovery, whatever the speed of the machine.

type timer struct {
	set  bool
	wait time.Duration
	// input is the place of the step that set it, and slot the one that was open.
	input int
	slot  uint64
}

// mostBackoff is how many times longer the wait between rebroadcasts can grow.
const mostBackoff = 4

func (n *follower) setTimer(e *record.Event) *missedDuty {
	if e.Num >= uint64(len(n.timers)) {
		return nil
	}
	r := wire.NewReader(e.Data)
	t := timer{set: len(e.Data) > 0, wait: time.Duration(r.Int()), input: n.step.input, slot: n.slot}
	n.timers[e.Num] = t
	s := &n.settings
	switch {
	case !t.set:
	case e.Num == statement.PaceTimer && n.intervalPassed:
		return s.checkWait("idle", t.wait, 0, max(0, s.idleInterval-s.slotInterval))
	case e.Num == statement.PaceTimer:
		return s.checkWait("slot", t.wait, s.slotInterval, s.slotInterval)
	case e.Num == statement.StallTimer:
		n.started = true
		due := time.Duration(min(max(n.stalls, 1), mostBackoff)) * s.rebroadcast
		return s.checkWait("rebroadcast", t.wait, due, due)
	case e.Num == statement.NominationTimer:
		n.startRound()
		return s.checkTimeout("round", t.wait, n.round)
	}
	return nil
}

func (s *settings) checkWait(name string, wait, least, most time.Duration) *missedDuty {
	wait = max(0, wait)
	switch {
	case !s.timed:
	case wait < least:
		return missed("short "+name+" timer", "set its %s timer to %v, which must be at least %v", name, wait, least)
	case wait > most:
		return missed("long "+name+" timer", "set its %s timer to %v, which must be at most %v", name, wait, most)
	}
	return nil
}

func (n *follower) wake(id uint64) {
	if id < uint64(len(n.timers)) {
		n.timers[id].set = false
	}
	switch id {
	case statement.PaceTimer:
		n.intervalPassed = true
	case statement.BallotTimer:
		n.nextValue = n.fixedValue()
	case statement.StallTimer:
		n.stalls++
		n.oweRebroadcast()
	}
}

// checkPace demands that a slot begins, and that some timer always drives it on.
func (n *follower) checkPace() *missedDuty {
	heard := n.current[nominations].senders.Len()+n.current[ballots].senders.Len() > 0
	round := n.timers[statement.NominationTimer]
	switch {
	case round.set && (!n.started || round.slot != n.slot):
		return missed("stale round timer", "kept the round timer of an earlier slot")
	case !n.started && (n.intervalPassed && heard || !n.timers[statement.PaceTimer].set):
		return missed("missed slot start", "did not begin to nominate")
	case n.started && !n.timers[statement.StallTimer].set:
		return missed("missed rebroadcast timer", "set no timer to repeat itself")
	case n.started && !round.set && n.own[ballots] == &emptyBody:
		return missed("missed round timer", "had no candidate, and set no timer for the next round")
	}
	return nil
}

func (n *follower) checkBallotTimer(in *record.Event, before *progress) *missedDuty {
	own := n.own[ballots]
	was := before.own[ballots]
	t := n.timers[statement.BallotTimer]
	// Step 5 may lower the counter, and so bring it back to where it was.
	samePhase := own.Kind == was.Kind && own != &emptyBody
	isNew := t.input == n.step.input
	switch {
	case in.Kind == record.Wake && in.Num == statement.BallotTimer && samePhase && own.B.N <= was.B.N:
		return missed("missed ballot timeout", "kept the counter %v when its ballot timer fired", own.B.N)
	case !t.set:
	case t.slot != n.slot || own == &emptyBody || !isNew && own.B.N != was.B.N:
		return missed("stale ballot timer", "kept the timer of an earlier ballot")
	case isNew && samePhase && own.B.N == was.B.N && before.timers[statement.BallotTimer].set:
		return missed("ballot timer restarted", "started the timer of the counter %v again", own.B.N)
	case isNew && n.knowsBallots() && !n.holdsQuorum(ballots, func(s *sharedBody) bool { return s.counter() >= own.B.N }):
		return missed("early ballot timer", "started its ballot timer before a quorum had reached the counter %v", own.B.N)
	case isNew:
		return n.settings.checkTimeout("ballot", t.wait, uint32(own.B.N))
	}
	return nil
}
