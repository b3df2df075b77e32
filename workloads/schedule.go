package workloads

import (
	"math/rand/v2"
	"slices"
	"strconv"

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

// FinalReads lists a client's share of the reads that end a run. Each client has one at least, and so has each key.
func FinalReads(p *plan.Plan, client plan.ID) (reads []plan.Op) {
	for key := int(client-plan.FirstClient) % p.Workload.Keys; key < p.Workload.Keys; key += len(p.Clients) {
		reads = append(reads, plan.Op{Kind: plan.Read, Key: int64(key)})
	}
	return reads
}

// FinalWrite shows that a healed cluster takes writes, where its final reads need not pass through a log.
// It changes a key that the client has just read, so it hides nothing. Each try has a value of its own.
func FinalWrite(p *plan.Plan, client plan.ID, try int) plan.Op {
	const aboveDrawnValues = 2_000_000_000
	op := FinalReads(p, client)[0]
	if op.Kind = known[p.Workload.Name].kinds[1]; op.Kind == plan.Transfer {
		op.To, op.Value = 1, 1
	} else {
		op.Value = aboveDrawnValues + int64(try)*plan.MaxClients + int64(client-plan.FirstClient)
	}
	return op
}

// schedule yields a client's operations until one is due at or after the plan's
// duration. They depend on neither timing nor the other clients.
func schedule(p *plan.Plan, client plan.ID) func() (plan.ScriptedOp, bool) {
	spec := p.Clients[client-plan.FirstClient]
	if len(spec.Script) > 0 || spec.Every <= 0 {
		return scripted(spec.Script, p.Duration)
	}
	w, index := known[p.Workload.Name], int(client-plan.FirstClient)
	chance := &choices{Rand: plan.Stream(p.Seed, "client", spec.Name), plan: p, lastValue: int64(index) + 1}
	if chance.pair = chance.Rand; w.paired {
		// An odd client out joins the last pair.
		chance.pair = plan.Stream(p.Seed, "pair", strconv.Itoa(min(index, len(p.Clients)-2)/2))
	}
	draw := w.generator(chance)
	var step plan.ScriptedOp
	return func() (plan.ScriptedOp, bool) {
		// The clock moves for a hurried operation too, which keeps the average at Every.
		chance.clock += 1 + plan.Duration(chance.pair.Uint64N(2*uint64(spec.Every)-1))
		var hurried bool
		if step.Op, hurried = draw(); !hurried {
			step.At = chance.clock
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

// choices is the chance of one client, from which its generator draws.
type choices struct {
	*rand.Rand
	// pair gives both clients of a pair the same draws, as long as they draw alike.
	pair *rand.Rand
	plan *plan.Plan
	// clock is when the operation being drawn is due.
	clock plan.Duration
	// lastValue starts at the client's number and grows by the greatest number of clients.
	lastValue int64
}

func (c *choices) key() int64 { return drawKey(c.Rand, c.plan.Workload) }

func drawKey(chance *rand.Rand, w plan.Workload) int64 {
	if w.Skew > 0 && chance.IntN(100) < w.Skew {
		return int64(chance.IntN((w.Keys + 9) / 10))
	}
	return int64(chance.IntN(w.Keys))
}

// freshValue is never 0, and no other call of any client returns it.
func (c *choices) freshValue() int64 {
	c.lastValue += plan.MaxClients
	return c.lastValue
}
