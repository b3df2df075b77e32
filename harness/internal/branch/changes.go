package branch

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

// change edits the maker's plan, and reports whether it could.
type change func(*maker) bool

var changes = []struct {
	apply  change
	weight int
}{
	{(*maker).strikeAtMoment, 2},
	{(*maker).addFaults, 2},
	{(*maker).repeatMoment, 2},
	{(*maker).doubleUp, 2},
	{(*maker).dropSome, 1},
	{(*maker).varyTimes, 1},
	{(*maker).splice, 1},
	{(*maker).moveToNewCluster, 3},
}

func (m *maker) drawChange() change {
	var weighted []change
	for _, c := range changes {
		weighted = append(weighted, slices.Repeat([]change{c.apply}, c.weight)...)
	}
	return nemesis.OneOf(m.Dice, weighted...)
}

// shortestDraw is a run in which the generators have room.
const shortestDraw = 200 * ms

// draw adds the faults that a new seed gives a run of that length, and returns them for editing.
func (m *maker) draw(length plan.Duration) []plan.Fault {
	before := len(m.Plan.Faults)
	if m.scenario.AddFaults(m.protocol, m.Plan, m.newSeed(), max(length, shortestDraw)) != nil {
		return nil
	}
	return m.Plan.Faults[before:]
}

// strikeAtMoment repeats the parent's run up to its rare state, starts new faults there, and heals soon after.
func (m *maker) strikeAtMoment() bool {
	p := m.Plan
	if m.At >= p.Duration {
		return false
	}
	at := m.At/ms*ms + ms
	length := max(m.hops(30, 120), shortestDraw)
	if m.IntN(2) == 0 {
		m.dropFaults(func(f *plan.Fault) bool { return f.At >= at })
	}
	added := m.draw(length)
	// A new node would be there from the start.
	if len(added) == 0 || len(p.Nodes) > len(m.Parent.Nodes) {
		return false
	}
	delay := at - added[0].At
	for i := range added {
		added[i] = shifted(added[i], delay)
	}
	if len(added[0].Target) == 1 && m.repeatable(&added[0]) && p.Has(m.Node) && m.IntN(2) == 0 {
		added[0].Target = plan.Names{p.Name(m.Node)}
	}
	if m.scenario.Duration == nil {
		p.Duration = min(p.Duration, max(at+length, p.Duration/2))
	}
	return true
}

// addFaults lays the faults of a new seed over the parent's, often in place of those of one kind.
func (m *maker) addFaults() bool {
	m.reseed()
	if m.IntN(2) == 0 {
		m.dropKind()
	}
	return len(m.draw(m.Plan.Duration)) > 0
}

// repeatMoment repeats, through the whole run, the last few faults that began before the rare state.
func (m *maker) repeatMoment() bool {
	p := m.Plan
	var pattern []plan.Fault
	for _, f := range p.Faults {
		if f.At <= m.At && f.For != 0 && m.repeatable(&f) {
			pattern = append(pattern, f)
		}
	}
	pattern = pattern[max(0, len(pattern)-1-m.IntN(4)):]
	if len(pattern) == 0 {
		return false
	}
	m.reseed()
	var length plan.Duration
	start := pattern[0].At
	for i := range pattern {
		pattern[i] = shifted(pattern[i], -start)
		length = max(length, pattern[i].At+pattern[i].For)
	}
	period := min(length+m.hops(5, 30), m.hops(20, 80))
	percent := min(100, 80*period/length)
	// A fault that spans much of the run is the setting for the others, and stays.
	m.dropFaults(func(f *plan.Fault) bool { return f.For != 0 && f.For < p.Duration*2/3 && m.repeatable(f) })
	shuffles := m.IntN(2) == 0
	for at := m.hops(5, 30); at+period/2 < p.Duration && len(p.Faults)+len(pattern) <= mostFaults; at += period {
		move := m.shuffleHonest()
		for _, f := range pattern {
			if shuffles {
				f = move(f)
			}
			p.Faults = append(p.Faults, shifted(scaled(f, percent), at))
		}
	}
	return true
}

// doubleUp fits the parent's faults into each half of the run.
func (m *maker) doubleUp() bool {
	p := m.Plan
	m.reseed()
	move := m.shuffleHonest()
	before := len(p.Faults)
	for i := range before {
		f := &p.Faults[i]
		if f.For != 0 && m.repeatable(f) {
			*f = scaled(*f, 50)
			p.Faults = append(p.Faults, shifted(move(*f), p.Duration/2/ms*ms))
		}
	}
	return len(p.Faults) > before
}

// dropSome leaves out one kind of fault, or a third of them all, since one fault can mask another.
func (m *maker) dropSome() bool {
	m.reseed()
	if m.IntN(2) == 0 {
		m.dropKind()
	} else {
		m.dropFaults(func(*plan.Fault) bool { return m.IntN(3) == 0 })
	}
	return true
}

func (m *maker) dropKind() {
	if len(m.Plan.Faults) > 0 {
		kind := nemesis.OneOf(m.Dice, m.Plan.Faults...).Kind
		m.dropFaults(func(f *plan.Fault) bool { return f.Kind == kind })
	}
}

// varyTimes moves each fault a little, and reorders partitions that take turns.
func (m *maker) varyTimes() bool {
	m.reseed()
	for i := range m.Plan.Faults {
		f := &m.Plan.Faults[i]
		if f.For != 0 {
			later := m.hops(0, 6)
			earlier := m.hops(0, 6)
			*f = shifted(*f, later-earlier)
			f.For = m.Between(f.For*2/3, f.For*3/2)
		}
		f.Splits = slices.Clone(f.Splits)
		m.Shuffle(len(f.Splits), func(a, b int) { f.Splits[a], f.Splits[b] = f.Splits[b], f.Splits[a] })
	}
	return true
}

// splice adds the donor's faults of some kinds.
func (m *maker) splice() bool {
	p := m.Plan
	if m.Donor == nil || !sameNodes(p, m.Donor) {
		return false
	}
	m.reseed()
	before := len(p.Faults)
	taken := map[plan.FaultKind]bool{}
	for _, f := range m.Donor.Faults {
		_, drawn := taken[f.Kind]
		if !drawn {
			taken[f.Kind] = m.IntN(3) > 0
		}
		if taken[f.Kind] && m.repeatable(&f) {
			p.Faults = append(p.Faults, scaled(f, 100*p.Duration/m.Donor.Duration))
		}
	}
	return len(p.Faults) > before
}

func sameNodes(a, b *plan.Plan) bool {
	return slices.EqualFunc(a.Nodes[:a.Members()], b.Nodes[:b.Members()], func(x, y plan.Node) bool { return x.Name == y.Name })
}

// moveToNewCluster keeps the faults, and has a new seed draw the settings, the machine and the workload.
func (m *maker) moveToNewCluster() bool {
	p, err := m.scenario.PlanLike(m.protocol, m.Parent, m.newSeed())
	if err != nil || !sameNodes(p, m.Parent) {
		return false
	}
	for _, twin := range m.Parent.Nodes[m.Parent.Members():] {
		nemesis.AddTwins(p, []string{twin.TwinOf})
	}
	p.Faults = m.Plan.Faults
	m.Plan = p
	return m.protocol.Complete(p) == nil
}
