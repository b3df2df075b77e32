package jepsen

import (
	"errors"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// withJepsensBank leaves to own the histories of Faultline's bank, whose transfers have cheques.
func withJepsensBank(own preparer) preparer {
	hasCheque := func(o operation) bool {
		_, found := o.argument.field("cheque")
		return found
	}
	return func(h *wholeHistory) (judge, error) {
		isOwn := h.exported || slices.ContainsFunc(h.operations, hasCheque)
		if isOwn && h.model.total != nil {
			return nil, errors.New("this is an export of Faultline's own bank, whose total is known; leave --total-amount out")
		}
		if isOwn {
			return own(h)
		}
		result, err := checkBank(h)
		return func(linear.Options) (Result, error) { return result, nil }, err
	}
}

// statement is what one read shows of a bank.
type statement struct {
	read  *operation
	total *big.Int
	// missing and negative name an account with such a balance, if there is one.
	missing, negative string
}

// checkBank judges as Jepsen's bank test does: all reads show one total, and no
// balance that is nil or negative. Unless the user gives the total, the first read to return does.
func checkBank(h *wholeHistory) (Result, error) {
	statements, err := readStatements(h.operations)
	if err != nil {
		return Result{}, err
	}
	first := map[string]statement{}
	for _, s := range statements {
		key := s.read.key.String()
		earliest, found := first[key]
		if len(s.read.result.items) > 0 && s.missing == "" && (!found || s.read.Return < earliest.read.Return) {
			first[key] = s
		}
	}
	result := Result{Finding: finding.Finding{Checker: bankModel, Verdict: finding.NotJudged}}
	given := h.model.total
	for _, s := range statements {
		opening, found := first[s.read.key.String()]
		switch {
		case s.missing != "":
			result.addBankAnomaly("nil-balance", fmt.Sprintf("shows no balance for account %s", s.missing), s.read)
		case given != nil && s.total.Cmp(given) != 0:
			result.addBankAnomaly("wrong-total", fmt.Sprintf("shows a total of %v, not %v", s.total, given), s.read)
		case given == nil && found && s.total.Cmp(opening.total) != 0:
			what := fmt.Sprintf("shows a total of %v, but the first (%s) shows %v", s.total, opening.read.source(), opening.total)
			result.addBankAnomaly("wrong-total", what, opening.read, s.read)
		case s.negative != "" && !h.model.negativeBalances:
			what := fmt.Sprintf("shows account %s below zero; if the test permits that, give --allow-negative-balances", s.negative)
			result.addBankAnomaly("negative-value", what, s.read)
		}
	}
	if result.Verdict != finding.Violation && len(first) > 0 {
		result.Verdict = finding.Pass
		result.Summary = fmt.Sprintf("The bank's total stays the same over %s, and each balance is allowed.", plural.Of(len(statements), "read"))
		if given == nil {
			result.Summary += " The total is that of the first read; give --total-amount to check it too."
			result.doubtOpeningTotals(first, h.operations)
		}
	}
	return result, nil
}

func readStatements(operations []operation) (statements []statement, err error) {
	for i := range operations {
		o := &operations[i]
		if o.f != "read" || o.outcome != record.OK {
			continue
		}
		if !o.result.isCollection() && o.result.kind != nilKind {
			return nil, malformed(o.lastLine, "a read of a bank returns a map from accounts to balances, not %s", brief(o.result.String()))
		}
		s := statement{read: o, total: new(big.Int)}
		for account, balance := range balancesIn(o.result) {
			amount, isInteger := wholeAmount(balance)
			switch {
			case balance.kind == nilKind:
				s.missing = brief(account)
			case !isInteger:
				return nil, malformed(o.lastLine, "a balance is an integer, not %s", brief(balance.String()))
			case amount < 0:
				s.negative = brief(account)
			}
			s.total.Add(s.total, big.NewInt(amount))
		}
		statements = append(statements, s)
	}
	return statements, nil
}

// balancesIn yields each account of a read with its balance. Older tests return a vector, whose places are the accounts.
func balancesIn(read value) iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for place, balance := range read.items {
			more := true
			if read.kind != mapKind {
				more = yield(strconv.Itoa(place), balance)
			} else if place%2 == 1 {
				more = yield(read.items[place-1].String(), balance)
			}
			if !more {
				return
			}
		}
	}
}

// wholeAmount also takes 5M and 5.0, which a driver returns for a column of decimals.
func wholeAmount(balance value) (int64, bool) {
	if balance.kind == atomKind && balance.text != "M" {
		balance = jsonAtom(strings.TrimSuffix(balance.text, "M"))
	}
	return balance.integer()
}

// addBankAnomaly keeps the first of each of Jepsen's kinds of error. The last of the reads is the one that is wrong.
func (r *Result) addBankAnomaly(name, what string, reads ...*operation) {
	if slices.ContainsFunc(r.Anomalies, func(a finding.Anomaly) bool { return a.Name == name }) {
		return
	}
	wrong := reads[len(reads)-1]
	anomaly := finding.Anomaly{Name: name, Summary: fmt.Sprintf("The read of process %d (%s) %s.", wrong.Process, wrong.source(), what)}
	var detail strings.Builder
	for _, read := range reads {
		anomaly.Transactions = append(anomaly.Transactions, finding.Transaction{Name: read.name(), Text: read.label()})
		fmt.Fprintf(&detail, "  %s  %s\n", read.label(), read.source())
	}
	r.Anomalies = append(r.Anomalies, anomaly)
	r.Detail += fmt.Sprintf("%s: %s\n%s", name, anomaly.Summary, &detail)
	if r.Verdict == finding.Violation {
		return
	}
	r.Verdict = finding.Violation
	r.Cause = name
	r.Summary = anomaly.Summary
	for _, read := range reads {
		r.Counterexample = append(r.Counterexample, read.public())
	}
}
