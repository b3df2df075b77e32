package nemesis

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// attack switches on the Byzantine wrapper of the same name.
var attack = kind{
	takes: []string{"target", "groups"},
	impose: func(f *instance, w *world) {
		for id := range f.targets.All() {
			w.nodes[id].attacks = append(w.nodes[id].attacks, f)
		}
	},
	describe: func(f *instance) string {
		if len(f.groups) > 0 {
			return fmt.Sprintf("%s: %s, towards %s", f.names(f.targets), f.Kind, f.describeGroups(f.groups))
		}
		return fmt.Sprintf("%s: %s", f.names(f.targets), f.Kind)
	},
	check: needsTarget,
	draw: func(d *Dice, f *plan.Fault) {
		f.Target, f.At, f.For = d.Corrupt, oneOf(d, 0, d.Share(0, 5)), 0
		f.Permanent = d.swarm && !d.NeedsSilence && d.IntN(3) == 0
		// Liars who are too many get the attack that shows why.
		if f.Kind == byzantine.Equivocate && (d.outnumbered || d.swarm && d.IntN(2) == 0) {
			honest := d.shuffledHonest()
			f.Groups = [][]string{honest[:len(honest)/2], honest[len(honest)/2:]}
		}
	},
	corrupts: true,
}

// twin runs a second honest copy of each target under its key, and parts the two
// by groups. Together they equivocate, forget and double-vote, with no code for any of it.
var twin = kind{
	takes:  []string{"target", "groups"},
	impose: imposeCut,
	describe: func(f *instance) string {
		return fmt.Sprintf("run twins of %s, %s", f.names(f.targets), describeCut(f))
	},
	check: func(p *plan.Plan, f *plan.Fault) error {
		for id := range p.SetOf(f.Target).All() {
			if len(p.Instances(id)) < 2 {
				return fmt.Errorf("%s has no twin; add a [[node]] with twin_of = %q", p.Name(id), p.Name(id))
			}
		}
		if err := needsTarget(p, f); err != nil {
			return err
		}
		return exactlyOne("groups", len(f.Groups))
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.Target, f.At, f.For = d.Corrupt, oneOf(d, 0, d.Share(0, 30)), d.Share(10, 70)
		d.partTwins(f)
	},
	fill:     func(d *Dice, f *plan.Fault) { d.partTwins(f) },
	corrupts: true,
}

// AddTwins gives each of the members a twin, unless it has one, and returns the twins' names.
func AddTwins(p *plan.Plan, members []string) (twins []string) {
	for id := range p.SetOf(members).All() {
		if len(p.Instances(id)) == 1 {
			p.Nodes = append(p.Nodes, plan.Node{Name: p.Name(id) + "-twin", TwinOf: p.Name(id)})
		}
		twins = append(twins, p.Name(p.Instances(id)[1]))
	}
	return twins
}

// partTwins gives each copy its own side of the other nodes, which may or may not hear each other.
func (d *Dice) partTwins(f *plan.Fault) {
	twins := AddTwins(d.Plan, f.Target)
	if len(f.Groups) > 0 {
		return
	}
	others := slices.DeleteFunc(d.ShuffledNodes(), func(name string) bool {
		return slices.Contains(f.Target, name) || slices.Contains(twins, name)
	})
	cut := (len(others) + d.IntN(2)) / 2
	f.Groups = [][]string{slices.Concat(f.Target, others[:cut]), slices.Concat(twins, others[cut:])}
	if d.IntN(2) == 0 {
		f.Groups = append(f.Groups, others)
	}
}
