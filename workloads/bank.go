package workloads

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Bank names the workload of transfers and double spends. Each key is a bank.
const Bank = "bank"

// bankGenerator has both clients of a pair spend one cheque at the same moment,
// each to a payee of its own choice. A cheque is numbered by the time when it is
// due, so that numbers rise across all pairs.
func bankGenerator(c *choices) generator {
	transfer := func(key int64, from int, most int64) plan.Op {
		to := (from + 1 + c.IntN(plan.Accounts-1)) % plan.Accounts
		return plan.Op{Kind: plan.Transfer, Key: key, From: uint8(from), To: uint8(to), Value: 1 + c.Int64N(most)}
	}
	return func() (plan.Op, bool) {
		switch {
		case c.pair.IntN(5) == 0:
			op := transfer(drawKey(c.pair, c.plan.Workload), c.pair.IntN(plan.Accounts), plan.OpeningBalance/5)
			op.Old = 1 + c.clock.Std().Milliseconds()
			return op, false
		case c.IntN(5) < 2:
			return plan.Op{Kind: plan.Read, Key: c.key()}, false
		}
		return transfer(c.key(), c.IntN(plan.Accounts), plan.OpeningBalance), false
	}
}

// Books is the state of one bank.
type Books struct {
	Transfers, LastCheque int64
	Balances              [plan.Accounts]int64
}

// OpeningBooks returns the books of a new bank.
func OpeningBooks() (b Books) {
	for account := range b.Balances {
		b.Balances[account] = plan.OpeningBalance
	}
	return b
}

// BooksOf returns the books that an answer shows, or false if it shows none.
func BooksOf(result record.Result) (Books, bool) {
	switch v := result.Values; len(v) {
	case 0:
		return OpeningBooks(), true
	case 2 + plan.Accounts:
		return Books{Transfers: v[0], LastCheque: v[1], Balances: [plan.Accounts]int64(v[2:])}, true
	}
	return Books{}, false
}

func (b Books) String() string {
	return fmt.Sprintf("%v after transfer %d and cheque %d", b.Balances, b.Transfers, b.LastCheque)
}

// StepBank is the sequential model of one bank, in the manner of StepRegister.
func StepBank(held Books, op plan.Op, result record.Result) (next Books, legal bool) {
	want := record.OK
	switch {
	case op.Kind == plan.Read:
	case op.Kind != plan.Transfer:
		return held, false
	case op.Value <= 0, held.Balances[op.From] < op.Value, op.Old != 0 && op.Old <= held.LastCheque:
		want = record.Failed
	default:
		held.Transfers, held.LastCheque = held.Transfers+1, max(held.LastCheque, op.Old)
		held.Balances[op.From] -= op.Value
		held.Balances[op.To] += op.Value
	}
	shown, wellFormed := BooksOf(result)
	return held, result.Outcome == record.Unknown || result.Outcome == want && wellFormed && shown == held
}
