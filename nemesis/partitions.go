package nemesis

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// partition cuts its targets off from the rest, or the listed links, or every
// link whose ends share no group.
var partition = kind{
	takes:    []string{"target", "groups", "links"},
	impose:   imposeCut,
	describe: describeCut,
	check: func(_ *plan.Plan, f *plan.Fault) error {
		return exactlyOne("a target, groups or links", len(f.Target), len(f.Groups), len(f.Links))
	},
	draw: func(d *Dice, f *plan.Fault) {
		switch d.IntN(8) {
		case 0, 1:
			f.Target = d.oneTarget()
		case 2:
			f.Target = d.pick(pickMinority)
		case 3:
			f.Target = d.pick(oneOf(d, pickOrg, pickBlocking))
		case 4:
			f.Links = d.someLinks()
		default:
			f.Groups = d.Split()
		}
	},
}

// bridge leaves two halves joined by one node alone.
var bridge = shaped(func(nodes []string) [][]string {
	middle := len(nodes) / 2
	return [][]string{nodes[:middle+1], nodes[middle:]}
})

// ring lets each node reach a majority, and no two the same one.
var ring = shaped(func(nodes []string) (groups [][]string) {
	reach := max(1, (len(nodes)/2+1)/2)
	twice := slices.Concat(nodes, nodes)
	for i := range nodes {
		groups = append(groups, twice[i:i+reach+1])
	}
	return groups
})

// shaped is a partition whose overlapping groups follow from an order of the nodes.
func shaped(shape func(nodes []string) [][]string) kind {
	// Among fewer nodes these shapes cut nothing.
	const fewest = 4
	return kind{
		takes: []string{"groups"}, impose: imposeCut, describe: describeCut,
		check: func(_ *plan.Plan, f *plan.Fault) error { return exactlyOne("groups", len(f.Groups)) },
		draw: func(d *Dice, f *plan.Fault) {
			if f.Groups = shape(d.ShuffledNodes()); len(d.Plan.Nodes) < fewest {
				f.Kind = ""
			}
		},
		fill: func(d *Dice, f *plan.Fault) {
			if len(f.Groups) == 0 {
				f.Groups = shape(d.ShuffledNodes())
			}
		},
	}
}

// oneWay drops what its targets send, or what its first group sends to its second.
var oneWay = kind{
	takes: []string{"target", "groups"},
	impose: func(f *instance, w *world) {
		from, to := f.sides()
		w.rules = append(w.rules, runtime.LinkRule{Fault: f.id, LossPercent: 100, From: from, To: to})
	},
	describe: func(f *instance) string {
		from, to := f.sides()
		return fmt.Sprintf("drop all from %s to %s", f.names(from), f.names(to))
	},
	check: func(_ *plan.Plan, f *plan.Fault) error {
		if len(f.Groups) != 0 && len(f.Groups) != 2 {
			return errors.New("it takes two groups: those that are not heard, and those that do not hear them")
		}
		return exactlyOne("a target or groups", len(f.Target), len(f.Groups))
	},
	draw: func(d *Dice, f *plan.Fault) {
		if nodes := d.ShuffledNodes(); d.IntN(3) > 0 {
			cut := 1 + d.IntN(len(nodes)-1)
			f.Groups = [][]string{nodes[:cut], nodes[cut:]}
		} else {
			f.Target = d.oneTarget()
		}
	},
}

func (f *instance) sides() (from, to plan.Set) {
	if len(f.groups) == 2 {
		return f.groups[0], f.groups[1]
	}
	// Where the targets are everybody, they are cut off from each other.
	if rest := f.everyone().Without(f.targets); rest.Len() > 0 {
		return f.targets, rest
	}
	return f.targets, f.targets
}

