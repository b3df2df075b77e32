package isolation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"
)

// orderSearch looks for an order of each key's later chains that leaves no forbidden cycle. That
// is hard in general, and easy for most histories: it ranks the transactions, and makes a choice only
// for two chains that overlap in that ranking. A SAT solver revises the choices that lead to a cycle.
type orderSearch struct {
	*analysis
	// known counts the edges that rest on no choice.
	known   int
	spans   []span
	choices []choice
	solver  *gini.Gini
	// cycles holds the cycle of each clause, by the selector literal that enables the clause.
	cycles    map[z.Lit][]edge
	selectors []z.Lit
}

// choice puts one chain before another, or if it is reversed, after it.
type choice struct {
	before, after chain
	reversed      bool
	// kept is the solver's literal for "not reversed", once the choice has been in a cycle.
	kept z.Lit
}

// orderChains decides whether the writes that no read orders can be put in any order.
func (a *analysis) orderChains() {
	guess := a.guessOrder()
	// An order that keeps to real time is far easier to find, and most systems give one unasked.
	if a.level != StrictSerializable {
		known := len(a.edges)
		a.addRealTimeOrder()
		g := newGraph(a.nodes, a.edges, anyKind, a.level == SnapshotIsolation, nil)
		cyclic := slices.ContainsFunc(a.edges, func(e edge) bool { return g.mayClose(&e) })
		if !cyclic && a.newOrderSearch().run(guess) == ordered {
			return
		}
		a.edges = a.edges[:known]
	}
	s := a.newOrderSearch()
	switch s.run(guess) {
	case impossible:
		s.reportNoOrder()
	case outOfBudget:
		a.result.Undecided = true
	}
}

func (a *analysis) newOrderSearch() *orderSearch {
	return &orderSearch{analysis: a, known: len(a.edges), spans: a.spans(), solver: gini.New(), cycles: map[z.Lit][]edge{}}
}

type searchEnd uint8

const (
	ordered searchEnd = iota
	impossible
	outOfBudget
)

// The budget of a search, and what each round costs beside its edges. However large
// the history, the search gets leastRounds.
const (
	orderBudget = 500_000_000
	leastRounds = 200
	clauseCost  = 20
	roundCost   = 10_000
)

// run starts from a guess at the order of the transactions, which changes only how soon it ends.
func (s *orderSearch) run(guess []int32) searchEnd {
	budget := max(orderBudget, leastRounds*len(s.edges))
	for spent := 0; spent < budget; spent += len(s.edges) + clauseCost*len(s.selectors) + roundCost {
		s.addChosenEdges()
		g := newGraph(s.nodes, s.edges, anyKind, s.level == SnapshotIsolation, guess)
		cyclic := s.forbidCycles(g)
		// Each round passes over the whole history, so overlaps do not wait until the last cycle elsewhere is gone.
		overlaps := s.chooseForOverlaps(g)
		switch {
		case cyclic && !s.revise():
			return impossible
		case !cyclic && !overlaps:
			s.execution = g
			return ordered
		}
	}
	return outOfBudget
}

func (s *orderSearch) addChosenEdges() {
	s.edges = s.edges[:s.known]
	for i, c := range s.choices {
		added := len(s.edges)
		if c.reversed {
			s.addEdgesBetween(c.after.last, c.before.first)
		} else {
			s.addEdgesBetween(c.before.last, c.after.first)
		}
		for ; added < len(s.edges); added++ {
			s.edges[added].choice = int32(i + 1)
		}
	}
}

// chooseForOverlaps reports whether it found any. If not, a ranking without cycles is an execution of the history.
func (s *orderSearch) chooseForOverlaps(g *graph) bool {
	made := len(s.choices)
	committed := func(v int32) int32 { return g.rank[g.commit(s.versions[v].writer)] }
	for _, k := range s.keys {
		slices.SortFunc(k.later, func(x, y chain) int { return cmp.Compare(committed(x.first), committed(y.first)) })
		for i := 1; i < len(k.later); i++ {
			before, after := k.later[i-1], k.later[i]
			if committed(before.first) == committed(after.first) {
				// They lie on one cycle, so the ranking says nothing of their order.
				continue
			}
			started := g.rank[g.start(s.versions[after.first].writer)]
			if committed(before.last) > started || s.lastRead(g, before.last) > committed(after.first) {
				s.choices = append(s.choices, choice{before: before, after: after, reversed: s.midpoint(after) < s.midpoint(before)})
			}
		}
	}
	return len(s.choices) > made
}

