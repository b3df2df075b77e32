package nemesis

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

const ms = plan.Duration(time.Millisecond)

// Dice draws the parts of a fault.
type Dice struct {
	*rand.Rand
	Subject
	// Plan holds the faults so far. A generator may add nodes to it, and change its settings.
	Plan *plan.Plan
	// Corrupt names the nodes that may be Byzantine.
	Corrupt plan.Names
	// faulty is Subject.Faulty of the plan so far, with Corrupt counted in.
	faulty func() (corrupt, lost plan.Set)
	// swarm asks for the whole range of each kind, and outnumbered says that Corrupt breaks the fault model.
	swarm, outnumbered bool
}

func oneOf[T int | string | plan.Duration | plan.Bandwidth | plan.ID | plan.Names](d *Dice, values ...T) T {
	return values[d.IntN(len(values))]
}

// Between draws whole milliseconds, at least one, which keeps plans readable.
func (d *Dice) Between(lowest, highest plan.Duration) plan.Duration {
	return max(ms, (lowest+plan.Duration(d.Int64N(int64(max(0, highest-lowest))+1)))/ms*ms)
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
	corrupt, _ := d.faulty()
	return slices.DeleteFunc(d.ShuffledNodes(), func(name string) bool { return d.Plan.SetOf([]string{name}).Within(corrupt) })
}

// Split parts the nodes in two, most often evenly. Twins land on different
// sides, and sometimes a Byzantine node stands on both.
func (d *Dice) Split() [][]string {
	nodes := d.ShuffledNodes()
	cut := oneOf(d, len(nodes)/2, len(nodes)/2, 1+d.IntN(len(nodes)/2))
	sides := [][]string{slices.Clone(nodes[:cut]), slices.Clone(nodes[cut:])}
	sideOf := func(name string) int { return min(1, slices.Index(nodes, name)/cut) }
	for _, twin := range d.Plan.Nodes[d.Plan.Members():] {
		if side := sideOf(twin.Name); side == sideOf(twin.TwinOf) {
			sides[side] = slices.DeleteFunc(sides[side], func(name string) bool { return name == twin.Name })
			sides[1-side] = append(sides[1-side], twin.Name)
		}
	}
	if d.swarm && len(d.Plan.Nodes) == d.Plan.Members() && len(d.Corrupt) < cut && d.IntN(2) == 0 {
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
			splits[i] = FormatSplit(d.Split())
		}
	}
	return splits
}

func (d *Dice) someLinks() (links []string) {
	for range len(d.Plan.Nodes) * (1 + d.IntN(2)) {
		ends := d.ShuffledNodes()
		links = append(links, ends[0]+linkArrow+ends[1])
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// oneTarget aims at a role half of the time, since that is where faults hurt.
func (d *Dice) oneTarget() plan.Names {
	if len(d.Roles) > 0 && d.IntN(2) == 0 {
		return plan.Names{oneOf(d, d.Roles...)}
	}
	return d.pick(pickOne)
}

func (d *Dice) someTargetsOrAll() plan.Names {
	return oneOf(d, nil, d.oneTarget(), d.pick(pickMinority))
}

// keep favours losing every unsynced write; keeping a part tears the batch.
func (d *Dice) keep() int {
	if d.Unmodified {
		return 0
	}
	return oneOf(d, 0, 0, 50, 1+d.IntN(100))
}

// reseed gives each choice its own stream, so that leaving one out does not move the others.
func (d *Dice) reseed(labels ...string) { d.Rand = plan.Stream(d.Plan.Seed, labels...) }

// within lets a generator see one span of a long plan as if it were the whole.
func (d *Dice) within(span plan.Duration, draw func()) {
	whole := d.Plan.Duration
	d.Plan.Duration = span
	draw()
	d.Plan.Duration = whole
}
