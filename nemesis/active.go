package nemesis

import (
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
)

// The roles that every protocol has.
const (
	// RoleAll is every node.
	RoleAll = "all"
	// RoleTrigger is the node that reached the fault's point.
	RoleTrigger = "trigger"
)

// The points that every protocol has. A step's When may name them, and a point of the protocol's own with that name comes first.
const (
	// PointNewHeight is reached by the first honest node to decide a height.
	PointNewHeight = "new-height"
	// PointAnswer is reached by the nodes whose replies make a client's operation succeed.
	PointAnswer = "answer"
)

// Active is a step of the plan while it is in force, with its names and roles turned into nodes.
type Active struct {
	*plan.Fault
	// Plan must not be changed.
	Plan *plan.Plan
	// Targets, Groups, Links and Splits are the nodes that the step's keys of those names stand for.
	Targets plan.Set
	Groups  []plan.Set
	Links   [][2]plan.ID
	Splits  [][]plan.Set
	// Turn counts the times that the step's Every has passed.
	Turn int
	// Attempt counts the times that an insisting fault hit nothing and started again.
	Attempt int
	// Victims holds the nodes that died in the fault's trap. If none had by the
	// deadline, the harness chooses one, and sets TrapMissed.
	Victims    plan.Set
	TrapMissed bool
}

// Everyone returns all nodes, twins among them.
func (f *Active) Everyone() plan.Set { return plan.FirstN(len(f.Plan.Nodes)) }

// TargetsOrAll returns Everyone if the step names no target.
func (f *Active) TargetsOrAll() plan.Set {
	if len(f.Target) == 0 {
		return f.Everyone()
	}
	return f.Targets
}

// Names lists the nodes for a description.
func (f *Active) Names(nodes plan.Set) string { return strings.Join(f.Plan.Names(nodes), ", ") }

// Around puts the rule once on each link that touches a target, or without a target on every link.
func (f *Active) Around(rule LinkRule) []LinkRule {
	targets := f.TargetsOrAll()
	outgoing, incoming := rule, rule
	outgoing.From = targets
	outgoing.To = f.Everyone()
	incoming.From = f.Everyone().Without(targets)
	incoming.To = targets
	return []LinkRule{outgoing, incoming}
}

// Cut returns the rules of a partition: between the step's groups, on its links, or around its targets.
func (f *Active) Cut() []LinkRule {
	if len(f.Groups) > 0 {
		return f.separate(LinkRule{LossPercent: 100}, f.Groups)
	}
	if len(f.Links) > 0 {
		return f.onLinks(LinkRule{LossPercent: 100})
	}
	targets, rest := f.sides()
	if targets.Equal(rest) {
		return []LinkRule{dropAll(targets, rest)}
	}
	return []LinkRule{dropAll(targets, rest), dropAll(rest, targets)}
}

// onLinks puts the rule on each of the step's links.
func (f *Active) onLinks(rule LinkRule) (rules []LinkRule) {
	for _, link := range f.Links {
		rule.From = plan.SetOf(link[0])
		rule.To = plan.SetOf(link[1])
		rules = append(rules, rule)
	}
	return rules
}

func (f *Active) describeLinks() string {
	links := make([]string, len(f.Links))
	for i, link := range f.Links {
		links[i] = plan.FormatLink(f.Plan.Name(link[0]), f.Plan.Name(link[1]))
	}
	return strings.Join(links, ", ")
}

func dropAll(from, to plan.Set) LinkRule { return LinkRule{From: from, To: to, LossPercent: 100} }

// sides returns the step's two groups, or else its targets and the rest.
func (f *Active) sides() (from, to plan.Set) {
	if len(f.Groups) == 2 {
		return f.Groups[0], f.Groups[1]
	}
	rest := f.Everyone().Without(f.Targets)
	if rest.Len() == 0 {
		// The targets are everybody, so they are cut off from each other.
		return f.Targets, f.Targets
	}
	return f.Targets, rest
}

// separate puts the rule on each link whose ends share no group. The nodes that
// no group holds form one more.
func (f *Active) separate(rule LinkRule, groups []plan.Set) []LinkRule {
	everyone := f.Everyone()
	rest := everyone
	for _, group := range groups {
		rest = rest.Without(group)
	}
	groups = append(slices.Clip(groups), rest)
	rules := make([]LinkRule, 0, len(groups)-1)
	for id := range everyone.All() {
		unreachable := everyone
		for _, group := range groups {
			if group.Has(id) {
				unreachable = unreachable.Without(group)
			}
		}
		// Nodes that are cut off from the same ones share a rule, which keeps the list short.
		same := slices.IndexFunc(rules, func(r LinkRule) bool { return r.To.Equal(unreachable) })
		if same >= 0 {
			rules[same].From.Add(id)
		} else if unreachable.Len() > 0 {
			rule.From = plan.SetOf(id)
			rule.To = unreachable
			rules = append(rules, rule)
		}
	}
	return rules
}

func (f *Active) describeGroups(groups []plan.Set) string {
	sides := make([][]string, len(groups))
	for i, group := range groups {
		sides[i] = f.Plan.Names(group)
	}
	return plan.FormatSplit(sides)
}

func (f *Active) describeSplits() string {
	splits := make([]string, len(f.Splits))
	for i, split := range f.Splits {
		splits[i] = "(" + f.describeGroups(split) + ")"
	}
	return strings.Join(splits, ", ")
}
