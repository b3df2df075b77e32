package nemesis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// AttackKind returns the fault that switches on the byzantine.Attack of that name.
func AttackKind(name plan.FaultKind) Kind {
	return Kind{
		Name:      name,
		Needs:     plan.Messages,
		Keys:      []string{"target", "groups", "jitter"},
		Demand:    func(f *Active) Demands { return Demands{Attacking: f.Targets} },
		Describe:  describeAttack,
		Check:     needsTarget,
		Draw:      drawAttack,
		Byzantine: true,
	}
}

func describeAttack(f *Active) string {
	text := fmt.Sprintf("%s: %s", f.Names(f.Targets), f.Kind)
	if len(f.Groups) > 0 {
		text += ", towards " + f.describeGroups(f.Groups)
	}
	if f.Jitter > 0 {
		text += fmt.Sprintf(", up to %v early or late", f.Jitter)
	}
	return text
}

func drawAttack(d *Dice, f *plan.Fault) error {
	f.Target = d.Corrupt
	f.At = OneOf(d, 0, d.Share(0, 5))
	f.For = 0
	f.Insist = false
	f.Permanent = d.Swarm && !d.KillAtHeal && d.IntN(3) == 0
	// Byzantine nodes that are too many get the attack that shows why.
	if f.Kind == byzantine.Equivocate && (d.TooManyCorrupt || d.Swarm && d.IntN(2) == 0) {
		honest := d.shuffledHonest()
		f.Groups = [][]string{honest[:len(honest)/2], honest[len(honest)/2:]}
		// A second face without a neighbour would have nobody to talk to.
		if !hasNeighbourIn(d.Plan, d.Corrupt, f.Groups[1]) {
			slices.Reverse(f.Groups)
		}
	}
	if d.Swarm && !d.TooManyCorrupt {
		f.Jitter = drawAttackJitter(d.Plan, f.Kind)
	}
	return nil
}

// drawAttackJitter gives a third of the attacks some hops of jitter. Its own stream leaves the seed's other choices alone.
func drawAttackJitter(p *plan.Plan, kind plan.FaultKind) plan.Duration {
	chance := plan.Stream(p.Seed, "attack jitter", string(kind))
	if chance.IntN(3) > 0 {
		return 0
	}
	return max(ms, plan.Duration(p.Hop())/ms*ms) << (1 + chance.IntN(4))
}

func hasNeighbourIn(p *plan.Plan, nodes, group []string) bool {
	neighbours := p.Neighbours()
	return slices.ContainsFunc(p.SetOf(nodes).IDs(), func(id plan.ID) bool { return neighbours[id].Shared(p.SetOf(group)) > 0 })
}

// twin runs a second honest copy of each target under its key, and parts the two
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
