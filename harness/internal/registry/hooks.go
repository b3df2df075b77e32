package registry

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/panics"
)

// hookPanic carries the panic of a hook that returns no error up to RecoverHook.
type hookPanic struct{ error }

// RecoverHook must be deferred. It turns a panic in one of a protocol's functions into *err; any other panic goes on.
func RecoverHook(err *error) {
	switch value := recover().(type) {
	case nil:
	case hookPanic:
		*err = value.error
	default:
		panic(value)
	}
}

// guard calls the functions of the protocol with that name.
type guard string

func (g guard) try(hook string, call func()) error {
	if p := panics.Catch(call); p != nil {
		return fmt.Errorf("%s's %s %w", g, hook, p)
	}
	return nil
}

func (g guard) must(hook string, call func()) {
	if err := g.try(hook, call); err != nil {
		panic(hookPanic{err})
	}
}

// guarded1 wraps a hook of one argument in must. A nil hook stays nil.
func guarded1[A, R any](g guard, hook string, own func(A) R) func(A) R {
	if own == nil {
		return nil
	}
	return func(a A) (result R) {
		g.must(hook, func() { result = own(a) })
		return result
	}
}

// guarded2 is guarded1 for two arguments.
func guarded2[A, B, R any](g guard, hook string, own func(A, B) R) func(A, B) R {
	if own == nil {
		return nil
	}
	return func(a A, b B) (result R) {
		g.must(hook, func() { result = own(a, b) })
		return result
	}
}

// guardHooks wraps the protocol's functions, so that a panic in one names it and its line.
func guardHooks(p *protocol.Protocol) {
	guardPlanning(p)
	guardRunning(p)
	guardReporting(p)
}

func guardPlanning(p *protocol.Protocol) {
	g := guard(p.Name)
	own := *p
	if own.Complete != nil {
		p.Complete = func(run *plan.Plan) (err error) {
			defer RecoverHook(&err)
			g.must("Complete", func() { err = own.Complete(run) })
			return err
		}
	}
	if own.Vary != nil {
		p.Vary = func(run *plan.Plan, chance *rand.Rand) {
			g.must("Vary", func() { own.Vary(run, chance) })
		}
	}
	if own.Twins.Stage != nil {
		p.Twins.Stage = func(run *plan.Plan, leaders []string, chance *rand.Rand) (round time.Duration) {
			g.must("Twins.Stage", func() { round = own.Twins.Stage(run, leaders, chance) })
			return round
		}
	}
	p.Byzantine.Rank = guarded2(g, "Byzantine.Rank", own.Byzantine.Rank)
	p.Faults = slices.Clone(own.Faults)
	for i, kind := range own.Faults {
		p.Faults[i] = g.guardFault(kind)
	}
	p.Tactics = slices.Clone(own.Tactics)
	for i, tactic := range own.Tactics {
		p.Tactics[i] = guarded1(g, "tactic", tactic)
	}
}

func guardRunning(p *protocol.Protocol) {
	g := guard(p.Name)
	own := *p
	if own.Prepare != nil {
		p.Prepare = func(run *plan.Plan) (maker node.Maker, err error) {
			defer RecoverHook(&err)
			g.must("Prepare", func() { maker, err = own.Prepare(run) })
			if maker == nil && err == nil {
				return nil, fmt.Errorf("%s's Prepare returned neither a node.Maker nor an error", g)
			}
			return maker, err
		}
	}
	p.SlowestHop = guarded1(g, "SlowestHop", own.SlowestHop)
	p.ProgressBound = guarded2(g, "ProgressBound", own.ProgressBound)
	if own.Byzantine.RegisterKeys != nil {
		p.Byzantine.RegisterKeys = func(run *plan.Plan, keys *sig.Directory) {
			g.must("Byzantine.RegisterKeys", func() { own.Byzantine.RegisterKeys(run, keys) })
		}
	}
	if own.Rounds != nil {
		p.Rounds = func(run *plan.Plan) node.Rounds {
			var roundOf node.Rounds
			g.must("Rounds", func() { roundOf = own.Rounds(run) })
			return func(message []byte) (round uint64, ok bool) {
				g.must("Rounds", func() { round, ok = roundOf(message) })
				return round, ok
			}
		}
	}
}

// guardReporting shows the error in place of the text, so that a mistake in wording costs no finding its report.
func guardReporting(p *protocol.Protocol) {
	g := guard(p.Name)
	own := *p
	if own.Describe != nil {
		p.Describe = func(run *plan.Plan, message []byte) (line string) {
			if err := g.try("Describe", func() { line = own.Describe(run, message) }); err != nil {
				return fmt.Sprintf("%#.60q (%v)", message, err)
			}
			return line
		}
	}
	if own.Structure != nil {
		p.Structure = func(rec *record.Record, place int) (s *record.Structure) {
			members := rec.Plan.Members()
			err := g.try("Structure", func() { s = own.Structure(rec, place) })
			if s != nil && (len(s.Links) < members || len(s.Notes) < members) {
				err = fmt.Errorf("%s's Structure must have Links and Notes for each of the %d members", g, members)
			}
			if err != nil {
				return &record.Structure{Title: "No structure", Legend: err.Error(), Links: make([]plan.Set, members), Notes: make([]string, members)}
			}
			return s
		}
	}
}
