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
	"github.com/faultline/faultline/harness/sim"
	"github.com/faultline/faultline/impl/nodetest"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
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

// plan returns a flat cluster in which the last node carries out the attacks among the faults.
func (lab *scpLab) plan(seed uint64, nodes int, duration time.Duration, faults ...plan.FaultKind) *plan.Plan {
	const ms = plan.Duration(time.Millisecond)
	p := nodetest.Plan(nodes)
	p.Protocol, p.Seed, p.Duration = "scp", seed, plan.Duration(duration)
	p.Machine = plan.Machine{Latency: 2 * ms, Jitter: 2 * ms, Sync: ms}
	for i := range p.Clients {
		p.Clients[i].Every = 50 * ms
	}
	p.Faults = lab.Protocols[0].Subject().Generate(p, nemesis.Mix{Kinds: faults, Corrupt: []string{p.Nodes[nodes-1].Name}})
	return p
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

var scpStandardFaults = []plan.FaultKind{nemesis.Partition, nemesis.Delay, nemesis.Kill, byzantine.Equivocate}

func TestSCPSurvivesTheStandardFaults(t *testing.T) {
	lab := newSCPLab()
	for seed := range uint64(20) {
		if _, run := lab.mustPass(t, lab.plan(seed, 7, 10*time.Second, scpStandardFaults...)); run.Commits < 20 {
			t.Errorf("seed %d: only %d commits in 10 s", seed, run.Commits)
		}
	}
}

func TestSCPForksUnderTooManyEquivocators(t *testing.T) {
	lab := newSCPLab()
	for seed := range uint64(10) {
		p := lab.plan(seed, 7, 3*time.Second)
		p.Faults = []plan.Fault{{
			Kind: byzantine.Equivocate, Target: plan.Names{"n5", "n6", "n7"}, Groups: [][]string{{"n1", "n2"}, {"n3", "n4"}},
		}}
		if _, run := lab.run(t, p); !run.Tripped("agreement") {
			t.Errorf("seed %d: no fork", seed)
		}
	}
}

func BenchmarkSCP(b *testing.B) {
	lab := newSCPLab()
	var commits, events int
	for seed := uint64(0); b.Loop(); seed++ {
		rec, run := lab.mustPass(b, lab.plan(seed%10, 7, 30*time.Second, scpStandardFaults...))
		commits, events = commits+int(run.Commits), events+len(rec.Trace)
	}
	b.ReportMetric(float64(commits)/float64(b.N), "commits/op")
	b.ReportMetric(float64(events)/float64(b.N), "events/op")
}
