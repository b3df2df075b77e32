package nemesis

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// quorumChange has honest operators give their nodes another quorum set, and then their own again.
var quorumChange = Kind{
	Name:     QuorumChange,
	Needs:    plan.QuorumSets | plan.Messages,
	Keys:     []string{"target", "quorum"},
	Demand:   func(f *Active) Demands { return Demands{Reconfigured: f.Targets} },
	Describe: func(f *Active) string { return fmt.Sprintf("have %s trust %v", f.Names(f.Targets), f.Quorum) },
	Check: func(p *plan.Plan, f *plan.Fault) error {
		switch {
		case f.Quorum == nil:
			return errors.New(`it needs a quorum set, such as quorum = "3 of (n1, n2, n3, n4)"`)
		case f.Permanent:
			return errors.New("it cannot be permanent: progress is promised under the nodes' own quorum sets")
		}
		members := p.Names(plan.FirstN(p.Members()))
		return errors.Join(needsTarget(p, f), f.Quorum.Validate(members))
	},
	Draw:   drawQuorumChange,
	Counts: []int{1},
	Pinned: true,
}

// drawQuorumChange tries another node's set, a stricter one and a flat one, and takes the first that stays safe.
func drawQuorumChange(d *Dice, f *plan.Fault) error {
	corrupt, lost := d.faultySoFar()
	honest := plan.FirstN(d.Plan.Members()).Without(corrupt).Without(lost).IDs()
	if len(honest) == 0 {
		return errors.New("no honest node is left")
	}
	id := OneOf(d, honest...)
	own := d.Plan.QuorumOf(id)
	another := d.Plan.QuorumOf(OneOf(d, honest...))
	stricter := own
	stricter.Threshold = min(own.Threshold+1, len(own.Nodes)+len(own.Inner))
	candidates := []plan.QuorumSet{another, stricter, plan.ByzantineQuorum(own.Everyone())}
	f.Target = plan.Names{d.Plan.Name(id)}
	for _, i := range d.Perm(len(candidates)) {
		f.Quorum = &candidates[i]
		f.At = min(f.At, d.Share(50, 50))
		trial := *d.Plan
		trial.Faults = append(slices.Clip(trial.Faults), *f)
		if f.Quorum.String() != own.String() && Tolerable(&trial, corrupt, lost) {
			return nil
		}
	}
	return errors.New("no other quorum set was found that stays inside the fault model")
}

// sybil lets in strangers who run the protocol among themselves and tell everybody.
// No member trusts them, so they must change nothing.
var sybil = Kind{
	Name:     Sybil,
	Needs:    plan.QuorumSets | plan.Messages,
	Keys:     []string{"target"},
	Demand:   demandDown,
	Describe: func(f *Active) string { return "let in the strangers " + f.Names(f.Targets) },
	Check:    needsTarget,
	Draw: func(d *Dice, f *plan.Fault) error {
		f.At = d.Share(0, 30)
		f.For = 0
		return addStrangers(d, f)
	},
	Fill:      addStrangers,
	Byzantine: true,
	Arrival:   true,
}

// addStrangers adds the targets that the plan lacks or, without any, enough strangers to block a node that only counted its peers.
func addStrangers(d *Dice, f *plan.Fault) error {
	p := d.Plan
	members := p.Names(plan.FirstN(p.Members()))
	if len(f.Target) == 0 {
		for range min(len(members)/2+1, plan.MaxNodes-len(p.Nodes)) {
			f.Target = append(f.Target, fmt.Sprint("sybil", len(members)+len(f.Target)+1))
		}
	}
	if len(f.Target) == 0 {
		return fmt.Errorf("a plan holds at most %d nodes", plan.MaxNodes)
	}
	stranger := plan.Node{Quorum: new(plan.ByzantineQuorum(f.Target))}
	if slices.ContainsFunc(p.Nodes, func(n plan.Node) bool { return len(n.Peers) > 0 }) {
		stranger.Peers = slices.Concat(members, f.Target)
	}
	for _, name := range f.Target {
		_, known := p.Find(name)
		if !known {
			stranger.Name = name
			p.Nodes = slices.Insert(p.Nodes, p.Members(), stranger)
		}
	}
	return nil
}
