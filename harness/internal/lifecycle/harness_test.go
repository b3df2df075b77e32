package lifecycle_test

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/sim"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
)

var h = testbed.Harness

func TestEachFaultAloneTakesEffectAndIsSurvived(t *testing.T) {
	for _, proto := range h.Protocols {
		for _, kind := range proto.Nemesis().Kinds() {
			t.Run(fmt.Sprint(proto.Name, "/", kind), func(t *testing.T) {
				s := testbed.Load(proto.Name)
				s.Faults, s.Duration = plan.Names{string(kind)}, new(plan.Duration(4e9))
				_, run := testbed.Run(testbed.Plan(s, 1))
				if run.Verdict != finding.Pass || run.Faults[string(kind)] == 0 {
					t.Errorf("%s with the faults %v: %+v", run.Verdict, run.Faults, run.Findings)
				}
			})
		}
	}
}

func TestEachControlTripsItsChecker(t *testing.T) {
	controls := 0
	for _, name := range testbed.Scenarios.Names() {
		if s := testbed.Load(name); s.Expect != "" {
			controls++
			for seed := range uint64(3) {
				if _, run := testbed.Run(testbed.Plan(s, seed)); !run.Tripped(s.Expect) {
					t.Errorf("%s, seed %d: %+v", name, seed, run.Findings)
				}
			}
		}
	}
	if controls < 3 {
		t.Errorf("only %d controls", controls)
	}
}

func TestTooManyLiarsForkTheLogAndAreNamedAsTheCause(t *testing.T) {
	for _, proto := range h.Protocols {
		s := testbed.Load(proto.Name)
		s.Faults, s.Byzantine, s.Duration = plan.Names{scenario.NoFaults}, new(3), new(plan.Duration(5e9))
		_, run := testbed.Run(testbed.Plan(s, 1))
		if !run.Tripped("agreement") || run.Findings[0].Assumption == "" {
			t.Errorf("%s: %+v", proto.Name, run.Findings)
		}
	}
}

// A swarm's plan goes through its file and onto a used simulator, and must still give the same trace.
func TestSwarmSeedsStayInTheFaultModelPassAndRepeat(t *testing.T) {
	for _, proto := range h.Protocols {
		s, used := testbed.Load(proto.Name+"-swarm"), sim.New(h.Program)
		safetyOnly := 0
		for seed := range uint64(100) {
			p := testbed.Plan(s, seed)
			rec, first := testbed.Run(p)
			if !rec.Guarantee.ServesClients {
				safetyOnly++
			}
			// A quorum set that depends on a liar may leave nobody intact. Few seeds may give up liveness for that.
			changesQuorum := slices.ContainsFunc(p.Faults, func(f plan.Fault) bool { return f.Quorum != nil })
			if rec.Guarantee.Broken != "" || !rec.Guarantee.ServesClients && (!changesQuorum || safetyOnly > 15) || first.Verdict == finding.Violation {
				t.Fatalf("%s, seed %d: %+v, %+v", s.Name, seed, rec.Guarantee, first.Findings)
			}
			if second := runOn(used, throughFile(t, testbed.Plan(s, seed))); first.TraceHash != second.TraceHash {
				t.Fatalf("%s, seed %d: the trace hash is %s, then %s", s.Name, seed, first.TraceHash, second.TraceHash)
			}
			p.Timing++
			if other := runOn(used, p); seed < 5 && other.TraceHash == first.TraceHash {
				t.Fatalf("%s, seed %d: another timing gives the same trace", s.Name, seed)
			}
		}
	}
}

func runOn(rt *sim.Runtime, p *plan.Plan) finding.Run {
	rec := testbed.Must(h.Execute(context.Background(), rt, p, nil))
	return testbed.Must(h.Judge(rec, lifecycle.CheckOptions{}))
}

func throughFile(t *testing.T, p *plan.Plan) *plan.Plan {
	t.Helper()
	text, err := plan.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	read, err := plan.Unmarshal(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	if again, _ := plan.Marshal(read); !cmp.Equal(text, again) {
		t.Fatal(cmp.Diff(string(text), string(again)))
	}
	return read
}

// BenchmarkRun plans, simulates and checks one seed, under the collector's setting of a sweep's worker.
func BenchmarkRun(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	twins := &scenario.Scenario{Name: "twins", Protocol: "kauri", Nodes: new(4), Twins: &scenario.Twins{Twins: 1, Partitions: 2, Rounds: 7}}
	for _, s := range []*scenario.Scenario{twins, testbed.Load("scp"), testbed.Load("kauri"), testbed.Load("scp-swarm"), testbed.Load("kauri-swarm")} {
		b.Run(s.Name, func(b *testing.B) {
			rt := sim.New(h.Program)
			b.ReportAllocs()
			for seed := uint64(0); b.Loop(); seed++ {
				runOn(rt, testbed.Plan(s, seed))
			}
		})
	}
}

func TestAnInterruptedDeterminismCheckIsNotNoted(t *testing.T) {
	s := testbed.Load("kauri")
	s.Duration = new(plan.Duration(1e9))
	rec := testbed.Simulate(testbed.Plan(s, 1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := h.CheckDeterminism(ctx, rec); err == nil || rec.Rerun != nil {
		t.Errorf("got the error %v and the rerun %+v", err, rec.Rerun)
	}
}
