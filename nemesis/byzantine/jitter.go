package byzantine

import (
	"slices"
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
)

// releaseTimer is the last of an attack's timers.
const releaseTimer node.Timer = 1<<ownerShift - 1

// jitter changes when an attack's lies arrive, by up to the fault's Jitter. A lie goes
// on time, late, twice, or early: ahead of the node's true messages, which wait for it.
type jitter struct {
	Setup
	// held leaves, in order, when releaseTimer fires.
	held []record.Event
	// holdsTruth says that true messages join it until then.
	holdsTruth bool
	// hasLied lets the first lie go on time, so that even a short life leaves evidence.
	hasLied bool
}

// around returns the attack's step function with its lies retimed.
func (j *jitter) around(attack Step) Step {
	return func(in node.Event, out *node.Effects) {
		if in.Kind == node.Timeout && in.Timer == j.Timer(releaseTimer) {
			j.release(out)
			return
		}
		start := len(out.List)
		attack(in, out)
		j.retime(start, out)
	}
}

// retime makes one choice for all the lies of a step, whose effects begin at start.
func (j *jitter) retime(start int, out *node.Effects) {
	isLie := func(e record.Event) bool { return e.Kind == record.Send && e.Fault == j.ID }
	var late, twice bool
	if slices.ContainsFunc(out.List[start:], isLie) {
		if j.hasLied {
			way := j.Rand.IntN(4)
			late = way == 1
			twice = way == 2
			j.holdsTruth = j.holdsTruth || way == 3
		}
		j.hasLied = true
	}
	idle := len(j.held) == 0
	now := out.List[:start]
	for _, e := range out.List[start:] {
		waits := late && isLie(e) || j.holdsTruth && e.Kind == record.Send && e.Fault == 0
		if waits || twice && isLie(e) {
			j.held = append(j.held, e)
		}
		if !waits {
			now = append(now, e)
		}
	}
	out.List = now
	if idle && len(j.held) > 0 {
		out.SetTimer(j.Timer(releaseTimer), time.Duration(1+j.Rand.Int64N(int64(j.Fault.Jitter))))
	}
}

func (j *jitter) release(out *node.Effects) {
	out.List = append(out.List, j.held...)
	j.held = nil
	j.holdsTruth = false
}
