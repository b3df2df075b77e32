package nemesis

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// partition cuts its targets off from the rest, or the listed links, or every
// link whose ends share no group.
var partition = Kind{
	Name:     Partition,
	Needs:    plan.Packets,
	Keys:     []string{"target", "groups", "links"},
	Demand:   demandCut,
	Describe: describeCut,
	Check: func(_ *plan.Plan, f *plan.Fault) error {
		return exactlyOne("a target, groups or links", len(f.Target), len(f.Groups), len(f.Links))
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		switch d.IntN(8) {
		case 0, 1:
			f.Target = d.OneTarget()
		case 2:
			f.Target = d.pick(pickMinority)
		case 3:
			f.Target = d.pick(OneOf(d, pickOrg, pickBlocking))
		case 4:
			f.Links = d.someLinks()
		default:
			f.Groups = d.Split()
		}
		return nil
	},
	Weight: 4,
	Counts: []int{1, 2, 3, 4},
}

// bridge leaves two halves joined by one node alone.
var bridge = overlappingGroups(Bridge, func(nodes []string) [][]string {
	middle := len(nodes) / 2
	return [][]string{nodes[:middle+1], nodes[middle:]}
})

// ring lets each node reach a majority, and no two the same one.
var ring = overlappingGroups(Ring, func(nodes []string) (groups [][]string) {
	reach := max(1, (len(nodes)/2+1)/2)
	twice := slices.Concat(nodes, nodes)
	for i := range nodes {
		groups = append(groups, twice[i:i+reach+1])
	}
	return groups
})

// overlappingGroups is a partition whose groups follow from an order of the nodes.
func overlappingGroups(name plan.FaultKind, shape func(nodes []string) [][]string) Kind {
	draw := func(d *Dice, f *plan.Fault) error {
		// Among fewer nodes these shapes cut nothing.
		const fewest = 4
		if len(f.Groups) > 0 {
			return nil
		}
		if len(d.Plan.Nodes) < fewest {
			return fmt.Errorf("at least %d nodes are needed, and there are %d", fewest, len(d.Plan.Nodes))
		}
		f.Groups = shape(d.ShuffledNodes())
		return nil
	}
	return Kind{
		Name:     name,
		Needs:    plan.Packets,
		Keys:     []string{"groups"},
		Demand:   demandCut,
		Describe: describeCut,
		Check:    func(_ *plan.Plan, f *plan.Fault) error { return exactlyOne("groups", len(f.Groups)) },
		Draw:     draw,
		Fill:     draw,
	}
}

// oneWay drops what its targets send, or what its first group sends to its second.
var oneWay = Kind{
	Name:   OneWay,
	Needs:  plan.Packets,
	Keys:   []string{"target", "groups"},
	Demand: func(f *Active) Demands { return Demands{Links: []LinkRule{dropAll(f.sides())}} },
	Describe: func(f *Active) string {
		from, to := f.sides()
		return fmt.Sprintf("drop all from %s to %s", f.Names(from), f.Names(to))
	},
	Check: func(_ *plan.Plan, f *plan.Fault) error {
		if len(f.Groups) != 0 && len(f.Groups) != 2 {
			return errors.New("it takes two groups: the senders whose packets are dropped, and then the receivers")
		}
		return exactlyOne("a target or groups", len(f.Target), len(f.Groups))
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		nodes := d.ShuffledNodes()
		if d.IntN(3) == 0 {
			f.Target = d.OneTarget()
			return nil
		}
		f.Groups = d.cutInTwo(nodes)
		return nil
	},
}

// flap makes and heals a partition in turn, or goes through its splits.
var flap = Kind{
	Name:  Flap,
	Needs: plan.Packets,
	Keys:  []string{"target", "groups", "links", "splits", "every"},
	Demand: func(f *Active) Demands {
		if len(f.Splits) > 0 {
			split := f.Splits[f.Turn%len(f.Splits)]
			return Demands{Links: f.separate(LinkRule{LossPercent: 100}, split)}
		}
		if f.Turn%2 == 0 {
			return demandCut(f)
		}
		return Demands{}
	},
	Describe: func(f *Active) string {
		if len(f.Splits) > 0 {
			return fmt.Sprintf("every %v, split in turn into %s", f.Every, f.describeSplits())
		}
		return fmt.Sprintf("%s, on and off every %v", describeCut(f), f.Every)
	},
	Check: func(p *plan.Plan, f *plan.Fault) error {
		shape := exactlyOne("a target, groups, links or splits", len(f.Target), len(f.Groups), len(f.Links), len(f.Splits))
		return errors.Join(needsEvery(p, f), shape)
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.For = d.Share(20, 60)
		f.Every = d.Between(f.For/20, f.For/3)
		if d.IntN(2) > 0 {
			return partition.Draw(d, f)
		}
		f.Splits = d.Splits(2 + d.IntN(5))
		return nil
	},
	Weight: 2,
}

// MostRounds bounds the splits of a round partition.
const MostRounds = 64

// roundPartition applies to each message the split that its protocol round selects.
var roundPartition = Kind{
	Name:  RoundPartition,
	Needs: plan.Messages | plan.Rounds,
	Keys:  []string{"splits"},
	Demand: func(f *Active) Demands {
		rules := make([]LinkRule, 0, 2*len(f.Splits))
		for i, split := range f.Splits {
			rounds := runtime.Rounds{Period: uint8(len(f.Splits)), Mask: 1 << i}
			rules = append(rules, f.separate(LinkRule{Rounds: rounds}, split)...)
		}
		return Demands{Links: rules}
	},
	Describe: func(f *Active) string { return "round by round, split into " + f.describeSplits() },
	Check: func(_ *plan.Plan, f *plan.Fault) error {
		if len(f.Splits) < 1 || len(f.Splits) > MostRounds {
			return fmt.Errorf(`it needs 1 to %d splits, such as splits = ["n1 n2 | n3 n4", ""]`, MostRounds)
		}
		return nil
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		// In a swarm it starts early: once other faults have stalled the cluster, there are no rounds to cut.
		if d.Swarm {
			f.At = d.Share(0, 5)
			f.For = d.Share(30, 90)
		}
		f.Splits = d.Splits(2 + d.IntN(5))
		return nil
	},
	Counts: []int{1},
}

func demandCut(f *Active) Demands { return Demands{Links: f.Cut()} }

func describeCut(f *Active) string {
	switch {
	case len(f.Groups) > 0:
		return "split into " + f.describeGroups(f.Groups)
	case len(f.Links) > 0:
		return "cut " + f.describeLinks()
	}
	return "cut off " + f.Names(f.Targets)
}
