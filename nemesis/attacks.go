package nemesis

import (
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
