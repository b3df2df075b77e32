package protocol_test

import (
	"context"
	"testing"
	"time"

	"github.com/faultline/faultline/harness"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/harness/scenario"
	"github.com/faultline/faultline/harness/sim"
)

// laboratory simulates and judges plans.
type laboratory struct {
	harness.Harness
	sim runtime.Runtime
}

func newLaboratory() *laboratory {
	lab := &laboratory{Harness: harness.Harness{Protocols: protocol.List{protocol.SCP(), protocol.Kauri()}}}
	lab.sim = sim.New(lab.Program)
	return lab
}

// plan returns a built-in scenario's plan, after change has had its way with the scenario.
func (lab *laboratory) plan(t testing.TB, name string, seed uint64, change func(*scenario.Scenario)) *plan.Plan {
	t.Helper()
	s, err := scenario.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	if change != nil {
		change(s)
	}
	p, err := s.Plan(lab.Protocols, seed)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func lasting(duration time.Duration) func(*scenario.Scenario) {
	return func(s *scenario.Scenario) { s.Duration = new(plan.Duration(duration)) }
}

func (lab *laboratory) run(t testing.TB, p *plan.Plan) (*record.Record, finding.Run) {
	t.Helper()
	if err := lab.Validate(p); err != nil {
		t.Fatal(err)
	}
	rec, err := lab.Execute(context.Background(), lab.sim, p, nil)
	if err != nil {
		t.Fatal(err)
	}
	run, err := lab.Judge(rec, harness.Scrutiny{})
	if err != nil {
		t.Fatal(err)
	}
	return rec, run
}

func (lab *laboratory) mustPass(t testing.TB, p *plan.Plan) (*record.Record, finding.Run) {
	t.Helper()
	rec, run := lab.run(t, p)
	for _, f := range run.Findings {
		t.Fatalf("seed %d: %s: %s\n%s", p.Seed, f.Checker, f.Summary, f.Detail)
	}
	return rec, run
}

func BenchmarkScenarios(b *testing.B) {
	for _, name := range []string{"scp", "scp-swarm", "kauri", "kauri-swarm"} {
		b.Run(name, func(b *testing.B) {
			lab := newLaboratory()
			var commits, events int
			for seed := uint64(0); b.Loop(); seed++ {
				rec, run := lab.run(b, lab.plan(b, name, seed, nil))
				commits, events = commits+int(run.Commits), events+len(rec.Trace)
			}
			b.ReportMetric(float64(commits)/float64(b.N), "commits/op")
			b.ReportMetric(float64(events)/float64(b.N), "events/op")
		})
	}
}
