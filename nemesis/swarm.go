package nemesis

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// Tactic draws faults that work together against a protocol's structure. Its
// attacks and twins may use only the nodes in Corrupt, which can be empty.
type Tactic func(d *Dice) []plan.Fault

// switchOn picks a few of the kinds. With all of them on at once, each would
// mask the others: a cluster that never commits shows no bug.
func (d *Dice) switchOn(kinds []plan.FaultKind) (on []plan.FaultKind, tactic Tactic) {
	d.reseed("kinds")
	var benign, attacks []plan.FaultKind
	for _, name := range kinds {
		if d.needsCorrupt(name) {
			attacks = append(attacks, name)
		} else {
			benign = append(benign, name)
		}
	}
	benignCount, attackCount := oneOf(d, 1, 2, 2, 3, 3, 4), oneOf(d, 0, 1, 1, 1, 2)
	// A tactic may use any kind, so it needs them all to be allowed.
	if len(d.Tactics) > 0 && len(kinds) == len(d.Tolerated()) && d.IntN(3) == 0 {
		tactic, benignCount, attackCount = d.Tactics[d.IntN(len(d.Tactics))], oneOf(d, 0, 0, 1), 0
		benign = slices.DeleteFunc(benign, func(name plan.FaultKind) bool { return name == Sybil })
	}
	if len(benign) == 0 {
		attackCount = max(1, attackCount)
	}
	return append(d.sample(benign, benignCount), d.sample(attacks, attackCount)...), tactic
}

// weights says how much likelier than the rest a kind is to be switched on.
// These decide who can form a quorum and what a node remembers, which is what consensus is about.
var weights = map[plan.FaultKind]int{Partition: 4, Crash: 3, Leave: 3, Flap: 2, Kill: 2, Loss: 2, Reorder: 2, Twin: 3}

func (d *Dice) sample(kinds []plan.FaultKind, count int) (chosen []plan.FaultKind) {
	var urn []plan.FaultKind
	for _, name := range kinds {
		urn = append(urn, slices.Repeat([]plan.FaultKind{name}, max(1, weights[name]))...)
	}
	for len(chosen) < count && len(urn) > 0 {
		name := urn[d.IntN(len(urn))]
		chosen, urn = append(chosen, name), slices.DeleteFunc(urn, func(other plan.FaultKind) bool { return other == name })
	}
	return chosen
}

// episodes is how often a kind strikes in one span.
func (d *Dice) episodes(name plan.FaultKind) int {
	switch k := d.kind(name); {
	case !d.swarm || k.corrupts || k.pinned || name == Leave || name == RoundPartition:
		return 1
	case name == Crash || name == Partition:
		return oneOf(d, 1, 2, 3, 4)
	}
	return oneOf(d, 1, 1, 2)
}

// vary draws short and long faults alike, and starts some just as another starts or ends.
func (d *Dice) vary(f *plan.Fault) {
	f.At, f.For = d.Share(2, 60), oneOf(d, d.Share(2, 10), d.Share(10, 30), d.Share(30, 60))
	if len(d.Plan.Faults) > 0 && d.IntN(3) == 0 {
		other := d.Plan.Faults[d.IntN(len(d.Plan.Faults))]
		if at := other.At + oneOf(d, 0, other.For) + d.Between(ms, 20*ms); at < d.Share(60, 60) {
			f.At = at
		}
	}
}

// maybeTrigger makes some faults wait for a point, since the moments that matter are short.
func (d *Dice) maybeTrigger(k *kind, f *plan.Fault) {
	if len(d.Points) == 0 || k.pins(f) || f.Point != "" || d.IntN(3) > 0 {
		return
	}
	f.When, f.Deadline = oneOf(d, d.Points...), min(f.At+min(d.Share(10, 10), 1000*ms), d.Plan.Duration-1)
	if len(f.Target) == 1 && d.IntN(2) == 0 {
		f.Target = plan.Names{RoleTrigger}
	}
}
