package faults

import (
	"errors"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/internal/membership"
	"github.com/faultline/faultline/nemesis"
)

// verbOf returns the request that a kind of fault makes, or "" if it makes none.
func (n *Nemesis) verbOf(kind plan.FaultKind) operator.Verb {
	if slices.Contains(n.Operator, operator.Verb(kind)) {
		return operator.Verb(kind)
	}
	return ""
}

func (n *Nemesis) model(p *plan.Plan) membership.Model {
	corrupt, lost := n.Faulty(p)
	return membership.Model{Byzantine: corrupt, Lost: lost, CrashOnly: n.CrashOnly}
}

// followMembership makes the guarantee follow the configuration, if the plan has spares or changes it.
func (n *Nemesis) followMembership(p *plan.Plan, g *record.Guarantee) {
	changes := slices.ContainsFunc(p.Faults, func(f plan.Fault) bool { return membership.Changes(n.verbOf(f.Kind)) })
	if changes || len(n.Operator) > 0 && spares(p).Len() > 0 {
		model := n.model(p)
		g.Reconfigurable = &record.Reconfigurable{Lost: model.Lost, CrashOnly: n.CrashOnly}
		g.Progress = membership.NewTracker(p, model).MustProgress()
		g.ServesClients = g.Progress.Len() > 0
	}
}

func spares(p *plan.Plan) plan.Set {
	return plan.FirstN(p.Members()).Without(record.InitialConfiguration(p).Voters)
}

// AddSpares adds nodes that run from the start, outside the configuration.
func AddSpares(p *plan.Plan, count int) {
	for id := plan.ID(p.Members()); count > 0; id++ {
		_, taken := p.Find(id.String())
		if !taken {
			p.Nodes = slices.Insert(slices.Clip(p.Nodes), p.Members(), plan.Node{Name: id.String()})
			count--
		}
	}
}

// drawSpares gives the kinds that add a member somebody to add. A swarm sometimes has a removed member come back instead.
func (s *scheduler) drawSpares(kinds []plan.FaultKind) {
	adds := slices.ContainsFunc(kinds, func(kind plan.FaultKind) bool {
		verb := s.nemesis.verbOf(kind)
		return verb == operator.Add || verb == operator.AddLearner || verb == operator.Promote && s.understands(operator.AddLearner)
	})
	if !adds || s.mix.FixedSpares || spares(s.Plan).Len() > 0 {
		return
	}
	s.reseed("spares")
	switch {
	case !s.Swarm:
		AddSpares(s.Plan, 1)
	case s.understands(operator.Remove):
		AddSpares(s.Plan, nemesis.OneOf(s.Dice, 0, 1, 1, 2))
	default:
		AddSpares(s.Plan, nemesis.OneOf(s.Dice, 1, 2))
	}
}

func (s *scheduler) understands(verb operator.Verb) bool {
	return slices.Contains(s.nemesis.Operator, verb)
}

// changeSequence is the configuration that the requests so far lead to, if all are carried out in order.
type changeSequence struct {
	*scheduler
	model         membership.Model
	configuration record.Configuration
	asked         membership.Voters
	// lastAt is the time of the last change.
	lastAt plan.Duration
}

// aimRequests gives each random request, in the order of time, a target for which it makes sense.
// It adds the step that a request needs before it, and drops a request that has no room.
func (s *scheduler) aimRequests(scripted int) (leftOut []LeftOut) {
	if len(s.nemesis.Operator) == 0 {
		return nil
	}
	p := s.Plan
	s.reseed("operator")
	initial := record.InitialConfiguration(p)
	q := changeSequence{scheduler: s, model: s.nemesis.model(p), configuration: initial, asked: membership.Exactly(initial.Voters)}
	for _, f := range p.Faults[:scripted] {
		for id := range p.SetOf(f.Target).All() {
			q.apply(operator.Request{Verb: s.nemesis.verbOf(f.Kind), Member: id}, 0)
		}
	}
	drawn := slices.Clone(p.Faults[scripted:])
	p.Faults = p.Faults[:scripted]
	for _, f := range drawn {
		verb := s.nemesis.verbOf(f.Kind)
		if membership.Changes(verb) || verb == operator.Transfer {
			p.Faults = append(p.Faults, q.steps(f, verb)...)
		} else {
			p.Faults = append(p.Faults, f)
		}
	}
	for _, verb := range s.nemesis.Operator {
		isKind := func(f plan.Fault) bool { return f.Kind == plan.FaultKind(verb) }
		if slices.ContainsFunc(drawn, isKind) && !slices.ContainsFunc(p.Faults[scripted:], isKind) {
			leftOut = append(leftOut, LeftOut{plan.FaultKind(verb), errors.New("that would leave the fault model, whichever member it is applied to")})
		}
	}
	return leftOut
}

// preparations lists, for a verb, the requests after which it makes sense.
var preparations = map[operator.Verb][]operator.Verb{
	operator.Add:        {operator.Remove},
	operator.AddLearner: {operator.Remove},
	operator.Promote:    {operator.AddLearner, operator.Demote},
	operator.Remove:     {operator.Add, operator.AddLearner},
	operator.Demote:     {operator.Add, operator.Promote},
}

// steps returns the fault with a target, behind the step that prepares for it if it needs one.
func (q *changeSequence) steps(f plan.Fault, verb operator.Verb) []plan.Fault {
	members := q.Perm(q.Plan.Members())
	for _, id := range members {
		r := operator.Request{Verb: verb, Member: plan.ID(id)}
		if q.fits(r) {
			return []plan.Fault{q.step(f, r)}
		}
	}
	verbs := slices.Clone(preparations[verb])
	q.Shuffle(len(verbs), func(i, j int) { verbs[i], verbs[j] = verbs[j], verbs[i] })
	for _, before := range verbs {
		for _, id := range members {
			first := operator.Request{Verb: before, Member: plan.ID(id)}
			second := operator.Request{Verb: verb, Member: plan.ID(id)}
			trial := *q
			trial.apply(first, 0)
			if q.understands(before) && q.fits(first) && trial.fits(second) {
				preparation := plan.Fault{Kind: plan.FaultKind(before), At: min(f.At, q.Between(q.lastAt, f.At)), Insist: true}
				return []plan.Fault{q.step(preparation, first), q.step(f, second)}
			}
		}
	}
	return nil
}

func (q *changeSequence) fits(r operator.Request) bool {
	goal, changes := membership.Goal(r.Verb)
	leaves := changes && (goal == membership.Outside || r.Verb == operator.Demote)
	// A node that is gone for good is worth removing, and no more.
	useful := leaves || !q.model.Lost.Has(r.Member)
	return useful && membership.Applies(q.configuration, r) && q.model.Allows(q.Plan, q.asked, r)
}

// step aims some removals at whoever leads, since a leader that removes itself is the hard case.
func (q *changeSequence) step(f plan.Fault, r operator.Request) plan.Fault {
	f.Target = plan.Names{q.Plan.Name(r.Member)}
	losesVote := (r.Verb == operator.Remove || r.Verb == operator.Demote) && q.asked.Certain.Without(q.model.Faulty()).Has(r.Member)
	if losesVote && slices.Contains(q.Roles, operator.Leader) && q.IntN(3) == 0 {
		f.Target = plan.Names{operator.Leader}
	}
	q.apply(r, f.At)
	return f
}

func (q *changeSequence) apply(r operator.Request, at plan.Duration) {
	if membership.Changes(r.Verb) {
		q.configuration = membership.Apply(q.configuration, r)
		q.asked = q.asked.After(r)
		q.lastAt = at
	}
}
