package nemesis

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// partition cuts its targets off from the rest or, given groups, cuts every link
// whose ends share no group. Groups may overlap, which makes bridges and rings.
var partition = kind{
	impose: func(f *instance, w *world) {
		cut := runtime.LinkRule{Fault: f.id, LossPercent: 100}
		if len(f.Groups) == 0 {
			w.addBothWays(cut, f.targets, f.everyone().Without(f.targets))
			return
		}
		for id, reach := range reachable(f.plan, f.Groups) {
			cut.From, cut.To = plan.SetOf(plan.ID(id)), f.everyone().Without(reach)
			w.rules = append(w.rules, cut)
		}
	},
	describe: func(f *instance) string {
		if len(f.Groups) == 0 {
			return "cut off " + f.targetNames()
		}
		return "split into " + describeGroups(f.Groups)
	},
	check: func(f *plan.Fault) error {
		if (len(f.Groups) == 0) == (len(f.Target) == 0) {
			return errors.New("a partition needs either a target or groups")
		}
		return nil
	},
	draw: func(d *dice, f *plan.Fault) {
		nodes := d.shuffledNodes()
		half := len(nodes) / 2
		switch d.IntN(3) {
		case 0:
			f.Target = d.oneTarget()
		case 1:
			f.Target = nodes[:max(1, d.IntN(half+1))]
		default:
			f.Groups = [][]string{nodes[:half], nodes[half:]}
		}
	},
}

// reachable returns, for each node, the nodes that share a group with it. The
// nodes that no group names form one more.
func reachable(p *plan.Plan, groups [][]string) []plan.Set {
	reach := make([]plan.Set, len(p.Nodes))
	unnamed := plan.FirstN(len(p.Nodes))
	for _, names := range groups {
		group := p.SetOf(names)
		unnamed = unnamed.Without(group)
		for id := range group.All() {
			reach[id] = reach[id].Union(group)
		}
	}
	for id := range unnamed.All() {
		reach[id] = unnamed
	}
	return reach
}

func describeGroups(groups [][]string) string {
	sides := make([]string, len(groups))
	for i, group := range groups {
		sides[i] = strings.Join(group, " ")
	}
	return strings.Join(sides, " | ")
}

// delay holds all that its targets send or receive, or without a target all traffic.
var delay = kind{
	impose: func(f *instance, w *world) {
		w.addAround(f, runtime.LinkRule{Fault: f.id, Delay: f.Delay.Std(), Jitter: f.Jitter.Std()})
	},
	describe: func(f *instance) string {
		return fmt.Sprintf("delay %s by %v plus up to %v", f.linkNames(), f.Delay, f.Jitter)
	},
	check: func(f *plan.Fault) error {
		if f.Delay+f.Jitter == 0 {
			return errors.New(`it needs a delay or a jitter, such as delay = "50ms"`)
		}
		return nil
	},
	draw: func(d *dice, f *plan.Fault) {
		f.Target = d.someTargetsOrAll()
		f.Delay = d.between(10*time.Millisecond, 120*time.Millisecond)
		f.Jitter = d.between(time.Millisecond, f.Delay.Std())
	},
}

func (w *world) addBothWays(rule runtime.LinkRule, a, b plan.Set) {
	rule.From, rule.To = a, b
	w.rules = append(w.rules, rule)
	rule.From, rule.To = b, a
	w.rules = append(w.rules, rule)
}

// addAround puts the rule once on each link that touches a target.
func (w *world) addAround(f *instance, rule runtime.LinkRule) {
	targets := f.targets
	if len(f.Target) == 0 {
		targets = f.everyone()
	}
	rule.From, rule.To = targets, f.everyone()
	w.rules = append(w.rules, rule)
	rule.From, rule.To = f.everyone().Without(targets), targets
	w.rules = append(w.rules, rule)
}

func (f *instance) linkNames() string {
	if len(f.Target) == 0 {
		return "all links"
	}
	return "the links of " + f.targetNames()
}
