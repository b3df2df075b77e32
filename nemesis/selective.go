package nemesis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/nemesis/messages"
)

// The network faults that pick messages by type and round.
const (
	DropMessages plan.FaultKind = "drop-messages"
	HoldMessages plan.FaultKind = "hold-messages"
)

var selectionParams = []string{messages.TypesParam, messages.RoundsParam, messages.PeriodParam}

// MessageKinds returns the faults that a description of a protocol's messages gives.
// Without one, codec is nil, and the system lacks what they need.
func MessageKinds(codec *messages.Codec) []Kind {
	s := selective{codec}
	return []Kind{
		s.linkKind(DropMessages), s.linkKind(HoldMessages),
		s.attackKind(byzantine.Equivocate), s.attackKind(byzantine.Mutate), s.attackKind(byzantine.OutOfTurn),
	}
}

// selective builds the kinds of fault that pick some of a protocol's messages.
type selective struct{ codec *messages.Codec }

func (s selective) linkKind(name plan.FaultKind) Kind {
	k := Kind{
		Name:     name,
		Needs:    plan.Messages | plan.MessageTypes,
		Keys:     []string{"target", "groups", "links", "percent"},
		Params:   selectionParams,
		Demand:   s.demandLinks,
		Describe: s.describeLinks,
		Check:    s.checkLinks,
		Draw:     s.drawLinks,
		Weight:   3,
		Counts:   []int{1, 2, 3, 5},
	}
	if name == HoldMessages {
		k.Keys = append(k.Keys, "every")
		k.Weight = 2
	}
	return k
}

// selection widens with each attempt of an insisting fault that hit nothing,
// since a run may send no message at all of a rare type.
func (s selective) selection(f *Active) runtime.Selection {
	selection, _ := s.codec.Selection(f.Fault) // The step was checked.
	const percentPerAttempt = 5
	selection.OthersPercent = min(selection.Percent, percentPerAttempt*max(0, f.Attempt-1))
	return selection
}

// attemptsOnSomeLinks is how often an insisting fault may hit nothing before it covers every link.
const attemptsOnSomeLinks = 6

func (s selective) demandLinks(f *Active) Demands {
	rule := &runtime.SelectiveRule{Selection: s.selection(f), Hold: f.Kind == HoldMessages, Turn: f.Turn}
	links := f.Cut()
	if everywhere(f.Fault) || f.Attempt >= attemptsOnSomeLinks {
		links = []LinkRule{{From: f.Everyone(), To: f.Everyone()}}
	}
	for i, link := range links {
		links[i] = LinkRule{From: link.From, To: link.To, Selective: rule}
	}
	return Demands{Links: links}
}

func everywhere(f *plan.Fault) bool { return len(f.Target)+len(f.Groups)+len(f.Links) == 0 }

func (s selective) describeLinks(f *Active) string {
	text := "drop "
	if f.Kind == HoldMessages {
		text = "hold "
	}
	text += describeSelection(s.selection(f))
	switch {
	case f.Attempt >= attemptsOnSomeLinks:
		text += " on all links"
	case len(f.Groups) > 0:
		text += " between " + f.describeGroups(f.Groups)
	case len(f.Links) > 0:
		text += " on " + f.describeLinks()
	default:
		text += " on " + f.linkNames()
	}
	if f.Every > 0 {
		text += fmt.Sprintf(", and release them every %v", f.Every)
	}
	return text
}

func describeSelection(s runtime.Selection) string {
	text := strings.TrimSpace(strings.Join(s.Types, ", ") + " messages")
	if s.Percent < 100 {
		text = fmt.Sprintf("%d%% of %s", s.Percent, text)
	}
	if len(s.Rounds) > 0 {
		text += " of rounds " + formatRounds(s.Rounds)
		if s.Period > 0 {
			text += fmt.Sprintf(" modulo %d", s.Period)
		}
	}
	if s.OthersPercent > 0 {
		text += fmt.Sprintf(" and %d%% of the others", s.OthersPercent)
	}
	return text
}

func formatRounds(rounds []uint64) string { return strings.Trim(fmt.Sprint(rounds), "[]") }

