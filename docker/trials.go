package docker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// trial makes one mechanism act on the probe, and watches for the effect.
type trial struct {
	name, proves, mend string
	script             func(*examination)
}

const (
	modulesMend = " on the engine's machine, since a container cannot. Until then, leave such faults out with --faults."
	queueMend   = "Run \"sudo modprobe -a nft_compat xt_NFQUEUE nfnetlink_queue\"" + modulesMend
	signalMend  = "Check that no security profile (AppArmor, SELinux, seccomp) forbids signals within a container."
	trialDelay  = 50 * time.Millisecond
)

// trials begins with the one that all others depend on.
var trials = []trial{{
	name: "containers", proves: "two start, and reach each other and this process",
	mend: "Run \"faultline clean\" if the engine is out of networks. The engine must grant NET_ADMIN, let containers on a " +
		"bridge network reach each other, and publish ports on this machine's 127.0.0.1.",
	script: func(x *examination) { x.hear(0); x.hear(plan.FirstClient) },
}, {
	name: "partition", proves: "nftables cuts a link one way, and it comes back",
	mend: "Run \"sudo modprobe nf_tables\"" + modulesMend,
	script: func(x *examination) {
		x.disturb(runtime.LinkRule{LossPercent: 100})
		x.expectSilence(1, "a message crossed the cut")
		x.hear(0)
		x.apply(runtime.SetLinks{})
		x.hear(1)
	},
}, {
	name: "loss", proves: "nftables drops a share of the packets",
	mend:   "Run \"sudo modprobe -a nf_tables nft_numgen\"" + modulesMend,
	script: func(x *examination) { x.disturb(runtime.LinkRule{LossPercent: 10}); x.hear(1) },
}, {
	name: "delay", proves: "NFQUEUE holds packets", mend: queueMend,
	script: func(x *examination) {
		x.disturb(runtime.LinkRule{Delay: trialDelay})
		if took := x.hear(1); x.failure == nil && took < trialDelay {
			x.failure = fmt.Errorf("a message that was to be held for %v took %v", trialDelay, took)
		}
	},
}, {
	name: "bandwidth", proves: "NFQUEUE paces packets", mend: queueMend,
	script: func(x *examination) { x.disturb(runtime.LinkRule{Bandwidth: 100_000}); x.hear(1) },
}, {
	name: "reset", proves: "connections break and are made again",
	mend: "Check that no firewall on the engine's machine filters its bridge networks.",
	script: func(x *examination) {
		x.apply(runtime.ResetConnections{Node: 0, Fault: trialFault})
		x.awaitEvidence()
		x.hear(1)
	},
}, {
	name: "pause", proves: "SIGSTOP freezes a node, and SIGCONT lets it go on", mend: signalMend,
	script: func(x *examination) {
		x.apply(runtime.Pause{Node: 1})
		x.expectSilence(0, "a paused node sent a message")
		x.apply(runtime.Resume{Node: 1})
		x.hear(0)
	},
}, {
	name: "kill", proves: "SIGKILL ends a node, and it restarts from its synced store",
	mend: signalMend + " The engine's volumes need free space.",
	script: func(x *examination) {
		x.apply(runtime.Kill{Node: 0})
		x.expectSilence(1, "a killed node sent a message")
		x.apply(runtime.Boot{Node: 0})
		x.expect("the node did not find its store again", func(e record.Event) bool { return isPoint(e, 0, restoredPoint) })
		x.hear(1)
	},
}}

const (
	trialFault plan.FaultID = 1
	trialWait               = 20 * time.Second
)

func (t *trial) run(ctx context.Context, rt *Runtime) error {
	x := &examination{ctx: ctx}
	if x.cluster, x.failure = rt.Start(ctx, probePlan(), nil); x.failure == nil {
		x.hear(1)
		t.script(x)
	}
	return x.failure
}

// examination drives the probe's cluster. After the first failure its methods do nothing.
type examination struct {
	ctx     context.Context
	cluster runtime.Cluster
	failure error
}

func (x *examination) apply(action runtime.Action) {
	if x.failure == nil {
		x.failure = x.cluster.Apply(x.ctx, action)
	}
}

// disturb puts the rule on the link from the first node to the second.
func (x *examination) disturb(rule runtime.LinkRule) {
	rule.Fault, rule.From, rule.To = trialFault, plan.SetOf(0), plan.SetOf(1)
	x.apply(runtime.SetLinks{Rules: []runtime.LinkRule{rule}})
	x.awaitEvidence()
}

func (x *examination) awaitEvidence() {
	x.expect("the fault had no effect", func(record.Event) (acted bool) {
		acted, x.failure = x.cluster.Acted(x.ctx, trialFault)
		return acted
	})
}

// watch reports whether wanted news comes in time.
func (x *examination) watch(wait time.Duration, wanted func(record.Event) bool) bool {
	for deadline := x.cluster.Now() + wait; x.failure == nil && x.cluster.Now() < deadline; {
		e, news, err := x.cluster.Next(x.ctx, deadline)
		if x.failure = err; news && wanted(e) {
			return true
		}
	}
	return false
}

func (x *examination) expect(complaint string, wanted func(record.Event) bool) {
	if !x.watch(trialWait, wanted) && x.failure == nil {
		x.failure = errors.New(complaint)
	}
}

// freshMessage matches the arrival of a message that is sent from now on.
func (x *examination) freshMessage(to plan.ID) func(record.Event) bool {
	now := x.cluster.Now()
	return func(e record.Event) bool { return isPoint(e, to, heardPoint) && time.Duration(e.Num) > now }
}

// hear waits for a fresh message to reach the actor, and returns the time that it took.
func (x *examination) hear(to plan.ID) (took time.Duration) {
	fresh := x.freshMessage(to)
	x.expect(fmt.Sprintf("no message reached %v within %v", to, trialWait), func(e record.Event) bool {
		took = e.At - time.Duration(e.Num)
		return fresh(e)
	})
	return took
}

func (x *examination) expectSilence(to plan.ID, complaint string) {
	if x.watch(4*trialDelay, x.freshMessage(to)) {
		x.failure = errors.New(complaint)
	}
}
