package nemesis

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// restartBetweenSides restarts all nodes, and keeps the bridge down while both sides ask for its help. It then hears the first
// side, answers, restarts, and hears the second. Only what it saved can keep it from promising the same thing twice.
// Rounds go by hops, as timers do.
func (q twoQuorums) restartBetweenSides(d *Dice) (faults []plan.Fault) {
	const mostRounds = 12
	hop := max(ms, plan.Duration(d.Plan.Hop())/ms*ms)
	start, end := d.Share(5, 15), d.Share(90, 90)
	longestWait := min(OneOf[plan.Duration](d, 8, 16, 48)*hop, d.Share(30, 30))
	sides := [][]string{slices.Concat(q.first, q.bridge), slices.Concat(q.second, q.bridge)}
	hold := func(from []string, at, until plan.Duration) plan.Fault {
		f := plan.Fault{Kind: HoldMessages, At: at, For: until - at, Insist: true}
		for _, name := range q.bridge {
			f.Links = append(f.Links, linksTo(name, from)...)
		}
		return f
	}
	for range mostRounds {
		back := start + d.Between(longestWait/2, longestWait)
		answered := back + 2*ms + d.Between(hop/2, 2*hop)
		over := answered + d.Between(8*hop, 16*hop)
		if over > end {
			break
		}
		faults = append(faults,
			plan.Fault{Kind: Kill, Target: slices.Concat(q.first, q.second), At: start, For: ms, Insist: true},
			plan.Fault{Kind: Kill, Target: q.bridge, At: start, For: back - start, Insist: true},
			plan.Fault{Kind: Partition, Groups: sides, At: start, For: over - start, Insist: true},
			hold(q.first, start, back+ms),
			hold(q.second, start, answered+2*ms),
			hold(q.first, back+2*ms, answered+4*hop),
			plan.Fault{Kind: Kill, Target: q.bridge, At: answered, For: ms, Insist: true},
		)
		start = over + d.Between(4*hop, 16*hop)
	}
	if len(faults) == 0 {
		return outlastTimers(d)
	}
	return faults
}
