package builtin_test

import (
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// planOf returns a built-in scenario's plan, after change has had its way with the scenario.
func planOf(name string, seed uint64, change func(*scenario.Scenario)) *plan.Plan {
	s := testbed.Load(name)
	if change != nil {
		change(s)
	}
	return testbed.Plan(s, seed)
}

func lasting(duration time.Duration) func(*scenario.Scenario) {
	return func(s *scenario.Scenario) { s.Duration = new(plan.Duration(duration)) }
}

func mustPass(t testing.TB, p *plan.Plan) (*record.Record, finding.Run) {
	t.Helper()
	rec, run := testbed.Run(p)
	for _, f := range run.Findings {
		t.Fatalf("seed %d: %s: %s\n%s", p.Seed, f.Checker, f.Summary, f.Detail)
	}
	return rec, run
}
