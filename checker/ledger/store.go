package ledger

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
)

// store is the checker's own copy of what a log does to the state. It takes every
// command as signed, which is for Validity to judge.
type store struct {
	applied map[plan.ID]uint64
	lists   map[int64]*list
	// hash is the sum of the lists' hashes.
	hash uint64
}

type list struct {
	values []int64
	hash   uint64
}

func newStore() *store { return &store{applied: map[plan.ID]uint64{}, lists: map[int64]*list{}} }

func (s *store) execute(batch command.Batch) {
	for c, err := range batch.All() {
		if err == nil && c.Seq > s.applied[c.Client] {
			s.applied[c.Client] = c.Seq
			s.apply(c.Op)
		}
	}
}

func (s *store) apply(op plan.Op) {
	l := s.lists[op.Key]
	if l == nil {
		l = &list{}
		s.lists[op.Key] = l
	}
	s.hash -= l.hash
	switch op.Kind {
	case plan.Write:
		l.replace(op.Key, op.Value)
	case plan.CAS:
		if op.Old == 0 && len(l.values) == 0 || op.Old != 0 && slices.Equal(l.values, []int64{op.Old}) {
			l.replace(op.Key, op.Value)
		}
	case plan.Append:
		l.push(op.Key, op.Value)
	case plan.Transfer:
		l.transfer(op)
	}
	s.hash += l.hash
}

func (l *list) transfer(op plan.Op) {
	bank := append([]int64{0, 0}, slices.Repeat([]int64{plan.OpeningBalance}, plan.Accounts)...)
	copy(bank, l.values)
	made, cheque, balances := &bank[0], &bank[1], bank[2:]
	if 0 < op.Value && op.Value <= balances[op.From] && (op.Old == 0 || op.Old > *cheque) {
		*made, *cheque = *made+1, max(*cheque, op.Old)
		balances[op.From] -= op.Value
		balances[op.To] += op.Value
		l.replace(op.Key, bank...)
	}
}

func (l *list) replace(key int64, values ...int64) {
	l.values, l.hash = l.values[:0], 0
	for _, value := range values {
		l.push(key, value)
	}
}

func (l *list) push(key, value int64) {
	l.values = append(l.values, value)
	for _, word := range [...]int64{key, value} {
		// One round of SplitMix64.
		x := l.hash + uint64(word) + 0x9e3779b97f4a7c15
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		l.hash = x ^ x>>31
	}
}
