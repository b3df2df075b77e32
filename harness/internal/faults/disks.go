package faults

import (
	"reflect"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/nemesis"
)

// diskState is what the faults in force demand of the nodes' disks.
type diskState struct {
	rules []runtime.DiskRule
	// failing holds the nodes whose syncs fail.
	failing, poweredOff, corrupted []target
	corruptions                    map[*fault]runtime.Corruption
}

// target is one node of one fault.
type target struct {
	fault *fault
	node  plan.ID
}

func targets(f *fault, nodes plan.Set) (list []target) {
	for id := range nodes.All() {
		list = append(list, target{f, id})
	}
	return list
}

func (s *clusterState) addDisks(f *fault, d *nemesis.Demands) {
	disks := &s.disks
	s.takeDown(f, d.PoweredOff.Union(d.Corrupted).Without(d.Down).Without(d.Wiped))
	// Where a kill loses unsynced writes, it is a power loss already.
	if f.keepsWrites {
		disks.poweredOff = append(disks.poweredOff, targets(f, d.PoweredOff)...)
	}
	if d.Corrupted.Len() > 0 {
		if disks.corruptions == nil {
			disks.corruptions = map[*fault]runtime.Corruption{}
		}
		f.corrupts = true
		disks.corruptions[f] = d.Corruption
		disks.corrupted = append(disks.corrupted, targets(f, d.Corrupted)...)
	}
	if d.Disk.Nodes.Len() > 0 {
		rule := d.Disk
		rule.Fault = f.id
		disks.rules = append(disks.rules, rule)
	}
	if d.Disk.FailPercent > 0 {
		disks.failing = append(disks.failing, targets(f, d.Disk.Nodes)...)
	}
}

// changeDisks returns the actions that come before any kill or boot. A node whose
// syncs no longer fail loses its power, and counts as down, so that it is started again.
func (s *clusterState) changeDisks(next *clusterState) (actions []runtime.Action) {
	repaired := added(next.disks.failing, s.disks.failing)
	for _, t := range repaired {
		s.takeDown(t.fault, plan.SetOf(t.node))
	}
	var cuts []runtime.CutPower
	for _, t := range append(added(s.disks.poweredOff, next.disks.poweredOff), repaired...) {
		if len(cuts) == 0 || cuts[len(cuts)-1].Fault != t.fault.id {
			cuts = append(cuts, runtime.CutPower{Fault: t.fault.id, KeepPercent: t.fault.Keep})
		}
		cuts[len(cuts)-1].Nodes.Add(t.node)
	}
	for _, cut := range cuts {
		actions = append(actions, cut)
	}
	if !reflect.DeepEqual(s.disks.rules, next.disks.rules) {
		actions = append(actions, runtime.SetDisks{Rules: next.disks.rules})
	}
	return actions
}

// corrupt returns the actions that follow the kills.
func (s *clusterState) corrupt(next *clusterState) (actions []runtime.Action) {
	for _, t := range added(s.disks.corrupted, next.disks.corrupted) {
		corruption := next.disks.corruptions[t.fault]
		corruption.Seed = t.fault.chance("corruption", t.fault.Plan.Name(t.node)).Uint64()
		actions = append(actions, runtime.Corrupt{Node: t.node, Fault: t.fault.id, Corruption: corruption})
	}
	return actions
}

// describeLoss puts into a fault's summary what it really took, since that most often explains a failure.
func (f *fault) describeLoss() string {
	for _, e := range f.evidence {
		if e.What == runtime.BytesLost {
			return " (" + plural.Of(e.Count, "unsynced byte") + " lost)"
		}
	}
	return ""
}

// WatchesDisks reports whether the plan has a fault for which a container must follow its node's writes and syncs.
func (n *Nemesis) WatchesDisks(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Faults, func(f plan.Fault) bool {
		isKill := f.Kind == nemesis.Wipe || f.Kind == nemesis.PowerLoss && n.Capabilities.Has(plan.Disk)
		return n.kinds[f.Kind].Needs.Has(plan.DiskFaults) && !isKill
	})
}
