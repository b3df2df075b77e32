package jepsen

import (
	"fmt"
	"maps"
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
// No history can rule that out, so a pass after early transfers says what it assumes.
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
		if openedAsUsual(s.read, early[key]) {
			continue
		}
		r.Verdict = finding.Inconclusive
		r.Cause = "unknown total"
		r.Summary = fmt.Sprintf("Every read shows a total of %v, but transfers began before the first read (%s), and may already "+
			"have changed the total. Give --total-amount with the sum that the test started with.", s.total, s.read.source())
		return
	}
	if len(early) > 0 {
		r.Summary += fmt.Sprintf(" Transfers began before that read, so this assumes that the accounts opened with equal balances, "+
			"or with %d in one of them.", jepsensTotal)
	}
}

// transfer moves an amount between two accounts, named as a read names them.
type transfer struct {
	from, to string
	amount   int64
}

// openedAsUsual reports whether undoing the transfers that the read may show leaves usual opening balances,
// and whether no other usual opening would explain the read, with a transfer that changed only one account.
func openedAsUsual(read *operation, transfers []*operation) bool {
	balances := map[string]int64{}
	var total int64
	for account, balance := range balancesIn(read.result) {
		amount, _ := wholeAmount(balance)
		balances[accountName(account)] = amount
		total += amount
	}
	var uncertain []transfer
	// repairs make up for the half of a transfer that was lost, or for the half of a failed one that took effect.
	repairs := map[change]bool{}
	for _, o := range transfers {
		t, isValid := transferOf(o.argument, balances)
		missing := t.amount
		switch {
		case o.outcome == record.Failed:
			missing = -t.amount
		case !isValid:
			return false
		case o.Unknown || o.Return > read.Call.Call:
			uncertain = append(uncertain, t)
		default:
			t.undo(balances, 1)
		}
		if isValid && missing != 0 {
			repairs[change{t.from, -missing}] = true
			repairs[change{t.to, missing}] = true
		}
	}
	if len(uncertain) > mostUncertain || !canBeUsual(balances, uncertain) {
		return false
	}
	for repair := range repairs {
		// No other total has a usual opening.
		other := total + repair.amount
		if other != jepsensTotal && other%int64(len(balances)) != 0 {
			continue
		}
		repaired := maps.Clone(balances)
		repaired[repair.account] += repair.amount
		if canBeUsual(repaired, uncertain) {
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

// isUsual reports whether all balances are equal, or one account holds all of Jepsen's total.
func isUsual(balances map[string]int64) bool {
	amounts := slices.Sorted(maps.Values(balances))
	last := len(amounts) - 1
	return amounts[0] == amounts[last] || amounts[0] == 0 && amounts[last-1] == 0 && amounts[last] == jepsensTotal
}

// canBeUsual reports whether undoing some of the transfers leaves usual opening balances.
func canBeUsual(balances map[string]int64, transfers []transfer) bool {
	if len(transfers) == 0 {
		return isUsual(balances)
	}
	if canBeUsual(balances, transfers[1:]) {
		return true
	}
	transfers[0].undo(balances, 1)
	defer transfers[0].undo(balances, -1)
	return canBeUsual(balances, transfers[1:])
}