// flap makes and heals a partition in turn, or goes through its splits.
var flap = kind{
	takes: []string{"target", "groups", "links", "splits", "every"},
	impose: func(f *instance, w *world) {
		if len(f.splits) > 0 {
			w.separate(runtime.LinkRule{Fault: f.id, LossPercent: 100}, f.splits[f.turn%len(f.splits)])
		} else if f.turn%2 == 0 {
			imposeCut(f, w)
		}
	},
	describe: func(f *instance) string {
		if len(f.splits) > 0 {
			return fmt.Sprintf("every %v, split in turn into %s", f.Every, f.describeSplits())
		}
		return fmt.Sprintf("%s, on and off every %v", describeCut(f), f.Every)
	},
	check: func(_ *plan.Plan, f *plan.Fault) error {
		return errors.Join(needsEvery(f), exactlyOne("a target, groups, links or splits", len(f.Target), len(f.Groups), len(f.Links), len(f.Splits)))
	},
	draw: func(d *Dice, f *plan.Fault) {
		f.For = d.Share(20, 60)
		f.Every = d.Between(f.For/20, f.For/3)
		if d.IntN(2) == 0 {
			f.Splits = d.Splits(2 + d.IntN(5))
		} else {
			partition.draw(d, f)
		}
	},
}

// MostRounds bounds the splits of a round partition.
const MostRounds = 64

// roundPartition applies to each message the split that its protocol round selects.
var roundPartition = kind{
	takes: []string{"splits"},
	impose: func(f *instance, w *world) {
		w.rules = slices.Grow(w.rules, len(f.splits)*len(f.splits[0]))
		for i, split := range f.splits {
			w.separate(runtime.LinkRule{Fault: f.id, Rounds: runtime.Rounds{Period: uint8(len(f.splits)), Mask: 1 << i}}, split)
		}
	},
	describe: func(f *instance) string { return "round by round, split into " + f.describeSplits() },
	check: func(_ *plan.Plan, f *plan.Fault) error {
		if len(f.Splits) < 1 || len(f.Splits) > MostRounds {
			return fmt.Errorf(`it needs 1 to %d splits, such as splits = ["n1 n2 | n3 n4", ""]`, MostRounds)
		}
		return nil
	},
	draw: func(d *Dice, f *plan.Fault) {
		// In a swarm it starts early: once other faults have stalled the cluster, there are no rounds to cut.
		if d.swarm {
			f.At, f.For = d.Share(0, 5), d.Share(30, 90)
		}
		f.Splits = d.Splits(2 + d.IntN(5))
	},
}

func imposeCut(f *instance, w *world) {
	cut := runtime.LinkRule{Fault: f.id, LossPercent: 100}
	switch {
	case len(f.groups) > 0:
		w.separate(cut, f.groups)
	case len(f.links) > 0:
		for _, link := range f.links {
			cut.From, cut.To = plan.SetOf(link[0]), plan.SetOf(link[1])
			w.rules = append(w.rules, cut)
		}
	default:
		cut.From, cut.To = f.sides()
		w.rules = append(w.rules, cut)
		if !cut.From.Equal(cut.To) {
			cut.From, cut.To = cut.To, cut.From
			w.rules = append(w.rules, cut)
		}
	}
}

func describeCut(f *instance) string {
	switch {
	case len(f.groups) > 0:
		return "split into " + f.describeGroups(f.groups)
	case len(f.links) > 0:
		links := make([]string, len(f.links))
		for i, link := range f.links {
			links[i] = f.plan.Name(link[0]) + linkArrow + f.plan.Name(link[1])
		}
		return "cut " + strings.Join(links, ", ")
	}
	return "cut off " + f.names(f.targets)
}

// separate puts the rule on each link whose ends share no group. The nodes that
// no group holds form one more.
func (w *world) separate(rule runtime.LinkRule, groups []plan.Set) {
	everyone := plan.FirstN(len(w.nodes))
	rest := everyone
	for _, group := range groups {
		rest = rest.Without(group)
	}
	first := len(w.rules)
	for id := range everyone.All() {
		unreachable := everyone
		for _, group := range append(slices.Clip(groups), rest) {
			if group.Has(id) {
				unreachable = unreachable.Without(group)
			}
		}
		// Nodes that are cut off from the same ones share a rule, which keeps the list short.
		if same := slices.IndexFunc(w.rules[first:], func(r runtime.LinkRule) bool { return r.To.Equal(unreachable) }); same >= 0 {
			w.rules[first+same].From.Add(id)
		} else if unreachable.Len() > 0 {
			rule.From, rule.To = plan.SetOf(id), unreachable
			w.rules = append(w.rules, rule)
		}
	}
}