func (s selective) checkLinks(p *plan.Plan, f *plan.Fault) error {
	if f.Kind == HoldMessages && f.Permanent {
		return fmt.Errorf("it would never release its messages; use %s", DropMessages)
	}
	if everywhere(f) {
		return s.checkSelection(p, f)
	}
	return cmp.Or(exactlyOne("target, groups and links", len(f.Target), len(f.Groups), len(f.Links)), s.checkSelection(p, f))
}

func (s selective) checkSelection(_ *plan.Plan, f *plan.Fault) error {
	_, err := s.codec.Selection(f)
	return err
}

func (s selective) drawLinks(d *Dice, f *plan.Fault) error {
	switch d.IntN(6) {
	case 0:
	case 1:
		f.Target = d.OneTarget()
	case 2:
		f.Groups = d.Split()
	case 3:
		f.Links = d.someLinks()
	default:
		f.Links = linksInto(d)
	}
	s.drawSelection(d, f)
	f.Percent = OneOf(d, 0, 0, 0, 50)
	if f.Kind == HoldMessages && d.IntN(2) == 0 {
		f.Every = d.Between(f.For/20, f.For/3)
	}
	return nil
}

// linksInto draws all the links into some nodes, so that a step of the protocol reaches only the others.
func linksInto(d *Dice) (links []string) {
	nodes := d.ShuffledNodes()
	for _, to := range nodes[:1+d.IntN(len(nodes)-1)] {
		links = append(links, linksTo(to, nodes)...)
	}
	slices.Sort(links)
	return links
}

func linksTo(to string, senders []string) (links []string) {
	for _, from := range senders {
		if from != to {
			links = append(links, plan.FormatLink(from, to))
		}
	}
	return links
}

// drawTypes favours few types, so that the protocol goes on with a step missing.
func (s selective) drawTypes(d *Dice) plan.Settings {
	types := slices.Clone(s.codec.Types)
	d.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
	types = types[:OneOf(d, 1, 1+d.IntN((len(types)+1)/2))]
	slices.Sort(types)
	return plan.Settings{messages.TypesParam: plan.Setting(strings.Join(types, " "))}
}

func (s selective) drawSelection(d *Dice, f *plan.Fault) {
	f.Params = s.drawTypes(d)
	if !s.codec.Capabilities.Has(plan.Rounds) || d.IntN(2) == 0 {
		return
	}
	period := 2 + d.IntN(5)
	var rounds []uint64
	for _, round := range d.Perm(period)[:1+d.IntN(period-1)] {
		rounds = append(rounds, uint64(round))
	}
	slices.Sort(rounds)
	f.Params[messages.RoundsParam] = plan.Setting(formatRounds(rounds))
	f.Params[messages.PeriodParam] = plan.Setting(strconv.Itoa(period))
}

func (s selective) attackKind(name plan.FaultKind) Kind {
	k := AttackKind(name)
	k.Needs |= plan.Signing
	k.Keys = append(k.Keys, "percent")
	k.Params = selectionParams
	k.Weight = 3
	k.Describe = func(f *Active) string {
		if f.Percent == 0 && len(f.Params) == 0 {
			return describeAttack(f)
		}
		return describeAttack(f) + ", in " + describeSelection(s.selection(f))
	}
	k.Check = func(p *plan.Plan, f *plan.Fault) error {
		if twoFaced(f) && (f.Percent != 0 || len(f.Params) > 0) {
			return errors.New("with groups it runs a second copy of the node, and takes neither percent nor params")
		}
		return cmp.Or(needsTarget(p, f), s.checkSelection(p, f))
	}
	k.Draw = func(d *Dice, f *plan.Fault) error {
		err := drawAttack(d, f)
		if twoFaced(f) {
			return err
		}
		if d.Swarm && d.IntN(2) == 0 {
			s.drawSelection(d, f)
		} else {
			f.Percent = OneOf(d, 0, 50, 20)
		}
		return err
	}
	return k
}

func twoFaced(f *plan.Fault) bool { return f.Kind == byzantine.Equivocate && len(f.Groups) > 0 }
