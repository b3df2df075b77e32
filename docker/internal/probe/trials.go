package probe

import (
	"context"
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// Trial makes one mechanism act on the probe, and watches for the effect.
type Trial struct {
	// Proves says what a success shows, and Mend what to do about a failure.
	Name, Proves, Mend string
	script             func(*examination)
}

const (
	modulesMend = " on the engine's machine, since a container cannot. Until then, leave such faults out with --faults."
	queueMend   = "Run \"sudo modprobe -a nft_compat xt_NFQUEUE nfnetlink_queue\"" + modulesMend
	signalMend  = "Check that no security profile (AppArmor, SELinux, seccomp) forbids signals within a container."
	trialDelay  = 50 * time.Millisecond
)

// Trials begins with the one that all others depend on.
var Trials = []Trial{{
	Name: "containers", Proves: "two start, and reach each other and this process",
	Mend: "Run \"faultline clean\" if the engine is out of networks. The engine must grant NET_ADMIN, let containers on a " +
		"bridge network reach each other, and publish ports on this machine's 127.0.0.1.",
	script: func(x *examination) { x.hear(0); x.hear(plan.FirstClient) },
}, {
	Name: "partition", Proves: "nftables cuts a link one way, and it comes back",
	Mend: "Run \"sudo modprobe nf_tables\"" + modulesMend,
	script: func(x *examination) {
		x.disturb(runtime.LinkRule{LossPercent: 100})
		x.expectSilence(1, "a message crossed the cut")
		x.hear(0)
		x.apply(runtime.SetLinks{})
		x.hear(1)
	},
}, {
	Name: "loss", Proves: "nftables drops a share of the packets",
	Mend:   "Run \"sudo modprobe -a nf_tables nft_numgen\"" + modulesMend,
	script: func(x *examination) { x.disturb(runtime.LinkRule{LossPercent: 10}); x.hear(1) },
}, {
	Name: "delay", Proves: "NFQUEUE holds packets", Mend: queueMend,
	script: func(x *examination) {
		x.disturb(runtime.LinkRule{Delay: trialDelay})
		if took := x.hear(1); x.failure == nil && took < trialDelay {
			x.failure = fmt.Errorf("a message that was to be held for %v took %v", trialDelay, took)
		}
	},
}, {
	Name: "bandwidth", Proves: "NFQUEUE paces packets", Mend: queueMend,
	script: func(x *examination) { x.disturb(runtime.LinkRule{Bandwidth: 100_000}); x.hear(1) },
}, {
	Name: "reset", Proves: "connections break and are made again",
	Mend: "Check that no firewall on the engine's machine filters its bridge networks.",
	script: func(x *examination) {
		x.apply(runtime.ResetConnections{Node: 0, Fault: trialFault})
		x.awaitEvidence()
		x.hear(1)
	},
}, {
	Name: "pause", Proves: "SIGSTOP freezes a node, and SIGCONT lets it go on", Mend: signalMend,
	script: func(x *examination) {
		x.apply(runtime.Pause{Node: 1})
		x.expectSilence(0, "a paused node sent a message")
		x.apply(runtime.Resume{Node: 1})
		x.hear(0)
	},
}, {
	Name: "kill", Proves: "SIGKILL ends a node, and it restarts from its synced store",
	Mend: signalMend + " The engine's volumes need free space.",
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

// Run needs a runtime whose program came from Beside.
func (t *Trial) Run(ctx context.Context, rt runtime.Runtime) error {
	x := &examination{ctx: ctx}
	if x.cluster, x.failure = rt.Start(ctx, probePlan(), nil); x.failure == nil {
		x.hear(1)
		t.script(x)
	}
	return x.failure
}
