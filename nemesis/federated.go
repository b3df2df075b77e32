package nemesis

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// quorumChange has honest operators give their nodes another quorum set, and then their own again.
var quorumChange = kind{
	takes: []string{"target", "quorum"},
	impose: func(f *instance, w *world) {
		for id := range f.targets.All() {
			w.nodes[id].trust = f
		}
	},
	describe: func(f *instance) string { return fmt.Sprintf("have %s trust %v", f.names(f.targets), f.Quorum) },
	check: func(p *plan.Plan, f *plan.Fault) error {
		switch {
		case f.Quorum == nil:
			return errors.New(`it needs a quorum set, such as quorum = "3 of (n1, n2, n3, n4)"`)
		case f.Permanent:
			return errors.New("it cannot be permanent: progress is promised under the nodes' own quorum sets")
		}
		return errors.Join(needsTarget(p, f), f.Quorum.Validate(p.Names(plan.FirstN(p.Members()))))
	},
	draw:   drawQuorumChange,
	pinned: true, federated: true,
}

// drawQuorumChange tries another node's set, a stricter one and a flat one, and takes the first that stays safe.
func drawQuorumChange(d *Dice, f *plan.Fault) {
	corrupt, lost := d.faulty()
	honest := plan.FirstN(d.Plan.Members()).Without(corrupt).Without(lost).IDs()
	if len(honest) > 0 {
		id := oneOf(d, honest...)
		own := d.Plan.QuorumOf(id)
		stricter := own
		stricter.Threshold = min(own.Threshold+1, len(own.Nodes)+len(own.Inner))
		candidates := []plan.QuorumSet{d.Plan.QuorumOf(oneOf(d, honest...)), stricter, plan.ByzantineQuorum(own.Everyone())}
		for _, i := range d.Perm(len(candidates)) {
			f.Target, f.Quorum, f.At = plan.Names{d.Plan.Name(id)}, &candidates[i], min(f.At, d.Share(50, 50))
			trial := *d.Plan
			trial.Faults = append(slices.Clip(trial.Faults), *f)
			if f.Quorum.String() != own.String() && tolerable(&trial, corrupt, lost) {
				return
			}
		}
	}
	f.Kind = ""
}

// sybil lets in a crowd that runs the protocol among itself and tells everybody.
// No member trusts it, so it must change nothing.
var sybil = kind{
	takes:    []string{"target"},
	impose:   kill.impose,
	describe: func(f *instance) string { return "let in the strangers " + f.names(f.targets) },
	check:    needsTarget,
	draw: func(d *Dice, f *plan.Fault) {
		f.At, f.For = d.Share(0, 30), 0
		d.addCrowd(f)
	},
	fill:     func(d *Dice, f *plan.Fault) { d.addCrowd(f) },
	corrupts: true, arrival: true, federated: true,
}

// addCrowd adds the targets that the plan lacks or, without any, enough strangers to block a node that counted heads.
func (d *Dice) addCrowd(f *plan.Fault) {
	p := d.Plan
	members := p.Names(plan.FirstN(p.Members()))
	if len(f.Target) == 0 {
		for range min(len(members)/2+1, plan.MaxNodes-len(p.Nodes)) {
			f.Target = append(f.Target, fmt.Sprint("sybil", len(members)+len(f.Target)+1))
		}
	}
	stranger := plan.Node{Quorum: new(plan.ByzantineQuorum(f.Target))}
	if slices.ContainsFunc(p.Nodes, func(n plan.Node) bool { return len(n.Peers) > 0 }) {
		stranger.Peers = slices.Concat(members, f.Target)
	}
	for _, stranger.Name = range f.Target {
		if _, known := p.Find(stranger.Name); !known {
			p.Nodes = slices.Insert(p.Nodes, p.Members(), stranger)
		}
	}
}

// countStrangersHeard replaces the evidence of the crowd's start with what it said to the others.
func (f *instance) countStrangersHeard(trace []record.Event) {
	var heard uint64
	for i := range trace {
		if e := &trace[i]; e.Kind == record.Receive && f.targets.Has(e.Peer) && !f.targets.Has(e.Actor) {
			heard++
		}
	}
	f.evidence = nil
	f.count("strangers' messages delivered", heard)
}
