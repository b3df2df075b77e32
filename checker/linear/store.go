package linear

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/workloads"
)

// storeOp is an operation of the replicated store, with its result.
type storeOp = *record.Operation

// storeModel fills in what the models of all workloads have in common.
func storeModel[State comparable](init State, step func(State, plan.Op, record.Result) (State, bool)) *model[State, storeOp] {
	return &model[State, storeOp]{
		init:     init,
		step:     func(held State, o storeOp) (State, bool) { return step(held, o.Op, o.Result) },
		observes: observes,
		alike:    func(a, b storeOp) bool { return a.Op == b.Op },
	}
}

func observes(o storeOp) bool { return o.Op.Kind == plan.Read || o.Result.Outcome == record.Failed }

// checkStore judges the subject by the model of a workload. value words what a register holds.
func checkStore(workload string, s subject[storeOp], value func(int64) string, o Options) finding.Finding {
	switch workload {
	case workloads.Register:
		m := register(0)
		m.show = value
		return check(m, s, o)
	case workloads.Append, workloads.Set:
		return check(growing(workload == workloads.Append), s, o)
	case workloads.Bank:
		return check(bank(), s, o)
	}
	return finding.Finding{Verdict: finding.Error, Summary: fmt.Sprintf("The workload %q has no sequential model.", workload)}
}
