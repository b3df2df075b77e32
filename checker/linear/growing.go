package linear

import (
	"cmp"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/workloads"
)

// growing is the model of one list if ordered, and else of one set.
func growing(ordered bool) *model[workloads.Contents, storeOp] {
	step := workloads.StepSet
	if ordered {
		step = workloads.StepList
	}
	m := storeModel(workloads.Contents{}, step)
	m.show = func(c workloads.Contents) string { return plural.Of(c.Len, "element") }
	m.study = func(h history[storeOp]) study[storeOp] { return studyGrowth(h, ordered) }
	return m
}

// absurdGrowth reports whether the result is wrong whatever the key holds.
func absurdGrowth(o storeOp) bool {
	if o.Op.Kind == plan.Read {
		return o.Result.Outcome == record.Failed
	}
	return o.Op.Kind != plan.Append || o.Result.Outcome == record.Failed || len(o.Result.Values) > 0
}

// growthStudy analyses a key that only grows. With unique elements, each read
// must extend every shorter one, and each append belongs just before the shortest
// read that shows it. That leaves no choice that matters, so sorting settles it.
type growthStudy struct {
	h       history[storeOp]
	ordered bool
	adders  map[int64][]int
	unique  bool
	// rank is twice the key's length for a read, and odd for an append.
	rank []int
	// witness is, for an append, the shortest read that shows it, and for a read the last append that it shows.
	witness []int
	// seenBy is the latest read, in order of length, that shows an append.
	seenBy []int
}

func studyGrowth(h history[storeOp], ordered bool) *growthStudy {
	s := &growthStudy{h: h, ordered: ordered, adders: make(map[int64][]int, len(h)), unique: true}
	for place, e := range h {
		if e.op.Op.Kind == plan.Append {
			earlier := s.adders[e.op.Op.Value]
			s.adders[e.op.Op.Value], s.unique = append(earlier, place), s.unique && earlier == nil
		}
	}
	return s
}

func (s *growthStudy) adder(element int64) int {
	if adders := s.adders[element]; adders != nil {
		return adders[0]
	}
	return none
}

func (s *growthStudy) values(read int) []int64 {
	if read == none {
		return nil
	}
	return s.h[read].op.Result.Values
}

func (s *growthStudy) guess(*budget) (order, suspects []int) {
	s.rank = slices.Repeat([]int{never}, len(s.h))
	s.witness, s.seenBy = slices.Repeat([]int{none}, len(s.h)), slices.Repeat([]int{none}, len(s.h))
	var reads []int
	for place, e := range s.h {
		if absurdGrowth(e.op) {
			return nil, []int{place}
		} else if e.op.Op.Kind == plan.Read {
			reads, s.rank[place] = append(reads, place), 2*len(e.op.Result.Values)
		}
	}
	if !s.unique {
		return nil, nil
	}
	byRank := func(a, b int) int { return cmp.Or(cmp.Compare(s.rank[a], s.rank[b]), a-b) }
	slices.SortFunc(reads, byRank)
	shorter := none
	for _, read := range reads {
		if suspects := s.extend(shorter, read); suspects != nil {
			return nil, tidy(suspects)
		}
		shorter = read
	}
	for place, e := range s.h {
		if e.ret != never || s.rank[place] != never {
			order = append(order, place)
		}
	}
	slices.SortFunc(order, byRank)
	if pair := s.h.inversion(order); pair != nil {
		return nil, tidy(append(pair, s.witness[pair[0]], s.witness[pair[1]]))
	}
	return order, nil
}

// extend ranks the appends that a read is the first to show. It returns suspects
// unless the read holds all of a shorter one, and nothing twice.
func (s *growthStudy) extend(shorter, read int) (suspects []int) {
	before, after, from := s.values(shorter), s.values(read), 0
	if shorter != none {
		s.witness[read] = s.witness[shorter]
	}
	for ; s.ordered && from < len(before); from++ {
		if before[from] != after[from] {
			return []int{shorter, read, s.adder(before[from]), s.adder(after[from])}
		}
	}
	fresh := 0
	for i := from; i < len(after); i++ {
		add := s.adder(after[i])
		if add == none || s.seenBy[add] == read || s.ordered && s.seenBy[add] != none {
			return []int{read, add}
		}
		if s.seenBy[add] == none {
			if s.rank[add] = 2*len(after) - 1; s.ordered {
				s.rank[add] = 2*i + 1
			}
			s.witness[add], s.witness[read] = read, add
			fresh++
		}
		s.seenBy[add] = read
	}
	if len(before)+fresh == len(after) {
		return nil
	}
	missing := slices.IndexFunc(before, func(element int64) bool { return s.seenBy[s.adder(element)] != read })
	return []int{shorter, read, s.adder(before[missing]), s.witness[read]}
}

// project strikes from the history every element that has an append outside the
// subset. Doing so in a linearization leaves a linearization.
func (s *growthStudy) project(subset []int) history[storeOp] {
	kept := make(map[int64]int, len(subset))
	for _, place := range subset {
		if op := s.h[place].op.Op; op.Kind == plan.Append {
			kept[op.Value]++
		}
	}
	struck := func(element int64) bool { return kept[element] < len(s.adders[element]) }
	projection := make(history[storeOp], 0, len(subset))
	for _, place := range subset {
		e := s.h[place]
		switch {
		case absurdGrowth(e.op):
		case e.op.Op.Kind == plan.Append && struck(e.op.Op.Value):
			continue
		case slices.ContainsFunc(e.op.Result.Values, struck):
			weakened := *e.op
			weakened.Result.Values = slices.DeleteFunc(slices.Clone(weakened.Result.Values), struck)
			e.op, e.taken = &weakened, filtered
		}
		projection = append(projection, e)
	}
	return projection
}
