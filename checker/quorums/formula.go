package quorums

import (
	"fmt"
	"time"

	"github.com/go-air/gini"
	"github.com/go-air/gini/logic"
	"github.com/go-air/gini/z"

	"github.com/faultline/faultline/harness/plan"
)

// formula is a question about sets of nodes, put to the SAT solver.
type formula struct {
	*search
	circuit  *logic.C
	required []z.Lit
	solver   *gini.Gini
}

// choice is a set that the solver picks: for each member, whether it is in.
type choice []z.Lit

func (s *search) newFormula() *formula { return &formula{search: s, circuit: logic.NewC()} }

func (f *formula) require(fact z.Lit) { f.required = append(f.required, fact) }

// choose returns the choice that has in(id) for each of the nodes, and leaves out all others.
func (f *formula) choose(nodes plan.Set, in func(plan.ID) z.Lit) choice {
	c := make(choice, len(f.members))
	for id := range c {
		c[id] = f.circuit.F
	}
	for id := range nodes.All() {
		c[id] = in(id)
	}
	return c
}

func (f *formula) constant(nodes plan.Set) choice {
	return f.choose(nodes, func(plan.ID) z.Lit { return f.circuit.T })
}

func (f *formula) subsetOf(nodes plan.Set) choice {
	return f.choose(nodes, func(plan.ID) z.Lit { return f.circuit.Lit() })
}

// holdsAny is true if the choice has one of the nodes.
func (f *formula) holdsAny(c choice, nodes plan.Set) z.Lit {
	holds := f.circuit.F
	for id := range nodes.Intersect(f.all).All() {
		holds = f.circuit.Or(holds, c[id])
	}
	return holds
}

// meets is true if the choice satisfies the level. The circuit merges equal
// gates, so an inner set that many nodes name is encoded once.
func (f *formula) meets(c choice, l *level) z.Lit {
	var entries []z.Lit
	for id := range l.nodes.All() {
		entries = append(entries, c[id])
	}
	for _, inner := range l.inner {
		entries = append(entries, f.meets(c, inner))
	}
	return f.circuit.CardSort(entries).Geq(l.threshold)
}

// requireQuorum returns a quorum within the nodes, once others are deleted, that holds a node of around.
func (f *formula) requireQuorum(around, nodes plan.Set, deleted choice) choice {
	quorum := f.subsetOf(nodes)
	met := f.choose(f.all, func(id plan.ID) z.Lit { return f.circuit.Or(quorum[id], deleted[id]) })
	for _, c := range f.classes {
		if c.nodes.Shared(nodes) > 0 {
			f.require(f.circuit.Implies(f.holdsAny(quorum, c.nodes), f.meets(met, c.needs)))
		}
	}
	for id := range nodes.All() {
		f.require(f.circuit.And(quorum[id], deleted[id]).Not())
	}
	f.require(f.holdsAny(quorum, around))
	return quorum
}

// requireSplit returns two disjoint choices as requireQuorum does.
func (f *formula) requireSplit(around, nodes plan.Set, deleted choice) [2]choice {
	left, right := f.requireQuorum(around, nodes, deleted), f.requireQuorum(around, nodes, deleted)
	for id := range nodes.All() {
		f.require(f.circuit.And(left[id], right[id]).Not())
	}
	return [2]choice{left, right}
}

// solve reports whether all that is required and assumed can hold. The formula
// must be complete before the first call.
func (f *formula) solve(assumed ...z.Lit) (bool, error) {
	if f.solver == nil {
		f.solver = gini.NewV(f.circuit.Len())
		f.circuit.ToCnf(f.solver)
		for _, fact := range f.required {
			f.solver.Add(fact)
			f.solver.Add(z.LitNull)
		}
	}
	f.solver.Assume(assumed...)
	verdict := 0
	if start := time.Now(); f.solverTime > 0 {
		verdict = f.solver.Try(f.solverTime)
		f.solverTime -= time.Since(start)
	}
	if verdict == 0 {
		return false, fmt.Errorf("%w after %v in the SAT solver", ErrBudget, maxSolverTime)
	}
	return verdict > 0, nil
}

// value returns what the last solution chose.
func (f *formula) value(c choice) plan.Set {
	var nodes plan.Set
	for id, in := range c {
		if f.solver.Value(in) {
			nodes.Add(plan.ID(id))
		}
	}
	return nodes
}
