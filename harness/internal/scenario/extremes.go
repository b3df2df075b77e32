package scenario

import (
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
)

// drawsExtremes reports whether some seeds get values far from the usual. A server's runs are too expensive for those.
func (s *Scenario) drawsExtremes(proto *registry.Entry) bool {
	return s.Swarm && s.Twins == nil && proto.Capabilities().Has(plan.Simulation)
}

// withExtremes gives some seeds slow disks, frequent snapshots, or clients that retry or give up early.
func withExtremes(c choices, seed uint64) choices {
	chance := plan.Stream(seed, "extremes")
	if chance.IntN(16) == 0 {
		c.machine.Sync = oneOf(chance, 10*ms, 20*ms)
	}
	hop := plan.Duration(c.machine.Hop())
	c.duration = max(c.duration, shortestRun(hop))
	c.workload.Timeout = max(c.workload.Timeout, usualWaitHops*hop)
	if chance.IntN(4) == 0 {
		c.workload.SnapshotEvery = oneOf(chance, 1, 2, 5, 16)
	}
	if chance.IntN(8) == 0 {
		// Retries then cross the commit of their command.
		c.workload.Retry = max(30*ms, oneOf[plan.Duration](chance, 3, 6)*hop)
		c.workload.OrderRetries = true
	}
	if chance.IntN(16) == 0 {
		c.workload.Timeout = max(300*ms, usualWaitHops*hop/2)
	}
	return c
}

// usualWaitHops is enough for a commit that takes a change of leader.
const usualWaitHops = 60

// shortestRun keeps a run on a slow machine from ending before a second change of leader.
func shortestRun(hop plan.Duration) plan.Duration { return 240 * hop / second * second }

// slowNetwork makes some seeds' network slower than the timers allow for, so that all progress
// depends on their back-off. The protocol's settings must be complete.
func (s *Scenario) slowNetwork(p *plan.Plan, proto *registry.Entry) {
	chance := plan.Stream(p.Seed, "slow network")
	if proto.SlowestHop == nil || s.Machine.Latency != nil || chance.IntN(12) > 0 {
		return
	}
	hop := plan.Duration(p.Hop())
	room := plan.Duration(proto.SlowestHop(p)) - hop
	p.Machine.Unexpected = max(0, min(room, oneOf[plan.Duration](chance, 1, 2, 4)*hop)) / ms * ms
	p.Machine.Latency += p.Machine.Unexpected
	hop += p.Machine.Unexpected
	p.Duration = valueOr(s.Duration, max(p.Duration, shortestRun(hop)))
	p.Workload.Timeout = valueOr(s.Timeout, max(p.Workload.Timeout, 2*usualWaitHops*hop))
}

// lengthen makes a few seeds long. It follows the protocol's draws, which would otherwise stretch its timers to match.
// It returns the usual duration of a seed that it has lengthened, and otherwise zero.
func (s *Scenario) lengthen(p *plan.Plan) (usual plan.Duration) {
	const oneIn, times = 128, 8
	if s.Duration != nil || plan.Stream(p.Seed, "long").IntN(oneIn) > 0 {
		return 0
	}
	usual = p.Duration
	p.Duration *= times
	// Hundreds of unknown outcomes would be more than the search for a linearization can try.
	p.Workload.Timeout = valueOr(s.Timeout, max(p.Workload.Timeout, usual))
	return usual
}
