package docker

import (
	goruntime "runtime"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
)

// Traits implements runtime.Runtime. Where a busy machine breaks these bounds, the trace holds Lag events.
func (r *Runtime) Traits(p *plan.Plan) runtime.Traits {
	const (
		scheduling   = 20 * time.Millisecond
		verification = 3 * time.Millisecond
		// A lifted fault resets the connections that it choked, and TCP repeats a lost opening after a second.
		reconnection = 2*host.Redial + time.Second
	)
	delay := scheduling + 2*host.HealthySync + forAllPairs(p, verification)
	recovery := delay + runtime.HeldAtHeal(p) + bootTime(p) + reconnection
	if r.serverRun(p) != nil {
		recovery += backOff(p)
	}
	return runtime.Traits{Name: runtime.Docker, Crypto: plan.RealCrypto, Delay: delay, Recovery: recovery}
}

// backOff bounds the silence of a connection that nobody resets at the heal. TCP
// doubles its wait at each loss, so it may wait for as long again as the faults lasted.
func backOff(p *plan.Plan) time.Duration {
	const longestInLinux = 2 * time.Minute
	return min(p.Duration.Std(), longestInLinux)
}

// bootTime bounds the time from a Boot action to the node's first step.
func bootTime(p *plan.Plan) time.Duration {
	const processStart, keyCheck = 500 * time.Millisecond, 10 * time.Millisecond
	return processStart + forAllPairs(p, keyCheck)
}

// forAllPairs is the time in which every node can do some work for every other, sharing the machine's cores.
func forAllPairs(p *plan.Plan, work time.Duration) time.Duration {
	nodes, cores := len(p.Nodes), goruntime.NumCPU()
	return time.Duration(nodes*((nodes+cores-1)/cores)) * work
}
