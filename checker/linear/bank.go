package linear

import (
	"cmp"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/workloads"
)

const moneySupply = plan.Accounts * plan.OpeningBalance

// bank is the model of one bank.
func bank() *model[workloads.Books, storeOp] {
	m := storeModel(workloads.OpeningBooks(), workloads.StepBank)
	m.leap, m.show = leapBank, workloads.Books.String
	m.study = func(h history[storeOp]) study[storeOp] { return studyBank(h) }
	return m
}

// paid reports whether the operation is known to have moved money.
func paid(o storeOp) bool { return o.Op.Kind == plan.Transfer && o.Result.Outcome == record.OK }

func booksOf(o storeOp) workloads.Books {
	books, _ := workloads.BooksOf(o.Result)
	return books
}

func overdrawn(b workloads.Books) bool { return slices.Min(b.Balances[:]) < 0 }

func conserved(b workloads.Books) bool {
	var total int64
	for _, balance := range b.Balances {
		total += max(-2*moneySupply, min(balance, 2*moneySupply)) // No sum may wrap round.
	}
	return total == moneySupply
}

// booksBefore undoes an answered operation, but for the last cheque, which its answer hides.
func booksBefore(o storeOp, lastCheque int64) workloads.Books {
	before := booksOf(o)
	if paid(o) {
		before.Transfers--
		before.Balances[o.Op.From] += o.Op.Value
		before.Balances[o.Op.To] -= o.Op.Value
		if o.Op.Old != 0 {
			before.LastCheque = lastCheque
		}
	}
	return before
}

// leapBank allows for unseen transfers. They can only raise the count of
// transfers and the last cheque, and neither make money nor overdraw an account.
func leapBank(held workloads.Books, o storeOp) (workloads.Books, bool) {
	if before := booksBefore(o, held.LastCheque); before.Transfers > held.Transfers {
		if before.LastCheque < held.LastCheque || overdrawn(before) || !conserved(before) {
			return held, false
		}
		held = before
	}
	return workloads.StepBank(held, o.Op, o.Result)
}

// bankStudy orders the answered operations by the count of transfers that each shows.
type bankStudy struct {
	h history[storeOp]
	// rank is twice that count, less one for the transfer that reached it.
	rank []int64
	// answered is sorted by rank, paidRanks by value, and unknown by call.
	answered, unknown []int
	paidRanks         []int64
}

func studyBank(h history[storeOp]) *bankStudy {
	s := &bankStudy{h: h, rank: make([]int64, len(h))}
	for place, e := range h {
		if e.ret == never {
			s.unknown = append(s.unknown, place)
			continue
		}
		s.answered, s.rank[place] = append(s.answered, place), 2*booksOf(e.op).Transfers
		if paid(e.op) {
			s.rank[place]--
			s.paidRanks = append(s.paidRanks, s.rank[place])
		}
	}
	slices.SortFunc(s.answered, s.byRank)
	slices.Sort(s.paidRanks)
	return s
}

func (s *bankStudy) byRank(a, b int) int { return cmp.Or(cmp.Compare(s.rank[a], s.rank[b]), a-b) }

func (s *bankStudy) guess(b *budget) (order, suspects []int) {
	if suspects := s.contradiction(); suspects != nil {
		return nil, tidy(suspects)
	}
	held, previous := workloads.OpeningBooks(), none
	deadlines, uncalled := s.h.firstReturns(s.answered), s.unknown
	var spares []int
	for i, place := range s.answered {
		for ; len(uncalled) > 0 && s.h[uncalled[0]].call <= deadlines[i]; uncalled = uncalled[1:] {
			spares = append(spares, uncalled[0])
		}
		used, found := s.bridge(held, s.h[place].op, spares, b)
		if !found {
			return nil, tidy(append(slices.DeleteFunc(s.h.calledBy(s.h[place].ret), func(p int) bool { return s.h[p].ret != never }), previous, place))
		}
		for _, spare := range used {
			at, _ := slices.BinarySearch(spares, spare)
			spares = slices.Delete(spares, at, at+1)
		}
		order, held, previous = append(append(order, used...), place), booksOf(s.h[place].op), place
	}
	return order, nil
}

// contradiction returns one or two operations that no unseen transfers could reconcile.
func (s *bankStudy) contradiction() []int {
	cashedBy := map[int64]int{}
	for _, place := range s.answered {
		o := s.h[place].op
		if _, legal := leapBank(workloads.OpeningBooks(), o); !legal {
			return []int{place}
		}
		if paid(o) && o.Op.Old != 0 {
			if rival, cashed := cashedBy[o.Op.Old]; cashed {
				return []int{rival, place}
			}
			cashedBy[o.Op.Old] = place
		}
	}
	for i := 1; i < len(s.answered); i++ {
		if _, legal := leapBank(booksOf(s.h[s.answered[i-1]].op), s.h[s.answered[i]].op); !legal {
			return []int{s.answered[i-1], s.answered[i]}
		}
	}
	return s.h.inversion(s.answered)
}

// bridge finds the transfers with an unknown outcome that lead up to an answer.
// It looks among the latest first, since few commands land long after their time-out.
func (s *bankStudy) bridge(held workloads.Books, o storeOp, spares []int, b *budget) (used []int, found bool) {
	gap := booksBefore(o, 0).Transfers - held.Transfers
	for reach := 4; !b.spent(); reach *= 4 {
		if used, found = s.fill(held, o, gap, spares[max(0, len(spares)-reach):], nil, b); found || reach >= len(spares) {
			break
		}
	}
	return used, found
}

func (s *bankStudy) fill(held workloads.Books, o storeOp, gap int64, spares, used []int, b *budget) ([]int, bool) {
	if gap <= 0 {
		_, legal := workloads.StepBank(held, o.Op, o.Result)
		return used, legal
	}
	for i := len(spares) - 1; i >= 0 && gap <= int64(len(spares)-len(used)) && b.spend(1); i-- {
		spare := s.h[spares[i]].op
		if next, _ := workloads.StepBank(held, spare.Op, spare.Result); next != held && !slices.Contains(used, spares[i]) {
			if all, found := s.fill(next, o, gap-1, spares, append(used, spares[i]), b); found {
				return all, true
			}
		}
	}
	return nil, false
}

// project takes an answer as coming after a gap, unless the subset holds every
// transfer that could lie between it and the kept answer before it.
func (s *bankStudy) project(subset []int) history[storeOp] {
	// An answer that came before this moment owes nothing to an unknown outcome outside the subset.
	complete := never
	for _, place := range s.unknown {
		if _, kept := slices.BinarySearch(subset, place); !kept {
			complete = s.h[place].call
			break
		}
	}
	ranks := []int64{-1}
	for _, place := range subset {
		if s.h[place].ret != never {
			ranks = append(ranks, s.rank[place])
		}
	}
	slices.Sort(ranks)
	projection := s.h.pick(subset)
	for i, place := range subset {
		own, _ := slices.BinarySearch(ranks, s.rank[place])
		next, _ := slices.BinarySearch(s.paidRanks, ranks[max(0, own-1)]+1)
		skips := next < len(s.paidRanks) && s.paidRanks[next] < s.rank[place]
		if e := &projection[i]; e.ret != never && (skips || e.ret >= complete) {
			e.taken = afterGap
		}
	}
	return projection
}
