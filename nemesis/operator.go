package nemesis

import (
	"errors"
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/operator"
)

// OperatorKind returns the fault that makes one of an operator's requests. It demands
// nothing of the cluster: the harness asks until the request is carried out.
func OperatorKind(verb operator.Verb) Kind {
	k := Kind{
		Name:     plan.FaultKind(verb),
		Keys:     []string{"target"},
		Demand:   func(*Active) Demands { return Demands{} },
		Describe: func(f *Active) string { return describeRequest(verb, f) },
		Check:    checkRequest,
		// The scheduler picks the targets, since each depends on the requests before it.
		Draw: func(_ *Dice, f *plan.Fault) error {
			f.For = 0
			return nil
		},
	}
	switch verb {
	case operator.Remove:
		k.Weight = 2
	case operator.Transfer:
		k.Weight = 2
		k.Counts = []int{1, 2, 3}
	case operator.Snapshot, operator.Compact:
		k.Keys = []string{"target", "every"}
		k.Check = checkNotPermanent
		k.Draw = drawMaintenance
		k.Weight = 2
	}
	return k
}

func checkRequest(p *plan.Plan, f *plan.Fault) error {
	if len(f.Target) != 1 || f.Target[0] == RoleAll {
		return errors.New(`it needs one target, such as target = "n1"`)
	}
	id, isNode := p.Find(f.Target[0])
	if isNode && p.Identity(id) != id {
		return fmt.Errorf("%s is a twin; name the member that it copies", f.Target[0])
	}
	return checkNotPermanent(p, f)
}

func checkNotPermanent(_ *plan.Plan, f *plan.Fault) error {
	if f.Permanent {
		return errors.New("it cannot be permanent: what an operator does lasts until another step undoes it")
	}
	return nil
}

// drawMaintenance often repeats, so that a node which falls behind finds the log gone.
func drawMaintenance(d *Dice, f *plan.Fault) error {
	f.Target = OneOf(d, nil, nil, d.OneTarget())
	if d.IntN(3) == 0 {
		f.For = 0
		return nil
	}
	f.For = d.Share(20, 80)
	f.Every = d.Between(f.For/20, f.For/3)
	return nil
}

func describeRequest(verb operator.Verb, f *Active) string {
	wording := map[operator.Verb]string{
		operator.Add:        "add %s as a voter",
		operator.AddLearner: "add %s as a learner",
		operator.Remove:     "remove %s from the configuration",
		operator.Promote:    "promote %s to a voter",
		operator.Demote:     "demote %s to a learner",
		operator.Transfer:   "transfer leadership to %s",
		operator.Snapshot:   "take a snapshot on %s",
		operator.Compact:    "compact the log of %s",
	}
	text := fmt.Sprintf(wording[verb], f.Names(f.TargetsOrAll()))
	if f.Every > 0 {
		text += fmt.Sprintf(", every %v", f.Every)
	}
	return text
}
