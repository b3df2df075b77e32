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
	guarded.Draw = g.guardDraw(hook, own.Draw)
	guarded.Fill = g.guardDraw(hook, own.Fill)
	if own.Check != nil {
		guarded.Check = func(p *plan.Plan, f *plan.Fault) (err error) {
			defer RecoverHook(&err)
			g.must(hook, func() { err = own.Check(p, f) })
			return err
		}
	}
	if own.Describe != nil {
		guarded.Describe = func(f *nemesis.Active) (text string) {
			g.must(hook, func() { text = own.Describe(f) })
			return text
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

// guardDraw does not return a panic as the hook's error, which would read as "the plan has no room".
func (g guard) guardDraw(hook string, own func(*nemesis.Dice, *plan.Fault) error) func(*nemesis.Dice, *plan.Fault) error {
	if own == nil {
		return nil
	}
	return func(d *nemesis.Dice, f *plan.Fault) (err error) {
		g.must(hook, func() { err = own(d, f) })
		return err
	}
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
