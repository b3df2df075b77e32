package shrink

import (
	"cmp"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/workloads"
)

// call is one operation of one client.
type call struct {
	plan.ScriptedOp
	client int
}

// callsOf lists all clients' operations, by time.
func callsOf(p *plan.Plan) (calls []call) {
	for client := range p.Clients {
		// A script's times may go backwards, but its operations keep their order.
		var latest plan.Duration
		for _, op := range workloads.Script(p, plan.FirstClient+plan.ID(client)) {
			latest = max(latest, op.At)
			calls = append(calls, call{plan.ScriptedOp{At: latest, Op: op.Op}, client})
		}
	}
	slices.SortStableFunc(calls, func(a, b call) int { return cmp.Compare(a.At, b.At) })
	return calls
}

// setCalls turns every client into a script of its calls.
func setCalls(p *plan.Plan, calls []call) {
	p.Workload.Skew = 0
	for i := range p.Clients {
		p.Clients[i].Every, p.Clients[i].Script = 0, nil
	}
	for _, c := range calls {
		p.Clients[c.client].Script = append(p.Clients[c.client].Script, c.ScriptedOp)
	}
}

func editCalls(p *plan.Plan, edit func(*call)) {
	calls := callsOf(p)
	for i := range calls {
		edit(&calls[i])
	}
	setCalls(p, calls)
}

func (w *work) dropOperations() {
	// Most keys have no part in a failure, though their operations lie all over the run.
	w.thin(func(p *plan.Plan) int { return len(keysOf(p)) }, func(p *plan.Plan, from, to int) {
		keys := keysOf(p)[from:to]
		setCalls(p, slices.DeleteFunc(callsOf(p), func(c call) bool { return keys[0] <= c.Op.Key && c.Op.Key <= keys[len(keys)-1] }))
	})
	w.thin(func(p *plan.Plan) int { return Measure(p).Operations },
		func(p *plan.Plan, from, to int) { setCalls(p, slices.Delete(callsOf(p), from, to)) })
	w.try(func(p *plan.Plan) { setCalls(p, callsOf(p)) })
}

func keysOf(p *plan.Plan) (keys []int64) {
	for _, c := range callsOf(p) {
		keys = append(keys, c.Op.Key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (w *work) dropClients() {
	clients := func(p *plan.Plan) int { return len(p.Clients) }
	w.thin(clients, func(p *plan.Plan, from, to int) { p.Clients = slices.Delete(p.Clients, from, to) })
	// Operations that matter can often be left to another client.
	w.thin(clients, func(p *plan.Plan, from, to int) {
		editCalls(p, func(c *call) {
			if from <= c.client && c.client < to {
				c.client = to % len(p.Clients)
			}
		})
		p.Clients = slices.Delete(p.Clients, from, to)
	})
}

// renumberWorkload gives what is left the lowest numbers. Each key costs a final read.
func (w *work) renumberWorkload() {
	w.try(func(p *plan.Plan) {
		keys := keysOf(p)
		editCalls(p, func(c *call) { c.Op.Key = int64(slices.Index(keys, c.Op.Key)) })
		p.Workload.Keys = max(1, len(keys))
	}, func(p *plan.Plan) {
		numbers := map[int64]int64{0: 0}
		number := func(value int64) int64 {
			if _, known := numbers[value]; !known {
				numbers[value] = int64(len(numbers))
			}
			return numbers[value]
		}
		editCalls(p, func(c *call) {
			if c.Op.Kind != plan.Transfer {
				c.Op.Old, c.Op.Value = number(c.Op.Old), number(c.Op.Value)
			}
		})
	}, func(p *plan.Plan) {
		setCalls(p, callsOf(p))
		for i := range p.Clients {
			p.Clients[i].Name = (plan.FirstClient + plan.ID(i)).String()
		}
	})
}
