package protocol_test

import (
	"context"
	"slices"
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
	"github.com/faultline/faultline/nemesis/scpattack"
)

// scpLab simulates and judges SCP plans.
type scpLab struct {
	harness.Harness
	sim runtime.Runtime
}

func newSCPLab() *scpLab {
	lab := &scpLab{Harness: harness.Harness{Protocols: protocol.List{protocol.SCP()}}}
	lab.sim = sim.New(lab.Program)
	return lab
}

// plan returns a built-in scenario's plan, after change has had its way with the scenario.
func (lab *scpLab) plan(t testing.TB, name string, seed uint64, change func(*scenario.Scenario)) *plan.Plan {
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

func (lab *scpLab) run(t testing.TB, p *plan.Plan) (*record.Record, finding.Run) {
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

func (lab *scpLab) mustPass(t testing.TB, p *plan.Plan) (*record.Record, finding.Run) {
	t.Helper()
	rec, run := lab.run(t, p)
	for _, f := range run.Findings {
		t.Fatalf("seed %d: %s: %s\n%s", p.Seed, f.Checker, f.Summary, f.Detail)
	}
	return rec, run
}

func TestSCPSurvivesTheStandardFaults(t *testing.T) {
	lab := newSCPLab()
	for seed := range uint64(10) {
		if _, run := lab.mustPass(t, lab.plan(t, "scp", seed, lasting(10*time.Second))); run.Commits < 20 {
			t.Errorf("seed %d: only %d commits in 10 s", seed, run.Commits)
		}
	}
}

func TestSCPForkIsBlamedOnTheEquivocators(t *testing.T) {
	lab := newSCPLab()
	for seed := range uint64(10) {
		rec, run := lab.run(t, lab.plan(t, "scp-fork", seed, nil))
		at := slices.IndexFunc(run.Findings, func(f finding.Finding) bool { return f.Checker == "accountability" })
		if !run.Tripped("agreement") || at < 0 || !plan.SetOf(run.Findings[at].Nodes...).Equal(rec.Promise.Byzantine) {
			t.Errorf("seed %d: %+v", seed, run.Findings)
		}
		if run.Tripped("scp-justified") || run.Tripped("scp-consistent") {
			t.Errorf("seed %d: an honest node is blamed: %+v", seed, run.Findings)
		}
	}
}

// A run passes only if its faults left evidence, so this shows that each attack bites.
func TestSCPSurvivesEachAttack(t *testing.T) {
	lab := newSCPLab()
	for attack := range scpattack.All() {
		// Nobody trusts v10, so its honest part has nobody to talk to.
		for _, liar := range []string{"v1", "v10"} {
			lab.mustPass(t, lab.plan(t, "scp-tiers", 1, func(s *scenario.Scenario) {
				lasting(3 * time.Second)(s)
				s.Faults, s.Steps = nil, []plan.Fault{{Kind: attack, Target: plan.Names{liar}}}
			}))
		}
	}
}

func TestSCPSwarmFindsNothing(t *testing.T) {
	lab := newSCPLab()
	for seed := range uint64(100) {
		if _, run := lab.run(t, lab.plan(t, "scp-swarm", seed, nil)); run.Verdict == finding.Violation {
			t.Errorf("seed %d: %s", seed, run.Findings[0].Summary)
		}
	}
}

func BenchmarkSCP(b *testing.B) {
	for _, name := range []string{"scp", "scp-swarm"} {
		b.Run(name, func(b *testing.B) {
			lab := newSCPLab()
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
