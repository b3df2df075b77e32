package record

import (
	"fmt"
	"math"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

// Outcome is how an operation ended.
type Outcome uint8

// The outcomes.
const (
	Unknown Outcome = iota // no answer: it takes effect at any later time, or never
	OK                     // it took effect between its call and its return
	Failed                 // the store refused it at some moment between the two, and nothing changed
)

func (o Outcome) String() string { return [...]string{"unknown", "ok", "failed"}[o] }

// Result is the store's answer to an operation.
type Result struct {
	// Outcome says whether it took effect.
	Outcome Outcome
	// Values is what a read saw, or what a transfer left.
	Values []int64
}

func (r Result) String() string {
	if len(r.Values) == 0 {
		return r.Outcome.String()
	}
	return fmt.Sprint(r.Outcome, " ", r.Values)
}

// Operation is one call of one client, with its result.
type Operation struct {
	// Client made the call.
	Client plan.ID
	// Seq numbers the client's operations from 1.
	Seq uint64
	// Op is what was asked, and Result the answer.
	Op     plan.Op
	Result Result
	// AnsweredBy lists the nodes whose replies the client believed.
	AnsweredBy []plan.ID
	// Call and Return are places in the trace. They order the history, because
	// two events can share a timestamp. Without a completion, Return is the
	// trace's length.
	Call, Return int
	// Start and End are the times of Call and Return.
	Start, End time.Duration
}

// AppendOp appends an operation, which is the Data of an Invoke event.
func AppendOp(b []byte, op plan.Op) []byte {
	b = wire.AppendInt(wire.AppendInt(wire.AppendInt(append(b, byte(op.Kind)), op.Key), op.Old), op.Value)
	if op.Kind == plan.Transfer {
		b = append(b, op.From, op.To)
	}
	return b
}

// ReadOp reads what AppendOp wrote.
func ReadOp(r *wire.Reader) plan.Op {
	op := plan.Op{Kind: plan.OpKind(r.UintUpTo(uint64(plan.OpKinds - 1))), Key: r.Int(), Old: r.Int(), Value: r.Int()}
	if op.Kind == plan.Transfer {
		op.From, op.To = uint8(r.UintUpTo(plan.Accounts-1)), uint8(r.UintUpTo(plan.Accounts-1))
	}
	return op
}

// AppendResult appends a result.
func AppendResult(b []byte, result Result) []byte {
	b = wire.AppendUint(append(b, byte(result.Outcome)), uint64(len(result.Values)))
	for _, v := range result.Values {
		b = wire.AppendInt(b, v)
	}
	return b
}

// ReadResult reads what AppendResult wrote.
func ReadResult(r *wire.Reader) Result {
	result := Result{Outcome: Outcome(r.UintUpTo(uint64(Failed)))}
	if n := r.Count(); n > 0 {
		result.Values = make([]int64, n)
		for i := range result.Values {
			result.Values[i] = r.Int()
		}
	}
	return result
}

// EncodeCompletion returns the Data of a Complete event.
func EncodeCompletion(result Result, answeredBy plan.Set) []byte {
	b := AppendResult(make([]byte, 0, 24), result)
	for id := range answeredBy.All() {
		b = wire.AppendUint(b, uint64(id))
	}
	return b
}

// DecodeCompletion reads the Data of a Complete event.
func DecodeCompletion(b []byte) (Result, []plan.ID, error) {
	r := wire.NewReader(b)
	result := ReadResult(&r)
	answeredBy := make([]plan.ID, 0, len(r.Rest()))
	for len(r.Rest()) > 0 {
		answeredBy = append(answeredBy, plan.ID(r.UintUpTo(math.MaxUint16)))
	}
	return result, answeredBy, r.Finish()
}
