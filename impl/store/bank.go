package store

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// The places in a bank's list.
const (
	transfersMade = iota
	lastCheque
	firstBalance
	bankLength = firstBalance + plan.Accounts
)

func (s *state) transfer(op plan.Op) record.Result {
	held := s.cells[op.Key].values
	var bank [bankLength]int64
	for account := range plan.Accounts {
		bank[firstBalance+account] = plan.OpeningBalance
	}
	copy(bank[:], held)
	from, to := &bank[firstBalance+op.From], &bank[firstBalance+op.To]
	if op.Value <= 0 || op.Value > *from || op.Old != 0 && op.Old <= bank[lastCheque] {
		return record.Result{Outcome: record.Failed, Values: held}
	}
	*from -= op.Value
	*to += op.Value
	bank[transfersMade]++
	bank[lastCheque] = max(bank[lastCheque], op.Old)
	next := cell{values: make([]int64, 0, bankLength)}
	for _, value := range bank {
		next = next.with(op.Key, value)
	}
	s.set(op.Key, next)
	return record.Result{Outcome: record.OK, Values: next.values}
}
