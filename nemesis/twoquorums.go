package nemesis

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// twoQuorums are two sides, with one copy of each Byzantine node on either, that each make a quorum
// with the honest nodes of the bridge. Only what those nodes remember keeps the sides from deciding differently.
type twoQuorums struct{ first, second, bridge []string }

// drawTwoQuorums adds the twins. It returns false if there are too few honest nodes.
func drawTwoQuorums(d *Dice) (twoQuorums, bool) {
	spare := (d.Plan.Members() - 1) / 3
	if d.CrashOnly {
		spare = (d.Plan.Members() - 1) / 2
	}
	spare = max(1, spare)
	honest := d.shuffledHonest()
	if len(honest) <= 2*spare {
		return twoQuorums{}, false
	}
	return twoQuorums{
		first:  slices.Concat(d.Corrupt, honest[:spare]),
		second: slices.Concat(AddTwins(d.Plan, d.Corrupt), honest[spare:2*spare]),
		bridge: honest[2*spare:],
	}, true
}

// crashLoops restarts each node of the bridge for as long as the other fault lasts, at once and without
// its unsynced writes, whenever it sends ahead of a write or else whenever it reaches some point.
func (q twoQuorums) crashLoops(d *Dice, during plan.Fault) (faults []plan.Fault) {
	crash := plan.Fault{
		Kind: CrashAfterSend, Point: record.EarlySendPoint, Again: true,
		At: during.At, Deadline: during.At + during.For, Until: during.Until, For: ms,
	}
	if len(d.Points) > 0 && d.IntN(2) == 0 {
		crash.Kind = Crash
		crash.Point = OneOf(d, d.Points...)
	}
	for _, name := range q.bridge {
		crash.Target = plan.Names{name}
		faults = append(faults, crash)
	}
	return faults
}

// crashOnBridge lets the bridge hear both sides while it restarts again and again.
func crashOnBridge(d *Dice) []plan.Fault {
	q, fits := drawTwoQuorums(d)
	if !fits {
		return outlastTimers(d)
	}
	if d.CrashOnly && d.Capabilities.Has(plan.MessageTypes) && d.IntN(2) == 0 {
		return q.restartBetweenSides(d)
	}
	split := plan.Fault{Kind: Partition, At: d.Share(0, 15), For: d.Share(40, 70), Insist: true}
	split.Groups = [][]string{slices.Concat(q.first, q.bridge), slices.Concat(q.second, q.bridge)}
	faults := append(q.crashLoops(d, split), split)
	// A restart loses the messages in flight, but not those that are held.
	if d.Capabilities.Has(plan.MessageTypes) && d.IntN(4) > 0 {
		hop := plan.Duration(d.Plan.Hop())
		hold := plan.Fault{Kind: HoldMessages, At: split.At, For: split.For, Every: d.Between(hop, 4*hop), Insist: true}
		for _, name := range q.bridge {
			hold.Links = append(hold.Links, linksTo(name, q.second)...)
		}
		faults = append(faults, hold)
	}
	return faults
}

// switchAtDecision has the bridge work with the first side until a node decides. At that moment it restarts and joins the second
// side, which has heard nothing. It begins with the run, when no earlier decision is under way that would set the switch off.
func switchAtDecision(d *Dice) []plan.Fault {
	q, fits := drawTwoQuorums(d)
	if !fits {
		return outlastTimers(d)
	}
	before := plan.Fault{Kind: Partition, Until: PointNewHeight, For: d.Share(30, 30), Insist: true}
	before.Groups = [][]string{slices.Concat(q.first, q.bridge), q.second}
	after := plan.Fault{Kind: Partition, When: PointNewHeight, Deadline: before.For, For: d.Share(20, 45), Insist: true}
	after.Groups = [][]string{q.first, slices.Concat(q.second, q.bridge)}
	restart := plan.Fault{Kind: Kill, Target: q.bridge, When: PointNewHeight, Deadline: before.For, For: ms, Insist: true}
	faults := []plan.Fault{before, after, restart}
	if d.IntN(4) > 0 {
		faults = append(faults, q.crashLoops(d, before)...)
	}
	return faults
}
