package jepsen

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

const (
	// jepsensTotal is the :total-amount of Jepsen's bank test, unless a test sets another.
	jepsensTotal = 100
	// mostUncertain bounds the transfers of which every subset is tried.
	mostUncertain = 12
)

// doubtOpeningTotals makes a pass inconclusive if a bank may have lost or gained money before its first read.
func (r *Result) doubtOpeningTotals(first map[string]statement, operations []operation) {
	early := map[string][]*operation{}
	for i := range operations {
		o := &operations[i]
		key := o.key.String()
		s, found := first[key]
		if found && o.f == "transfer" && o.Call.Call < s.read.Return {
			early[key] = append(early[key], o)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(early)) {
		s := first[key]
		if s.total.Cmp(big.NewInt(jepsensTotal)) == 0 || openedEvenly(s.read, early[key]) {
			continue
		}
		r.Verdict = finding.Inconclusive
		r.Cause = "unknown total"
		r.Summary = fmt.Sprintf("Every read shows a total of %v, but transfers began before the first read (%s), and may already "+
			"have changed the total. Give --total-amount with the sum that the test started with.", s.total, s.read.source())
		return
	}
}

// transfer moves an amount between two accounts, named as a read names them.
type transfer struct {
	from, to string
	amount   int64
}

// openedEvenly reports whether undoing the transfers that the read may show leaves the same balance in every
// account, and whether no other even opening would explain the read, with a transfer that changed only one account.
func openedEvenly(read *operation, transfers []*operation) bool {
	balances := map[string]int64{}
	for account, balance := range balancesIn(read.result) {
		balances[accountName(account)], _ = wholeAmount(balance)
	}
	var uncertain []transfer
	halves := map[change]bool{}
	for _, o := range transfers {
		t, isValid := transferOf(o.argument, balances)
		if isValid && t.amount != 0 {
			halves[change{t.from, -t.amount}] = true
			halves[change{t.to, t.amount}] = true
		}
		switch {
		case o.outcome == record.Failed:
		case !isValid:
			return false
		case o.Unknown || o.Return > read.Call.Call:
			uncertain = append(uncertain, t)
		default:
			t.undo(balances, 1)
		}
	}
	if len(uncertain) > mostUncertain || !canBeEven(balances, uncertain) {
		return false
	}
	for lost := range halves {
		// Only such an amount leaves a total that the accounts can share evenly.
		if lost.amount%int64(len(balances)) != 0 {
			continue
		}
		repaired := maps.Clone(balances)
		repaired[lost.account] += lost.amount
		if canBeEven(repaired, uncertain) {
			return false
		}
	}
	return true
}

// change is what a transfer adds to one of its accounts.
type change struct {
	account string
	amount  int64
}

// accountName drops the quotes that JSON puts around the keys of a read, and not around a transfer's accounts.
func accountName(text string) string { return strings.Trim(text, `"`) }

func transferOf(argument value, balances map[string]int64) (t transfer, isValid bool) {
	from, _ := argument.field("from")
	to, _ := argument.field("to")
	amount, _ := argument.field("amount")
	t = transfer{from: accountName(from.String()), to: accountName(to.String())}
	t.amount, isValid = wholeAmount(amount)
	_, hasFrom := balances[t.from]
	_, hasTo := balances[t.to]
	return t, isValid && hasFrom && hasTo
}

func (t transfer) undo(balances map[string]int64, times int64) {
	balances[t.from] += times * t.amount
	balances[t.to] -= times * t.amount
}

// canBeEven reports whether undoing some of the transfers makes all balances equal.
func canBeEven(balances map[string]int64, transfers []transfer) bool {
	if len(transfers) == 0 {
		amounts := slices.Collect(maps.Values(balances))
		return slices.Min(amounts) == slices.Max(amounts)
	}
	if canBeEven(balances, transfers[1:]) {
		return true
	}
	transfers[0].undo(balances, 1)
	defer transfers[0].undo(balances, -1)
	return canBeEven(balances, transfers[1:])
}
