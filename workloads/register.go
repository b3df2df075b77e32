package workloads

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Register names the workload of reads, writes and compare-and-sets.
const Register = "register"

// registerGenerator cannot look at replies, or its operations would depend on
// timing. So most of its compare-and-sets hurry after the client's own write and
// expect that value: they succeed unless another client comes between.
func registerGenerator(c *choices) generator {
	var last plan.Op
	written := map[int64]int64{}
	return func() (plan.Op, bool) {
		hurried := last.Kind == plan.Write && c.IntN(3) > 0
		switch roll := c.IntN(20); {
		case hurried:
			last = plan.Op{Kind: plan.CAS, Key: last.Key}
		case roll < 12:
			last = plan.Op{Kind: plan.Read, Key: c.key()}
			return last, false
		case roll < 19:
			last = plan.Op{Kind: plan.Write, Key: c.key()}
		default:
			last = plan.Op{Kind: plan.CAS, Key: c.key()}
		}
		if last.Kind == plan.CAS {
			last.Old = written[last.Key]
		}
		last.Value = c.freshValue()
		written[last.Key] = last.Value
		return last, hurried
	}
}

// StepRegister is the sequential model of one key, which holds 0 at first. It
// reports whether the result can follow from what the key held, and what the key
// holds next. An unknown outcome can always follow: the operation runs unobserved.
func StepRegister(held int64, op plan.Op, result record.Result) (next int64, legal bool) {
	want := record.OK
	switch {
	case op.Kind == plan.Read:
		seen, wellFormed := RegisterValue(result)
		return held, result.Outcome == record.Unknown || wellFormed && seen == held
	case op.Kind == plan.Write, op.Kind == plan.CAS && op.Old == held:
		held = op.Value
	case op.Kind == plan.CAS:
		want = record.Failed
	default:
		return held, false
	}
	return held, result.Outcome == record.Unknown || result.Outcome == want && len(result.Values) == 0
}

// RegisterValue returns what a read saw, 0 for nothing, or false for a result
// that no register can give.
func RegisterValue(result record.Result) (int64, bool) {
	if len(result.Values) == 1 {
		return result.Values[0], result.Outcome == record.OK && result.Values[0] != 0
	}
	return 0, result.Outcome == record.OK && len(result.Values) == 0
}
