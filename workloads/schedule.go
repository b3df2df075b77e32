package workloads

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// Script lists the operations of a client of a valid plan, final reads aside.
// With them as its Script and an Every of zero, the client runs the same way.
func Script(p *plan.Plan, client plan.ID) []plan.ScriptedOp {
	var script []plan.ScriptedOp
	next := schedule(p, client)
	for step, ok := next(); ok; step, ok = next() {
		script = append(script, step)
	}
	return script
}

// schedule yields a client's operations until one is due at or after the plan's
// duration. They depend on neither timing nor the other clients.
func schedule(p *plan.Plan, client plan.ID) func() (plan.ScriptedOp, bool) {
	spec := p.Clients[client-plan.FirstClient]
	if len(spec.Script) > 0 || spec.Every <= 0 {
		return scripted(spec.Script, p.Duration)
	}
	chance := &choices{
		Rand: plan.Stream(p.Seed, "client", spec.Name), keys: p.Workload.Keys, lastValue: int64(client-plan.FirstClient) + 1,
	}
	draw := known[p.Workload.Name].generator(chance)
	var step plan.ScriptedOp
	var clock plan.Duration
	return func() (plan.ScriptedOp, bool) {
		// The clock moves for a hurried operation too, which keeps the average at Every.
		clock += 1 + plan.Duration(chance.Uint64N(2*uint64(spec.Every)-1))
		var hurried bool
		if step.Op, hurried = draw(); !hurried {
			step.At = clock
		}
		return step, 0 <= step.At && step.At < p.Duration
	}
}

func scripted(script []plan.ScriptedOp, end plan.Duration) func() (plan.ScriptedOp, bool) {
	if late := slices.IndexFunc(script, func(step plan.ScriptedOp) bool { return step.At >= end }); late >= 0 {
		script = script[:late]
	}
	return func() (step plan.ScriptedOp, ok bool) {
		if len(script) == 0 {
			return step, false
		}
		step, script = script[0], script[1:]
		return step, true
	}
}
