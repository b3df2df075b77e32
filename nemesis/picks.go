package nemesis

import (
	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
)

// The targets that the seed turns into names when the plan is made.
const (
	pickOne      = "one"
	pickMinority = "minority"
	pickHalf     = "half"
	pickOrg      = "org"
	pickBlocking = "blocking"
)

var picks = []string{pickOne, pickMinority, pickHalf, pickOrg, pickBlocking}

// pick returns at least one node.
func (d *Dice) pick(what string) plan.Names {
	nodes := d.ShuffledNodes()
	first, _ := d.Plan.Find(nodes[0])
	first = d.Plan.Identity(first)
	var chosen []string
	switch what {
	case pickMinority:
		chosen = nodes[:1+d.IntN(max(1, (len(nodes)-1)/2))]
	case pickHalf:
		chosen = nodes[:len(nodes)/2]
	case pickOrg:
		chosen = orgMembers(d.Plan, d.Plan.Nodes[first].Org)
	case pickBlocking:
		chosen = d.Plan.Names(quorums.New(d.Plan).RandomBlocking(d.Rand, first))
	}
	if len(chosen) == 0 {
		return nodes[:1]
	}
	return chosen
}

func orgMembers(p *plan.Plan, org string) (names []string) {
	for _, node := range p.Nodes {
		if org != "" && node.Org == org {
			names = append(names, node.Name)
		}
	}
	return names
}
