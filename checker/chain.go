package checker

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Chain demands that a running honest node decides one height after the other,
// each entry building on the one before.
var Chain = Checker{Name: "chain", Check: checkChain}

// Durability demands that a restarted honest node goes on from what it had decided.
var Durability = Checker{Name: "durability", Check: checkDurability}

// succession is a decision of an honest node, with the one that it reported before.
type succession struct {
	// before is nil for the node's first.
	before, next *record.Decision
	// crashed says that the node died between the two. An entry can be durable
	// and die unreported, so heights may then be missing.
	crashed bool
}

// firstFault returns the first finding that judge makes of a succession, and counts those it was shown.
func firstFault(rec *record.Record, crashed bool, judge func(succession) (cause, summary string)) (_ *finding.Finding, judged int) {
	latest := make([]succession, len(rec.Plan.Nodes))
	decisions := rec.Decisions
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if e.Kind == record.Down && !e.Actor.IsClient() {
			latest[e.Actor].crashed = true
		}
		if e.Kind != record.Decide {
			continue
		}
		d := &decisions[0]
		if decisions = decisions[1:]; !rec.Honest(d.Node) {
			continue
		}
		s := latest[d.Node]
		s.next, latest[d.Node] = d, succession{before: d}
		if s.crashed != crashed {
			continue
		}
		judged++
		if cause, summary := judge(s); cause != "" {
			f := &finding.Finding{
				Verdict: finding.Violation, Cause: cause, Summary: rec.Plan.Name(d.Node) + " " + summary,
				Nodes: []plan.ID{d.Node}, Height: d.Height, At: d.At, Events: []int{d.Event},
			}
			if s.before != nil {
				f.Events = []int{s.before.Event, d.Event}
			}
			return f, judged
		}
	}
	return nil, judged
}

func (s succession) heightBefore() uint64 {
	if s.before == nil {
		return 0
	}
	return s.before.Height
}

func (s succession) brokenLink() (cause, summary string) {
	if s.before == nil || s.next.Height != s.before.Height+1 || s.next.Parent == s.before.ID {
		return "", ""
	}
	return "wrong parent", fmt.Sprintf("decided %v at height %d, but its entry at height %d builds on %v.",
		s.before.ID, s.before.Height, s.next.Height, s.next.Parent)
}

func checkChain(rec *record.Record) finding.Finding {
	f, judged := firstFault(rec, false, func(s succession) (cause, summary string) {
		own := rec.Promise.Log == record.OwnLog
		// A log of the protocol's own may jump to a snapshot.
		if next := s.heightBefore() + 1; s.next.Height < next || s.next.Height > next && !own {
			return "out of order", fmt.Sprintf("decided height %d when height %d was next.", s.next.Height, next)
		} else if own && s.next.Parent == (record.Hash{}) {
			return "", ""
		}
		return s.brokenLink()
	})
	if f == nil && rec.Promise.Polled {
		f = shrunkenLog(rec)
	}
	if f != nil {
		return *f
	}
	return Passed("Each of %d decisions extends the one before it.", judged)
}

func shrunkenLog(rec *record.Record) *finding.Finding {
	latest := make([]int, len(rec.Plan.Nodes))
	for i := range rec.Trace {
		if e := &rec.Trace[i]; e.Kind == record.Decide {
			latest[e.Actor] = i
		} else if e.Kind == record.Point && string(e.Data) == record.ShrankPoint {
			held := rec.Trace[latest[e.Actor]].Num
			return &finding.Finding{
				Verdict: finding.Violation, Cause: "shrank", Nodes: []plan.ID{e.Actor}, Height: held, At: e.At, Events: []int{latest[e.Actor], i},
				Summary: fmt.Sprintf("%s had decided height %d, but without a restart its log went back to height %d.", rec.Plan.Name(e.Actor), held, e.Num),
			}
		}
	}
	return nil
}

func checkDurability(rec *record.Record) finding.Finding {
	f, judged := firstFault(rec, true, func(s succession) (cause, summary string) {
		if s.next.Height <= s.heightBefore() {
			return "forgotten", fmt.Sprintf("had decided height %d, but after a restart it went back to height %d.", s.heightBefore(), s.next.Height)
		}
		return s.brokenLink()
	})
	if f != nil {
		return *f
	}
	return Passed("After each of %d restarts, the node went on from what it had decided.", judged)
}
