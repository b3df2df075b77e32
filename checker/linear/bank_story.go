package linear

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/workloads"
)

func (s story) diagnoseBank() diagnosis {
	answered := slices.DeleteFunc(slices.Clone(s.example), func(e entry[storeOp]) bool { return e.ret == never })
	slices.SortFunc(answered, byAnswer)
	for _, e := range answered {
		switch _, legal := leapBank(workloads.OpeningBooks(), e.op); {
		case !conserved(booksOf(e.op)) && len(e.op.Result.Values) == 2+plan.Accounts:
			return s.blame(e, "money not conserved", fmt.Sprintf("though the balances must add up to %d", moneySupply))
		case overdrawn(booksOf(e.op)):
			return s.blame(e, "negative balance", "though no account may be overdrawn")
		case !legal:
			return s.blame(e, "impossible answer", "an answer that no bank gives")
		}
	}
	for i, e := range answered {
		for _, earlier := range answered[:i] {
			if d, found := s.conflict(e, earlier); found {
				return d
			}
		}
	}
	return s.unordered()
}

func (s story) conflict(e, earlier entry[storeOp]) (d diagnosis, found bool) {
	own, other, both := booksOf(e.op), booksOf(earlier.op), paid(e.op) && paid(earlier.op)
	switch {
	case both && e.op.Op.Old != 0 && e.op.Op.Old == earlier.op.Op.Old:
		return s.blame(e, "double spend", fmt.Sprintf("though %s with the same cheque", s.mention(earlier))), true
	case own.Transfers == other.Transfers && (both || own != other):
		return s.blame(e, "lost write", fmt.Sprintf("though %s with another transfer %d: %v", s.mention(earlier), other.Transfers, other)), true
	case earlier.ret < e.call && booksBefore(e.op, 0).Transfers < other.Transfers:
		return s.blame(e, "stale read", fmt.Sprintf("which was stale: %s with %v, before it began", s.mention(earlier), other)), true
	}
	return d, false
}
