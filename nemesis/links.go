package nemesis

import (
	"errors"
	"fmt"

	"github.com/faultline/faultline/harness/plan"
)

// The faults of this file act on all that their targets send or receive, or
// without a target on all traffic between nodes.

// delay can also hold one direction alone: what its first group sends to its second, or what its links carry.
var delay = Kind{
	Name:     Delay,
	Needs:    plan.Packets,
	Keys:     []string{"target", "groups", "links", "delay", "jitter"},
	Demand:   demandDelay,
	Describe: describeDelay,
	Check: func(p *plan.Plan, f *plan.Fault) error {
		if len(f.Groups) != 0 && len(f.Groups) != 2 {
			return errors.New("it takes two groups: the senders whose traffic is delayed, and then the receivers")
		}
		if len(f.Groups)+len(f.Links) == 0 {
			return needsDelay(p, f)
		}
		return errors.Join(needsDelay(p, f), exactlyOne("a target, groups or links", len(f.Target), len(f.Groups), len(f.Links)))
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.someTargetsOrAll()
		f.Delay = d.Between(10*ms, 120*ms)
		f.Jitter = d.Between(ms, f.Delay)
		// With the other direction prompt, a delay can outlast an election and the cluster still commit.
		if d.Swarm && d.IntN(2) == 0 {
			f.Target = nil
			f.Groups = d.cutInTwo(d.ShuffledNodes())
			f.Delay = OneOf(d, f.Delay, d.Share(5, 30))
		}
		return nil
	},
}

func demandDelay(f *Active) Demands {
	rule := LinkRule{Delay: f.Delay.Std(), Jitter: f.Jitter.Std()}
	switch {
	case len(f.Groups) > 0:
		rule.From, rule.To = f.sides()
		return Demands{Links: []LinkRule{rule}}
	case len(f.Links) > 0:
		return Demands{Links: f.onLinks(rule)}
	}
	return Demands{Links: f.Around(rule)}
}

func describeDelay(f *Active) string {
	links := f.linkNames()
	switch {
	case len(f.Groups) > 0:
		from, to := f.sides()
		links = fmt.Sprintf("all from %s to %s", f.Names(from), f.Names(to))
	case len(f.Links) > 0:
		links = f.describeLinks()
	}
	return fmt.Sprintf("delay %s by %v plus up to %v", links, f.Delay, f.Jitter)
}

var loss = Kind{
	Name:     Loss,
	Needs:    plan.Packets,
	Keys:     []string{"target", "percent"},
	Demand:   func(f *Active) Demands { return Demands{Links: f.Around(LinkRule{LossPercent: f.Percent})} },
	Describe: func(f *Active) string { return fmt.Sprintf("lose %d%% on %s", f.Percent, f.linkNames()) },
	Check:    needsPercent,
	Draw:     drawPercent(10, 25, 50),
	Weight:   2,
}

var duplicate = Kind{
	Name:     Duplicate,
	Needs:    plan.Messages,
	Keys:     []string{"target", "percent"},
	Demand:   func(f *Active) Demands { return Demands{Links: f.Around(LinkRule{DuplicatePercent: f.Percent})} },
	Describe: func(f *Active) string { return fmt.Sprintf("duplicate %d%% on %s", f.Percent, f.linkNames()) },
	Check:    needsPercent,
	Draw:     drawPercent(20, 50, 100),
}

func drawPercent(percents ...int) func(*Dice, *plan.Fault) error {
	return func(d *Dice, f *plan.Fault) error {
		f.Target = d.someTargetsOrAll()
		f.Percent = OneOf(d, percents...)
		return nil
	}
}

var reorder = Kind{
	Name:  Reorder,
	Needs: plan.Messages,
	Keys:  []string{"target", "percent", "delay"},
	Demand: func(f *Active) Demands {
		return Demands{Links: f.Around(LinkRule{ReorderPercent: f.Percent, ReorderWindow: f.Delay.Std()})}
	},
	Describe: func(f *Active) string {
		return fmt.Sprintf("let %d%% on %s be overtaken for up to %v", f.Percent, f.linkNames(), f.Delay)
	},
	Check: func(p *plan.Plan, f *plan.Fault) error {
		if f.Delay == 0 {
			return errors.New(`it needs the longest time that a message is held back, such as delay = "50ms"`)
		}
		return needsPercent(p, f)
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.someTargetsOrAll()
		f.Percent = OneOf(d, 20, 50, 80)
		f.Delay = d.Between(10*ms, 300*ms)
		return nil
	},
	Weight: 2,
}

var bandwidth = Kind{
	Name:     Bandwidth,
	Needs:    plan.Packets,
	Keys:     []string{"target", "bandwidth"},
	Demand:   func(f *Active) Demands { return Demands{Links: f.Around(LinkRule{Bandwidth: f.Bandwidth})} },
	Describe: func(f *Active) string { return fmt.Sprintf("cap %s at %v each", f.linkNames(), f.Bandwidth) },
	Check: func(_ *plan.Plan, f *plan.Fault) error {
		if f.Bandwidth < slowestCap {
			return fmt.Errorf(`it needs a bandwidth of at least %v, such as bandwidth = "100kbit"`, slowestCap)
		}
		return nil
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.someTargetsOrAll()
		f.Bandwidth = OneOf[plan.Bandwidth](d, 50_000, 200_000, 1_000_000)
		return nil
	},
}

// slowestCap lets a full packet pass within the second for which a capped link queues.
const slowestCap plan.Bandwidth = 16_000

// reset breaks its targets' connections, once or again at every turn.
var reset = Kind{
	Name:   Reset,
	Needs:  plan.Messages,
	Keys:   []string{"target", "every"},
	Demand: func(f *Active) Demands { return Demands{Reset: f.TargetsOrAll()} },
	Describe: func(f *Active) string {
		if f.Every > 0 {
			return fmt.Sprintf("reset %s every %v", f.linkNames(), f.Every)
		}
		return "reset " + f.linkNames()
	},
	Draw: func(d *Dice, f *plan.Fault) error {
		f.Target = d.someTargetsOrAll()
		f.Every = d.Between(f.For/20, f.For/2)
		return nil
	},
}

func (f *Active) linkNames() string {
	if len(f.Target) == 0 {
		return "all links"
	}
	return "the links of " + f.Names(f.Targets)
}
