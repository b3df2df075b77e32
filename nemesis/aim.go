package nemesis

import (
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// The roles that every protocol has.
const (
	// RoleAll is every node.
	RoleAll = "all"
	// RoleTrigger is the node that reached the fault's point.
	RoleTrigger = "trigger"
)

// role follows the nodes that reached a point with the greatest value so far.
type role struct {
	value   uint64
	holders plan.Set
}

func (r *role) claim(id plan.ID, value uint64) {
	if value > r.value {
		r.value = value
		clear(r.holders)
	}
	if value == r.value {
		r.holders.Add(id)
	}
}

// aim is a fault's names and roles, turned into nodes.
type aim struct {
	targets plan.Set
	groups  []plan.Set
	links   [][2]plan.ID
	splits  [][]plan.Set
}

// begin puts the fault in force. After its first attempt it keeps its shape,
// but the nodes change places, unless the plan's promise depends on who they are.
func (n *Nemesis) begin(f *instance, now time.Duration) {
	place := f.everyone().IDs()
	if f.attempts > 0 && !f.kind.pins(f.Fault) {
		f.chance("insist", strconv.Itoa(f.attempts)).Shuffle(len(place), func(i, j int) { place[i], place[j] = place[j], place[i] })
		f.moved = place
	}
	moved := func(nodes plan.Set) (to plan.Set) {
		for id := range nodes.All() {
			to.Add(place[id])
		}
		return to
	}
	groups := func(groups [][]string) (sets []plan.Set) {
		for _, names := range groups {
			sets = append(sets, moved(n.plan.SetOf(names)))
		}
		return sets
	}
	f.stage, f.start, f.turn = inForce, now, 0
	f.aim = aim{targets: moved(n.resolve(f)), groups: groups(f.Groups)}
	// The splits shift too, since a cluster may be stuck in a round whose split cuts nothing.
	for i := range f.Splits {
		f.splits = append(f.splits, groups(parseSplit(f.Splits[(i+f.attempts)%len(f.Splits)])))
	}
	for _, link := range f.Links {
		ends := parseLink(link)
		from, _ := n.plan.Find(ends[0])
		to, _ := n.plan.Find(ends[1])
		f.links = append(f.links, [2]plan.ID{place[from], place[to]})
	}
}

// resolve turns the names and roles among the fault's targets into nodes, as things stand.
func (n *Nemesis) resolve(f *instance) (targets plan.Set) {
	for _, name := range f.Target {
		id, isNode := n.plan.Find(name)
		switch {
		case isNode:
			targets.Add(id)
		case name == RoleAll:
			return f.everyone()
		case name == RoleTrigger && f.trigger != nil:
			targets = targets.Union(f.trigger)
		case name != RoleTrigger && n.roles[name].holders.Shared(n.running()) > 0:
			targets = targets.Union(n.roles[name].holders.Intersect(n.running()))
		default:
			// Nobody holds the role, and the fault is to take effect all the same.
			targets = targets.Union(n.anyRunning(f, f.everyone()))
		}
	}
	return targets
}

func (n *Nemesis) running() (nodes plan.Set) {
	for id := range n.world.nodes {
		if len(n.world.nodes[id].downBy) == 0 {
			nodes.Add(plan.ID(id))
		}
	}
	return nodes
}

// anyRunning picks one of the nodes, a running one if it can.
func (n *Nemesis) anyRunning(f *instance, nodes plan.Set) plan.Set {
	if running := nodes.Intersect(n.running()); running.Len() > 0 {
		nodes = running
	}
	return plan.SetOf(nodes.IDs()[f.chance("role", "").IntN(nodes.Len())])
}
