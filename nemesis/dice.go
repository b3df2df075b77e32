package nemesis

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

const ms = plan.Duration(time.Millisecond)

// Dice draws the parts of a fault. All its chance comes from the plan's seed.
type Dice struct {
	*rand.Rand
	// Plan holds the faults so far. Whoever draws may add nodes to it, and change its settings.
	Plan *plan.Plan
	// Swarm asks for the whole range of each kind.
	Swarm bool
	// Corrupt names the nodes that may be Byzantine.
	Corrupt plan.Names
	// TooManyCorrupt says that Corrupt breaks the fault model, as the scenario asked.
	TooManyCorrupt bool
	// Faulty returns the nodes that count as Byzantine under a plan, and the honest
	// ones that a permanent fault leaves out of reach.
	Faulty func(*plan.Plan) (corrupt, lost plan.Set)
	// TakesParams reports whether the system's fault of that name has parameters. A protocol's own attack may stand in for a general one.
	TakesParams func(plan.FaultKind) bool

	// Capabilities, Points, Roles, CrashOnly and KillAtHeal are the protocol's.
	Capabilities          plan.Capabilities
	Points, Roles         []string
	CrashOnly, KillAtHeal bool
}

// Tactic draws faults that work together against a protocol's structure. Its
// attacks and twins may use only the nodes in Corrupt, which can be empty.
type Tactic func(d *Dice) []plan.Fault

// faultySoFar is Faulty of the plan so far, with Corrupt counted in.
func (d *Dice) faultySoFar() (corrupt, lost plan.Set) {
	corrupt, lost = d.Faulty(d.Plan)
	return corrupt.Union(d.Plan.SetOf(d.Corrupt)), lost
}

// OneOf draws one of the values.
func OneOf[T any](d *Dice, values ...T) T { return values[d.IntN(len(values))] }

// Between draws whole milliseconds, at least one, which keeps plans readable.
func (d *Dice) Between(lowest, highest plan.Duration) plan.Duration {
	spread := max(0, highest-lowest)
	drawn := lowest + plan.Duration(d.Int64N(int64(spread)+1))
	return max(ms, drawn/ms*ms)
}

// Share draws a time between two percentages of the plan's duration.
func (d *Dice) Share(lowest, highest int) plan.Duration {
	percent := d.Plan.Duration / 100
	return d.Between(plan.Duration(lowest)*percent, plan.Duration(highest)*percent)
}

// ShuffledNodes returns the names of all nodes, twins among them, in random order.
func (d *Dice) ShuffledNodes() []string {
	names := d.Plan.Names(plan.FirstN(len(d.Plan.Nodes)))
	d.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

func (d *Dice) shuffledHonest() []string {
	corrupt, _ := d.faultySoFar()
	return slices.DeleteFunc(d.ShuffledNodes(), func(name string) bool { return d.Plan.SetOf([]string{name}).Within(corrupt) })
}

// Split parts the nodes in two, most often evenly. Twins land on different
// sides, and sometimes a Byzantine node stands on both.
func (d *Dice) Split() [][]string {
	nodes := d.ShuffledNodes()
	cut := OneOf(d, len(nodes)/2, len(nodes)/2, 1+d.IntN(len(nodes)/2))
	sides := [][]string{slices.Clone(nodes[:cut]), slices.Clone(nodes[cut:])}
	sideOf := func(name string) int { return min(1, slices.Index(nodes, name)/cut) }
	for _, twin := range d.Plan.Nodes[d.Plan.Members():] {
		side := sideOf(twin.Name)
		if side == sideOf(twin.TwinOf) {
			sides[side] = slices.DeleteFunc(sides[side], func(name string) bool { return name == twin.Name })
			sides[1-side] = append(sides[1-side], twin.Name)
		}
	}
	if d.Swarm && len(d.Plan.Nodes) == d.Plan.Members() && len(d.Corrupt) < cut && d.IntN(2) == 0 {
		for _, name := range d.Corrupt {
			sides[1-sideOf(name)] = append(sides[1-sideOf(name)], name)
		}
	}
	return sides
}

// Splits draws partitions that take turns. A few of them cut nothing.
func (d *Dice) Splits(count int) []string {
	splits := make([]string, count)
	for i := range splits {
		if i == 0 || d.IntN(4) > 0 {
			splits[i] = plan.FormatSplit(d.Split())
		}
	}
	return splits
}

// cutInTwo returns two groups, neither of them empty.
func (d *Dice) cutInTwo(nodes []string) [][]string {
	cut := 1 + d.IntN(len(nodes)-1)
	return [][]string{nodes[:cut], nodes[cut:]}
}

func (d *Dice) someLinks() (links []string) {
	for range len(d.Plan.Nodes) * (1 + d.IntN(2)) {
		ends := d.ShuffledNodes()
		links = append(links, plan.FormatLink(ends[0], ends[1]))
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// OneTarget draws one target. It is a role half of the time, since that is where faults hurt.
func (d *Dice) OneTarget() plan.Names {
	if len(d.Roles) > 0 && d.IntN(2) == 0 {
		return plan.Names{OneOf(d, d.Roles...)}
	}
	return d.pick(pickOne)
}

func (d *Dice) someTargetsOrAll() plan.Names {
	return OneOf(d, nil, d.OneTarget(), d.pick(pickMinority))
}

// keep favours losing every unsynced write; keeping a part tears the batch.
func (d *Dice) keep() int {
	if !d.Capabilities.Has(plan.Disk) {
		return 0
	}
	return OneOf(d, 0, 0, 50, 1+d.IntN(100))
}
