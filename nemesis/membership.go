package nemesis

import (
	"errors"
	"slices"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
)

// join starts its targets late, from empty disks.
var join = Kind{
	Name:     Join,
	Needs:    plan.Processes,
	Keys:     []string{"target"},
	Demand:   demandDown,
	Describe: func(f *Active) string { return "start " + f.Names(f.Targets) + " late" },
	Check:    needsTarget,
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.pick(pickOne)
		f.At = d.Share(20, 90)
		f.For = 0
		if slices.Contains(d.Corrupt, f.Target[0]) {
			f.At = d.Share(5, 30) // A Byzantine node needs time left to attack in.
		}
		return nil
	},
	Pinned:  true,
	Arrival: true,
}

// leave is a kill that outlasts the heal. Drawn at random, it leaves a minimal
// intact set and no more, so that no vote is spare.
var leave = Kind{
	Name:     Leave,
	Needs:    plan.Processes,
	Keys:     kill.Keys,
	Demand:   demandDown,
	Describe: kill.Describe,
	Check: func(p *plan.Plan, f *plan.Fault) error {
		if !f.Permanent {
			return errors.New("a node that leaves never returns, so it needs permanent = true")
		}
		return needsTarget(p, f)
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.spare()
		if len(f.Target) == 0 {
			return errors.New("the cluster has no node to spare")
		}
		f.At = OneOf(d, d.Share(0, 10), f.At)
		f.For = 0
		f.Permanent = true
		return nil
	},
	Fill: func(_ *Dice, f *plan.Fault) error {
		f.Permanent = true
		return nil
	},
	Weight: 3,
	Once:   true,
}

// spare returns honest nodes that the rest can do without for good: as many as there can be.
func (d *Dice) spare() plan.Names {
	corrupt, lost := d.faultySoFar()
	if d.CrashOnly && corrupt.Len() == 0 {
		return d.spareOfCrashes(lost)
	}
	intact, err := quorums.New(d.Plan).RandomIntact(d.Rand, corrupt.Union(lost))
	if err != nil {
		return nil
	}
	spare := plan.FirstN(d.Plan.Members()).Without(intact).Without(corrupt).Without(lost)
	// Clients, and the links between the survivors, may need some of them.
	for _, id := range spare.IDs() {
		if Tolerable(d.Plan, corrupt, lost.Union(spare)) {
			break
		}
		spare.Remove(id)
	}
	return d.Plan.Names(spare)
}

// spareOfCrashes is spare where no node lies, so that a bare quorum is enough.
func (d *Dice) spareOfCrashes(lost plan.Set) plan.Names {
	var spare plan.Set
	voters := d.Plan.SetOf(d.Plan.Quorum.Everyone())
	for _, id := range d.Perm(d.Plan.Members()) {
		// A node outside the configuration is there to be added.
		if !voters.Has(plan.ID(id)) {
			continue
		}
		more := spare.Union(plan.SetOf(plan.ID(id))).Without(lost)
		guarantee, err := quorums.CrashGuarantee(d.Plan, lost.Union(more))
		if err == nil && guarantee.ServesClients {
			spare = more
		}
	}
	return d.Plan.Names(spare)
}

// Tolerable reports whether those faulty nodes leave the plan inside the fault model, and its clients served.
func Tolerable(p *plan.Plan, corrupt, lost plan.Set) bool {
	guarantee, err := quorums.Guarantee(p, corrupt, lost)
	return err == nil && guarantee.Broken == "" && guarantee.ServesClients
}
