package nemesis

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/messages"
)

// GeneralTactics returns the tactics that a swarm has for any simulated system that can do so much. The codec is nil without plan.MessageTypes.
func GeneralTactics(can plan.Capabilities, codec *messages.Codec) []Tactic {
	tactics := []Tactic{isolateDeciders, crashOnBridge, switchAtDecision, outlastTimers}
	if can.Has(plan.MessageTypes) {
		tactics = append(tactics, selective{codec}.spreadUnevenly)
	}
	if can.Has(plan.Signing) {
		tactics = append(tactics, selective{codec}.rush)
	}
	if can.Has(plan.Signing | plan.Rounds) {
		tactics = append(tactics, TwinsByRound)
	}
	return tactics
}

// isolateDeciders takes away the first node to decide a height, again and again, with the messages that are in flight.
// The others have voted and do not know the outcome, and must come to the same one on their own. Sometimes they also restart.
func isolateDeciders(d *Dice) (faults []plan.Fault) {
	hop := plan.Duration(d.Plan.Hop())
	rounds := min(d.Plan.Duration/d.Between(25*hop, 80*hop), 16)
	rounds = max(rounds, 2)
	start := d.Share(10, 20)
	period := d.Share(75, 75) / rounds / ms * ms
	away := OneOf(d, Partition, Partition, Pause, Kill)
	restarts := d.IntN(3) == 0
	// With even latencies all nodes would decide at nearly the same moment.
	if d.IntN(3) > 0 {
		faults = append(faults, plan.Fault{Kind: Delay, Delay: ms, Jitter: d.Between(hop, 3*hop)})
	}
	for round := range rounds {
		isolation := plan.Fault{
			Kind: away, Target: plan.Names{RoleTrigger}, When: PointNewHeight, Insist: true,
			At: start + round*period, Deadline: start + round*period + period/2, For: d.Between(period/2, period*9/10),
		}
		loss := plan.Fault{Kind: Reset, When: PointNewHeight, At: isolation.At, Deadline: isolation.Deadline, For: ms, Insist: true}
		if restarts {
			loss.Kind = Restart
			loss.Keep = d.keep()
		}
		faults = append(faults, isolation, loss)
	}
	return faults
}

// outlastTimers slows every link, by about as much as a timeout allows for. Timers then
// fire while their answers are on the way, and elections and rounds overlap.
func outlastTimers(d *Dice) []plan.Fault {
	hop := plan.Duration(d.Plan.Hop())
	delay := d.Between(hop/2, OneOf[plan.Duration](d, 1, 2, 4)*hop)
	return []plan.Fault{{Kind: Delay, At: d.Share(0, 20), Delay: delay, Jitter: d.Between(delay, 3*delay), Insist: true}}
}
