package isolation

import (
	"cmp"
	"slices"
)

// partSize is the number of transactions that guessOrder solves at once.
const partSize = 10_000

// guessOrder returns a likely order of the transactions. Each round of a search passes over the whole history,
// and the hardest spot sets the number of rounds. So a long history is first solved in parts, which leaves only their borders.
func (a *analysis) guessOrder() []int32 {
	if !a.Registers || len(a.Txns) <= partSize {
		return a.byReturn()
	}
	var order []int32
	for from := 0; from < len(a.Txns); from += partSize {
		part, err := analyse(a.part(from, min(from+partSize, len(a.Txns))), a.level)
		if err != nil || part.result.Undecided {
			return a.byReturn()
		}
		txns := part.byReturn()
		g := part.execution
		if g != nil {
			slices.SortFunc(txns, func(x, y int32) int { return cmp.Compare(g.rank[g.commit(x)], g.rank[g.commit(y)]) })
		}
		for _, txn := range txns {
			order = append(order, int32(from)+txn)
		}
	}
	return order
}

// part returns a run of the transactions, without their reads of what the others wrote. It numbers the keys anew.
func (a *analysis) part(from, to int) *History {
	part := *a.History
	part.Txns = slices.Clone(a.Txns[from:to])
	isFromOutside := func(step Step) bool {
		if step.Write || len(step.Seen) == 0 {
			return false
		}
		writer := int(a.versions[a.written[write{step.Key, step.Seen[0]}]].writer)
		return writer < from || writer >= to
	}
	keys := map[int32]int32{}
	for i := range part.Txns {
		steps := slices.DeleteFunc(slices.Clone(part.Txns[i].Steps), isFromOutside)
		for j := range steps {
			key, found := keys[steps[j].Key]
			if !found {
				key = int32(len(keys))
				keys[steps[j].Key] = key
			}
			steps[j].Key = key
		}
		part.Txns[i].Steps = steps
	}
	return &part
}
