package scpcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/scp/statement"
)

// accountability names, after a fork, the nodes that signed two statements on
// its slot which no honest node makes in either order. It goes by signatures
// alone, and never by whom the plan made Byzantine.
var accountability = checker.Checker{Name: "accountability", Check: checkAccountability}

func checkAccountability(rec *record.Record) finding.Finding {
	fork := checker.Agreement.Check(rec)
	if fork.Verdict != finding.Violation {
		return checker.NotApplicable("The log did not fork, so there are no culprits to name.")
	}
	r := newReader(rec, nil)
	for i := range rec.Trace {
		if betweenNodes(&rec.Trace[i]) {
			r.read(i, &rec.Trace[i])
		}
	}
	bySender := make([][]*signed, r.members)
	for _, shared := range r.slotAt(fork.Height).bodies {
		for _, s := range shared.statements {
			bySender[s.sender] = append(bySender[s.sender], s)
		}
	}
	f := finding.Finding{Verdict: finding.Violation, Cause: "fork with culprits", Height: fork.Height, At: fork.At}
	for id, statements := range bySender {
		a, b := worstConflict(statements)
		if a != nil {
			f.Nodes = append(f.Nodes, plan.ID(id))
			f.Events = append(f.Events, a.event, b.event)
			f.Detail += fmt.Sprintf("%s signed both\n  %v\n  %v\n", rec.Plan.Name(plan.ID(id)), a.Body, b.Body)
		}
	}
	culprits := strings.Join(rec.Plan.Names(plan.SetOf(f.Nodes...)), ", ")
	f.Summary = fmt.Sprintf("The fork at height %d has proven culprits: %s signed conflicting statements on that slot.", f.Height, culprits)
	if len(f.Nodes) == 0 {
		f.Cause = "fork without proof"
		f.Summary = fmt.Sprintf("There is no proof against any node for the fork at height %d: none signed conflicting statements on that slot.", f.Height)
	}
	return f
}

// worstConflict prefers statements of late phases, which are those that decide a slot.
func worstConflict(statements []*signed) (a, b *signed) {
	phase := func(s *signed) int { return int(min(s.Kind, statement.Confirm)) }
	slices.SortStableFunc(statements, func(a, b *signed) int { return phase(b) - phase(a) })
	for i, b := range statements {
		for _, a := range statements[:i] {
			if a.contradicts(b.sharedBody) != "" && b.contradicts(a.sharedBody) != "" {
				return a, b
			}
		}
	}
	return nil, nil
}
