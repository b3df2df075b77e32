package workloads

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// The workloads whose keys grow by unique elements. The order of the elements
// counts in a list, and not in a set.
const (
	Append = "append"
	Set    = "set"
)

// growingGenerator makes one operation in so many a read. A read returns all that
// its key holds, so reads thin out as the keys grow, or a long run's record would
// grow with the square of its length.
func growingGenerator(readOneIn int) func(*choices) generator {
	const elementsPerOperation = 200
	return func(c *choices) generator {
		added := 0
		return func() (plan.Op, bool) {
			length := added * len(c.plan.Clients) / c.plan.Workload.Keys
			if c.IntN(readOneIn+length/elementsPerOperation) == 0 {
				return plan.Op{Kind: plan.Read, Key: c.key()}, false
			}
			added++
			return plan.Op{Kind: plan.Append, Key: c.key(), Value: c.freshValue()}, false
		}
	}
}

// Contents stands for a list or a set of any size, so that a search can store
// millions. The zero value is the empty one.
type Contents struct {
	Len    int
	digest uint64
}

// StepList is the sequential model of one list, in the manner of StepRegister.
func StepList(held Contents, op plan.Op, result record.Result) (next Contents, legal bool) {
	return held.step(op, result, func(digest uint64, element int64) uint64 { return hashElement(element, digest) })
}

// StepSet is StepList for any order. An element that a read holds twice must have been added twice.
func StepSet(held Contents, op plan.Op, result record.Result) (next Contents, legal bool) {
	return held.step(op, result, func(digest uint64, element int64) uint64 { return digest + hashElement(element, 0) })
}

func (c Contents) step(op plan.Op, result record.Result, add func(uint64, int64) uint64) (Contents, bool) {
	unknown, ok := result.Outcome == record.Unknown, result.Outcome == record.OK
	switch {
	case op.Kind == plan.Append:
		return Contents{c.Len + 1, add(c.digest, op.Value)}, unknown || ok && len(result.Values) == 0
	case op.Kind != plan.Read || !ok || len(result.Values) != c.Len:
		return c, unknown && op.Kind == plan.Read
	}
	var seen uint64
	for _, element := range result.Values {
		seen = add(seen, element)
	}
	return c, seen == c.digest
}

func hashElement(element int64, after uint64) uint64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], uint64(element))
	binary.LittleEndian.PutUint64(both[8:], after)
	return xxh3.Hash(both[:])
}
