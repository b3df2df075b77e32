package nemesis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// twin runs a second honest copy of each target under its key, and separates the two
// by groups. Together they equivocate, forget and double-vote, with no code for any of it.
var twin = Kind{
	Name:   Twin,
	Needs:  plan.Twins | plan.Packets,
	Keys:   []string{"target", "groups"},
	Demand: demandCut,
	Describe: func(f *Active) string {
		return fmt.Sprintf("run twins of %s, %s", f.Names(f.Targets), describeCut(f))
	},
	Check: func(p *plan.Plan, f *plan.Fault) error {
		for id := range p.SetOf(f.Target).All() {
			if len(p.Instances(id)) < 2 {
				return fmt.Errorf("%s has no twin; add a [[node]] with twin_of = %q", p.Name(id), p.Name(id))
			}
		}
		return cmp.Or(needsTarget(p, f), exactlyOne("groups", len(f.Groups)))
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.Corrupt
		f.At = OneOf(d, 0, d.Share(0, 30))
		f.For = d.Share(10, 70)
		if d.TooManyCorrupt {
			// Each side needs the time to decide something, whatever other faults do to it.
			f.At = 0
			f.For = d.Share(80, 90)
		}
		return separateTwins(d, f)
	},
	Fill:      separateTwins,
	Weight:    3,
	Byzantine: true,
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

// separateTwins gives each copy its own side of the other nodes, which may or may not hear each other.
func separateTwins(d *Dice, f *plan.Fault) error {
	twins := AddTwins(d.Plan, f.Target)
	if len(f.Groups) > 0 {
		return nil
	}
	others := slices.DeleteFunc(d.ShuffledNodes(), func(name string) bool {
		return slices.Contains(f.Target, name) || slices.Contains(twins, name)
	})
	cut := (len(others) + d.IntN(2)) / 2
	f.Groups = [][]string{slices.Concat(f.Target, others[:cut]), slices.Concat(twins, others[cut:])}
	// Twins that are too many get the partition that shows why.
	if d.IntN(2) == 0 && !d.TooManyCorrupt {
		f.Groups = append(f.Groups, others)
	}
	return nil
}
