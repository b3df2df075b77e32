package registry

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

// guardFault wraps the functions of one of a protocol's own faults. The runtime guards its Call.
func (g guard) guardFault(own nemesis.Kind) nemesis.Kind {
	hook := fmt.Sprintf("fault %q", own.Name)
	guarded := own
	// A panic in Draw or Fill must not become their error, which would mean that the fault does not fit the plan.
	guarded.Draw = guarded2(g, hook, own.Draw)
	guarded.Fill = guarded2(g, hook, own.Fill)
	guarded.Describe = guarded1(g, hook, own.Describe)
	if own.Check != nil {
		guarded.Check = func(p *plan.Plan, f *plan.Fault) (err error) {
			defer RecoverHook(&err)
			g.must(hook, func() { err = own.Check(p, f) })
			return err
		}
	}
	if own.Demand != nil {
		guarded.Demand = func(f *nemesis.Active) (demands nemesis.Demands) {
			g.must(hook, func() { demands = own.Demand(f) })
			if err := validateDemands(f, demands); err != nil {
				panic(hookPanic{fmt.Errorf("%s's %s %w", g, hook, err)})
			}
			return demands
		}
	}
	return guarded
}

func validateDemands(f *nemesis.Active, d nemesis.Demands) error {
	var named plan.Set
	for _, nodes := range []plan.Set{d.Down, d.Wiped, d.Paused, d.Reset, d.Clock.Nodes, d.Trapped, d.Reconfigured, d.Attacking, d.PoweredOff, d.Corrupted, d.Disk.Nodes} {
		named = named.Union(nodes)
	}
	for _, action := range slices.Concat(d.Actions, d.Undo) {
		named.Add(action.Node)
	}
	switch {
	case !named.Within(f.Everyone()):
		return errors.New("makes a demand of a node that is not in the plan")
	case d.Reconfigured.Len() > 0 && f.Quorum == nil:
		return errors.New("reconfigures nodes, and its step has no quorum")
	case d.Clock.Percent < 0:
		return errors.New("runs a clock backwards; its Percent must not be negative")
	}
	return nil
}
