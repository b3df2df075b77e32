package linear

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/anishathalye/porcupine"
	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Porcupine judges by a porcupine model, whose input is a plan.Op and whose output is a
// record.Result. For the outcome record.Unknown its Step must return true, and the state
// that running the operation leaves: the search also tries leaving such an operation out.
// Without a Partition the model covers all keys together; see ByKey. A Partition must put each operation, unchanged, in one part.
func Porcupine(model porcupine.Model) Judge {
	if model.Step == nil {
		model.Step = func(state, input, output any) (bool, any) {
			return model.StepContext(context.Background(), state, input, output)
		}
	}
	return func(rec *record.Record, o Options) finding.Finding {
		known := &states{model: model, byKey: map[uint64][]*state{}}
		var triedUnknown, ranUnknown bool
		obj := NewObject(known.intern(model.Init()), func(held *state, op plan.Op, result record.Result) (*state, bool) {
			legal, next := model.Step(held.value, op, result)
			if result.Outcome == record.Unknown {
				triedUnknown = true
				ranUnknown = ranUnknown || legal
			}
			if !legal {
				return held, false
			}
			return known.intern(next), true
		})
		obj.Weight = func(held *state) int { return held.size / bytesPerStep }
		obj.Show = known.describe

		part, err := partition(model, rec.History)
		if err != nil {
			return finding.Finding{
				Verdict: finding.Error, Cause: "the model's Partition is invalid",
				Summary: fmt.Sprintf("The model's Partition %v. It must put each operation, unchanged, in exactly one part.", err),
			}
		}
		parts := splitRecord(rec, func(id int) int64 { return part[id] })
		f := obj.checkParts(rec, parts, func(number int64) string { return fmt.Sprintf("part %d of the history", number+1) }, o)
		if f.Verdict == finding.Violation && triedUnknown && !ranUnknown {
			return finding.Finding{
				Verdict: finding.Error, Cause: "the model refuses unknown outcomes",
				Summary: "The model's Step refused every operation with an unknown outcome, so its verdict means nothing. It must run such an operation, and return true.",
			}
		}
		return f
	}
}

// ByKey is the Partition of a porcupine model of one key, for operations that each touch one.
func ByKey(history []porcupine.Operation) (parts [][]porcupine.Operation) {
	byKey := map[int64][]porcupine.Operation{}
	for _, o := range history {
		key := o.Input.(plan.Op).Key
		byKey[key] = append(byKey[key], o)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		parts = append(parts, byKey[key])
	}
	return parts
}

// partition numbers the part of each operation.
func partition(model porcupine.Model, history []record.Operation) ([]int64, error) {
	part := make([]int64, len(history))
	if model.Partition == nil {
		return part, nil
	}
	operations := make([]porcupine.Operation, len(history))
	for id := range history {
		o := &history[id]
		operations[id] = porcupine.Operation{
			ClientId: int(o.Client - plan.FirstClient), Input: o.Op, Output: o.Result,
			Call: int64(o.Call), Return: int64(o.Return), Metadata: id,
		}
	}
	placed := make([]bool, len(history))
	for number, members := range model.Partition(operations) {
		for _, o := range members {
			id, isID := o.Metadata.(int)
			switch {
			case !isID || id < 0 || id >= len(history):
				return nil, errors.New("changed an operation's Metadata")
			case placed[id]:
				return nil, fmt.Errorf("repeated the operation %q", history[id].Op)
			}
			placed[id] = true
			part[id] = int64(number)
		}
	}
	missing := slices.Index(placed, false)
	if missing >= 0 {
		return nil, fmt.Errorf("left out the operation %q", history[missing].Op)
	}
	return part, nil
}

// states gives equal states one address, since the search compares with == and a model's state may hold slices.
type states struct {
	model porcupine.Model
	// byKey goes by the hash of the printed form. Equal states that print differently are searched twice, which is only slower.
	byKey map[uint64][]*state
}

type state struct {
	value any
	// size is the length of its printed form, which stands for its memory.
	size int
}

func (s *states) intern(value any) *state {
	printed := fmt.Sprint(value)
	key := xxh3.HashString(printed)
	if s.model.Hash != nil {
		key = s.model.Hash(value)
	}
	equal := s.model.Equal
	if equal == nil {
		equal = reflect.DeepEqual
	}
	for _, known := range s.byKey[key] {
		if equal(known.value, value) {
			return known
		}
	}
	fresh := &state{value: value, size: len(printed)}
	s.byKey[key] = append(s.byKey[key], fresh)
	return fresh
}

func (s *states) describe(held *state) string {
	if s.model.DescribeState == nil {
		return fmt.Sprint(held.value)
	}
	return s.model.DescribeState(held.value)
}
