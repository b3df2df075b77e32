package kauricheck

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/internal/plural"
)

// Reconfiguration demands that a healed cluster commits within one tree for each
// bin and f+1 stars, not counting scheduled views and those that the timer needs to grow.
// It also demands that no view fails while there is no fault, if the timer outlasts a round.
var Reconfiguration = checker.Checker{Name: "reconfiguration", Check: checkReconfiguration}

// attempts counts the views that fail in a row among the promised replicas.
type attempts struct {
	guaranteed plan.Set
	// newest is the latest view that any of them has timed out of, and atHeal what that was at the heal.
	newest, atHeal uint64
	// cleared holds, for each, the others whose timeout of a view above atHeal has
	// reached it. Until all have, a link may still be held up by a past fault.
	cleared   []plan.Set
	uncleared int
	// excused is the last view whose failure does not count.
	excused uint64
}

func checkReconfiguration(rec *record.Record) finding.Finding {
	if lacksShape(rec) {
		return unknownShape
	}
	c := clusterOf(rec.Plan)
	guaranteed := rec.Guarantee.Progress
	if guaranteed.Len() == 0 {
		return checker.NotJudged("These faults leave no safe quorum of honest nodes, so no node has to make progress.")
	}
	needless, found := needlessViewChange(rec, &c)
	if found {
		return needless
	}
	bound := uint64(c.cycle() + doublings(rec.Plan))
	links := guaranteed.Len() * (guaranteed.Len() - 1)
	a := attempts{guaranteed: guaranteed, cleared: make([]plan.Set, c.members), uncleared: links}
	var most uint64
	for i := range rec.Trace {
		e := &rec.Trace[i]
		excuses := (e.Kind == record.Decide || e.Kind == record.Lag) && guaranteed.Has(e.Actor)
		healed := e.At > rec.Healed
		mayCount := e.Kind == record.Send || e.Kind == record.Receive && healed && guaranteed.Has(e.Peer)
		if !excuses && (!mayCount || !a.noteTimeout(e, healed)) {
			continue
		}
		// The view after the newest timeout may have begun already.
		if a.uncleared > 0 || excuses {
			a.excused = max(a.newest+1, uint64(len(c.scheduled)))
		}
		most = max(most, a.newest-min(a.newest, a.excused))
		if most > bound {
			return finding.Finding{
				Verdict: finding.Violation, Cause: "too many attempts", Nodes: []plan.ID{e.Actor}, At: e.At, Events: []int{i},
				Summary: fmt.Sprintf("After the heal, views %d to %d all failed with no commit; %s and %s allow at most %d.",
					a.excused+1, a.newest, plural.Of(c.bins(), "bin"), plural.Of(c.faults+1, "star"), bound),
			}
		}
	}
	return checker.Passed("Once healed, at most %s in a row failed; the bound is %d.", plural.Of(most, "view"), bound)
}

// noteTimeout reports whether the message that the event sends or receives is a timeout that counts.
func (a *attempts) noteTimeout(e *record.Event, healed bool) bool {
	view, isTimeout := message.TimeoutView(e.Data)
	switch {
	case !isTimeout || !betweenReplicas(e) || !a.guaranteed.Has(e.Actor):
		return false
	case e.Kind == record.Send:
		a.newest = max(a.newest, view)
		if !healed {
			a.atHeal = a.newest
		}
	case view > a.atHeal && !a.cleared[e.Actor].Has(e.Peer):
		a.cleared[e.Actor].Add(e.Peer)
		a.uncleared--
	}
	return true
}

// doublings is how many views must fail before the view timer is at its cap.
func doublings(p *plan.Plan) int {
	const usualRatio = 6
	settings := p.Settings.Reader()
	longest := plan.MaxDuration.Std()
	base := settings.Duration("view_timeout", 0, 1, longest)
	limit := settings.Duration("max_timeout", 0, 1, longest)
	ratio := time.Duration(usualRatio)
	if base > 0 && limit > 0 {
		ratio = (limit + base - 1) / base
	}
	return bits.Len64(uint64(ratio - 1))
}
