package lifecycle

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// attackPanics returns an error for each attack that panicked. A Byzantine node may
// crash, but such a panic is a mistake in the test, whichever checkers judge the run.
func attackPanics(rec *record.Record) (errors []finding.Finding) {
	reported := map[plan.FaultID]bool{}
	for i, e := range rec.Each(record.Panic) {
		if e.Fault == 0 || int(e.Fault) > len(rec.Plan.Faults) || reported[e.Fault] {
			continue
		}
		reported[e.Fault] = true
		attack := rec.Plan.Fault(e.Fault).Kind
		what, stack, _ := strings.Cut(string(e.Data), "\n")
		errors = append(errors, finding.Finding{
			Checker: "harness", Verdict: finding.Error, Cause: fmt.Sprintf("the attack %s panicked", attack),
			Summary: fmt.Sprintf("%s's attack %q %s.", rec.Plan.Protocol, attack, what), Detail: stack,
			Nodes: []plan.ID{e.Actor}, At: e.At, Events: []int{i},
		})
	}
	return errors
}
