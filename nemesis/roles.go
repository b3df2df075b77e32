package nemesis

import (
	"strconv"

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

// resolve turns a fault's names and roles into nodes. A role that no running
// node holds falls to a random running one, so that the fault still takes effect.
func (n *Nemesis) resolve(f *instance) plan.Set {
	running := f.everyone()
	for id, state := range n.world.nodes {
		if len(state.downBy) > 0 {
			running.Remove(plan.ID(id))
		}
	}
	var targets plan.Set
	for _, name := range f.Target {
		if id, isNode := n.plan.Find(name); isNode {
			targets.Add(id)
			continue
		}
		holders := n.holders(f, name, running)
		if holders.Len() == 0 {
			candidates := running.IDs()
			if len(candidates) == 0 {
				candidates = f.everyone().IDs()
			}
			chance := n.plan.TimingStream("role", name, strconv.FormatInt(int64(f.At), 10))
			holders = plan.SetOf(candidates[chance.IntN(len(candidates))])
		}
		targets = targets.Union(holders)
	}
	return targets
}

func (n *Nemesis) holders(f *instance, name string, running plan.Set) plan.Set {
	switch name {
	case RoleAll:
		return f.everyone()
	case RoleTrigger:
		return f.trigger
	}
	return n.roles[name].holders.Intersect(running)
}
