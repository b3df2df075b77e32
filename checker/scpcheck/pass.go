package scpcheck

import (
	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// This file holds the one pass over the trace that serves four checkers, so that each message is decoded and verified once.

// rule names one of those checkers.
type rule int

const (
	justifiedRule rule = iota
	consistentRule
	obligedRule
	intactRule
	ruleCount
)

type findings [ruleCount]finding.Finding

func (r rule) checker(name string) checker.Checker {
	c := checker.Searching(name, 0, func(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
		p := newPass(rec)
		p.searches[r].stopsAt = stopsAt
		return p.run()[r]
	})
	c.Check = func(rec *record.Record) finding.Finding {
		return record.Shared(rec, func(rec *record.Record) findings { return newPass(rec).run() })[r]
	}
	return c
}

// search is how far one rule has come.
type search struct {
	// stopsAt is as in checker.Search. If it is nil, the search stops at its first violation.
	stopsAt   func(finding.Finding) bool
	stoppedAt finding.Finding
	stopped   bool
	judged    int
}

func (s *search) report(f finding.Finding) {
	if !s.stopped && (s.stopsAt == nil || s.stopsAt(f)) {
		s.stoppedAt = f
		s.stopped = true
	}
}

type pass struct {
	*reader
	searches   [ruleCount]search
	justified  *justificationCheck
	consistent *consistencyCheck
	obliged    *cluster
	intact     *intactnessCheck
}

func newPass(rec *record.Record) *pass {
	p := &pass{reader: newReader(rec, honestMembers(rec))}
	p.justified = newJustificationCheck(p.statementIndex, &p.searches[justifiedRule])
	p.consistent = &consistencyCheck{rec: rec, search: &p.searches[consistentRule]}
	p.obliged = newCluster(p.statementIndex, &p.searches[obligedRule])
	p.intact = newIntactnessCheck(rec, &p.searches[intactRule])
	return p
}

func (p *pass) run() findings {
	trace := p.rec.Trace
	for place := range trace {
		e := &trace[place]
		if !p.honest.Has(e.Actor) {
			continue
		}
		var m *message
		switch {
		case !betweenNodes(e):
			p.justified.observe(place, e)
		case e.Kind == record.Receive:
			m = p.read(place, e)
			m.markHeardBy(e.Actor)
		default:
			m = p.read(place, e)
			p.judgeOwnStatements(place, m)
		}
		p.obliged.observe(place, e, m)
	}
	all := findings{
		justifiedRule: p.justified.conclude(), consistentRule: p.consistent.conclude(),
		obligedRule: p.obliged.conclude(), intactRule: p.intact.conclude(),
	}
	for r := range all {
		if p.searches[r].stopped {
			all[r] = p.searches[r].stoppedAt
		}
	}
	return all
}

// judgeOwnStatements judges each statement when its maker first sends it.
func (p *pass) judgeOwnStatements(place int, m *message) {
	sender := p.rec.Trace[place].Actor
	for _, s := range m.statements {
		if s.sender == sender && !s.sent {
			earlier := p.noteSent(s, place)
			p.justified.judge(s, earlier)
			p.consistent.judge(s, earlier)
			p.intact.judge(s)
		}
	}
}
