package ledger

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
)

// store is the checker's own copy of what a log does to the state. It takes every
// command as signed, which is for Validity to judge.
type store struct {
	applied map[plan.ID]uint64
	answers map[commandKey]*answer
	lists   map[int64]*list
	// hash is the sum of the lists' hashes.
	hash uint64
	// workload carries out all but the four operations that the store knows.
	workload command.StateMachine
}

type list struct {
	values []int64
	hash   uint64
}

func newStore(workload command.StateMachine) *store {
	return &store{applied: map[plan.ID]uint64{}, answers: map[commandKey]*answer{}, lists: map[int64]*list{}, workload: workload}
}

// execute reports whether it knew how to carry out every command.
func (s *store) execute(height uint64, batch command.Batch) bool {
	for c, err := range batch.All() {
		if err != nil || c.Seq <= s.applied[c.Client] {
			continue
		}
		result, known := s.apply(c.Op)
		if !known {
			return false
		}
		s.noteAnswer(&c, height, result)
		s.applied[c.Client] = c.Seq
	}
	return true
}

func (s *store) noteAnswer(c *command.Command, height uint64, result record.Result) {
	previous := s.answers[keyOf(c.Client, s.applied[c.Client])]
	if previous != nil {
		previous.replacedAt = height
	}
	a := &answer{op: c.Op, height: height}
	if result.Outcome != record.Unknown {
		a.reply = command.Reply{Seq: c.Seq, Result: result}.Encode()
	}
	s.answers[keyOf(c.Client, c.Seq)] = a
}

// apply returns a result whose values last until the next call.
func (s *store) apply(op plan.Op) (result record.Result, known bool) {
	result.Outcome = record.OK
	switch op.Kind {
	case plan.Read:
		result.Values = s.Get(op.Key)
	case plan.Write:
		s.overwrite(op.Key, op.Value)
	case plan.CAS:
		held := s.Get(op.Key)
		if op.Old == 0 && len(held) == 0 || op.Old != 0 && slices.Equal(held, []int64{op.Old}) {
			s.overwrite(op.Key, op.Value)
		} else {
			result.Outcome = record.Failed
		}
	case plan.Append:
		s.Append(op.Key, op.Value)
	default:
		if s.workload == nil {
			return result, false
		}
		result = s.workload(s, op)
	}
	return result, true
}

func (s *store) list(key int64) *list {
	l := s.lists[key]
	if l == nil {
		l = &list{}
		s.lists[key] = l
	}
	return l
}

// overwrite reuses the list's memory, which is safe between two calls of the workload.
func (s *store) overwrite(key, value int64) {
	l := s.list(key)
	s.hash -= l.hash
	l.values = append(l.values[:0], value)
	l.hash = extendHash(0, key, value)
	s.hash += l.hash
}

// Get implements command.State.
func (s *store) Get(key int64) []int64 { return slices.Clip(s.list(key).values) }

// Set implements command.State.
func (s *store) Set(key int64, values ...int64) {
	l := s.list(key)
	s.hash -= l.hash
	*l = list{values: slices.Clone(values)}
	for _, value := range values {
		l.hash = extendHash(l.hash, key, value)
	}
	s.hash += l.hash
}

// Append implements command.State.
func (s *store) Append(key, value int64) {
	l := s.list(key)
	s.hash -= l.hash
	l.values = append(l.values, value)
	l.hash = extendHash(l.hash, key, value)
	s.hash += l.hash
}

func extendHash(hash uint64, key, value int64) uint64 {
	for _, word := range [...]int64{key, value} {
		// One round of SplitMix64.
		x := hash + uint64(word) + 0x9e3779b97f4a7c15
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		hash = x ^ x>>31
	}
	return hash
}