// midpoint guesses when a chain's values were held, from the first return and the last call among
// those who wrote or read them. With a single key that orders the chains rightly (Gibbons and Korach, 1997).
func (s *orderSearch) midpoint(c chain) int {
	return s.spans[c.first].firstReturn/2 + s.spans[c.last].lastCall/2
}

// span sums up the times of a version's writer and readers.
type span struct{ firstReturn, lastCall int }

func (a *analysis) spans() []span {
	spans := make([]span, len(a.versions))
	for v := len(a.keys); v < len(spans); v++ {
		writer := a.versions[v].writer
		spans[v] = span{a.returnOf(writer), a.Txns[writer].Call}
	}
	for _, r := range a.reads {
		s := &spans[r.version]
		s.firstReturn = min(s.firstReturn, a.returnOf(r.txn))
		s.lastCall = max(s.lastCall, a.Txns[r.txn].Call)
	}
	return spans
}

// lastRead returns the rank of the last reader of a version that ends a chain.
func (s *orderSearch) lastRead(g *graph, v int32) int32 {
	last := none
	junction := s.versions[v].junction
	if junction == none {
		return last
	}
	for _, reader := range g.into(g.commit(junction)) {
		if reader.edge != none {
			last = max(last, g.rank[reader.node])
		}
	}
	return last
}

// forbidCycles gives the solver a clause against each of some cycles, and reports whether there is any.
func (s *orderSearch) forbidCycles(g *graph) (found bool) {
	covered := make([]bool, len(s.choices)+1)
	for i := s.known; i < len(s.edges) && g.work <= 4*len(s.edges); i++ {
		if covered[s.edges[i].choice] || !g.mayClose(&s.edges[i]) {
			continue
		}
		found = true
		cycle := simplify(joinEdges(g.cycleThrough(&s.edges[i])))
		selector := s.solver.Lit()
		clause := []z.Lit{selector.Not()}
		for _, e := range cycle {
			if e.choice != 0 {
				covered[e.choice] = true
				clause = append(clause, s.literal(&s.choices[e.choice-1]).Not())
			}
		}
		for _, literal := range append(clause, z.LitNull) {
			s.solver.Add(literal)
		}
		s.cycles[selector] = cycle
		s.selectors = append(s.selectors, selector)
	}
	return found
}

// literal says that the choice stays as it now is.
func (s *orderSearch) literal(c *choice) z.Lit {
	if c.kept == z.LitNull {
		c.kept = s.solver.Lit()
	}
	if c.reversed {
		return c.kept.Not()
	}
	return c.kept
}

// revise makes choices that avoid every cycle so far, and returns false if there are none.
func (s *orderSearch) revise() bool {
	s.solver.Assume(s.selectors...)
	if s.solver.Solve() < 0 {
		return false
	}
	for i := range s.choices {
		c := &s.choices[i]
		if c.kept != z.LitNull {
			c.reversed = !s.solver.Value(c.kept)
		}
	}
	return true
}

func (s *orderSearch) reportNoOrder() {
	var cycles [][]edge
	for _, selector := range s.solver.Why(nil) {
		cycles = append(cycles, s.cycles[selector])
	}
	// The least severe cycle gives the name, since the history shows no more than that one of them happened.
	severityRank := func(cycle []edge) int {
		name := classify(cycle)
		return slices.IndexFunc(patterns, func(p pattern) bool { return strings.HasPrefix(name, p.name) })
	}
	slices.SortStableFunc(cycles, func(x, y []edge) int { return cmp.Compare(severityRank(y), severityRank(x)) })
	s.reportCycles(classify(cycles[0]), cycles...)
}
