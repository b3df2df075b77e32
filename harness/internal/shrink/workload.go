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

func (s *shrinking) workload() *workloads.Workload {
	workload, _ := s.protocol.Workload(s.best.Workload.Name) // The plan is valid.
	return workload
}

// callsOf lists all clients' operations, by time.
func (s *shrinking) callsOf(p *plan.Plan) (calls []call) {
	for client := range p.Clients {
		// A script's times may go backwards, but its operations keep their order.
		var latest plan.Duration
		for _, op := range s.workload().Script(p, plan.FirstClient+plan.ID(client)) {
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
		p.Clients[i].Every = 0
		p.Clients[i].Script = nil
	}
	for _, c := range calls {
		p.Clients[c.client].Script = append(p.Clients[c.client].Script, c.ScriptedOp)
	}
}

func (s *shrinking) editCalls(p *plan.Plan, edit func(*call)) {
	calls := s.callsOf(p)
	for i := range calls {
		edit(&calls[i])
	}
	setCalls(p, calls)
}

func (s *shrinking) dropOperations() {
	// Most keys have no part in a failure, though their operations lie all over the run.
	s.removeChunks(func(p *plan.Plan) int { return len(s.keysOf(p)) }, func(p *plan.Plan, from, to int) {
		keys := s.keysOf(p)[from:to]
		dropped := func(key int64) bool { return keys[0] <= key && key <= keys[len(keys)-1] }
		setCalls(p, slices.DeleteFunc(s.callsOf(p), func(c call) bool { return slices.ContainsFunc(c.Op.Keys(), dropped) }))
	})
	s.removeChunks(func(p *plan.Plan) int { return len(s.callsOf(p)) },
		func(p *plan.Plan, from, to int) { setCalls(p, slices.Delete(s.callsOf(p), from, to)) })
	s.try(func(p *plan.Plan) { setCalls(p, s.callsOf(p)) })
	s.simplifyOperations()
}

// simplifyOperations tries the workload's simpler forms of each operation, once few are left.
func (s *shrinking) simplifyOperations() {
	const fewOperations = 64
	simplify := s.workload().Simplify
	calls := s.callsOf(s.best)
	if simplify == nil || len(calls) > fewOperations {
		return
	}
	for i := range calls {
		simpler := simplify(calls[i].Op)
		s.adoptFirst(len(simpler), func(p *plan.Plan, choice int) {
			edited := s.callsOf(p)
			edited[i].Op = simpler[choice]
			setCalls(p, edited)
		})
	}
}

func (s *shrinking) keysOf(p *plan.Plan) (keys []int64) {
	for _, c := range s.callsOf(p) {
		keys = append(keys, c.Op.Keys()...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (s *shrinking) dropClients() {
	clients := func(p *plan.Plan) int { return len(p.Clients) }
	s.removeChunks(clients, func(p *plan.Plan, from, to int) { p.Clients = slices.Delete(p.Clients, from, to) })
	// Operations that matter can often be left to another client.
	s.removeChunks(clients, func(p *plan.Plan, from, to int) {
		s.editCalls(p, func(c *call) {
			if from <= c.client && c.client < to {
				c.client = to % len(p.Clients)
			}
		})
		p.Clients = slices.Delete(p.Clients, from, to)
	})
}

// renumberWorkload gives what is left the lowest numbers. Each key costs a final read.
func (s *shrinking) renumberWorkload() {
	same := func(n int64) int64 { return n }
	s.try(func(p *plan.Plan) {
		keys := s.keysOf(p)
		rank := func(key int64) int64 { return int64(slices.Index(keys, key)) }
		s.editCalls(p, func(c *call) { c.Op = c.Op.Renumber(rank, same) })
		p.Workload.Keys = max(1, len(keys))
	}, func(p *plan.Plan) {
		numbers := map[int64]int64{0: 0}
		number := func(value int64) int64 {
			_, known := numbers[value]
			if !known {
				numbers[value] = int64(len(numbers))
			}
			return numbers[value]
		}
		s.editCalls(p, func(c *call) { c.Op = c.Op.Renumber(same, number) })
	}, func(p *plan.Plan) {
		setCalls(p, s.callsOf(p))
		for i := range p.Clients {
			p.Clients[i].Name = (plan.FirstClient + plan.ID(i)).String()
		}
	})
}
