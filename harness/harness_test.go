package harness_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/scenario"
	"github.com/faultline/faultline/harness/sim"
)

var h = &harness.Harness{Protocols: protocol.List{protocol.SCP(), protocol.Kauri()}}

func load(t testing.TB, name string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func makePlan(t testing.TB, s *scenario.Scenario, seed uint64) *plan.Plan {
	t.Helper()
	p, err := s.Plan(h.Protocols, seed)
	if err == nil {
		err = h.Validate(p)
	}
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	return p
}

func simulate(t testing.TB, rt *sim.Runtime, p *plan.Plan) (*record.Record, finding.Run) {
	t.Helper()
	rec, err := h.Execute(t.Context(), rt, p, nil)
	if err != nil {
		t.Fatal(err)
	}
	run, err := h.Judge(rec, harness.Scrutiny{})
	if err != nil {
		t.Fatal(err)
	}
	return rec, run
}

func TestEachFaultAloneTakesEffectAndIsSurvived(t *testing.T) {
	for _, proto := range h.Protocols {
		for _, kind := range proto.Subject().Kinds() {
			t.Run(fmt.Sprint(proto.Name, "/", kind), func(t *testing.T) {
				s := load(t, proto.Name)
				s.Faults, s.Duration = plan.Names{string(kind)}, new(plan.Duration(4e9))
				_, run := simulate(t, sim.New(h.Program), makePlan(t, s, 1))
				if run.Verdict != finding.Pass || run.Faults[string(kind)] == 0 {
					t.Errorf("%s with the faults %v: %+v", run.Verdict, run.Faults, run.Findings)
				}
			})
		}
	}
}

func TestEachControlTripsItsChecker(t *testing.T) {
	controls := 0
	for _, name := range scenario.Builtins() {
		if s := load(t, name); s.Expect != "" {
			controls++
			for seed := range uint64(3) {
				if _, run := simulate(t, sim.New(h.Program), makePlan(t, s, seed)); !run.Tripped(s.Expect) {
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
		s := load(t, proto.Name)
		s.Faults, s.Byzantine, s.Duration = plan.Names{scenario.NoFaults}, new(3), new(plan.Duration(5e9))
		_, run := simulate(t, sim.New(h.Program), makePlan(t, s, 1))
		if !run.Tripped("agreement") || run.Findings[0].Assumption == "" {
			t.Errorf("%s: %+v", proto.Name, run.Findings)
		}
	}
}

// A swarm's plan goes through its file and onto a used simulator, and must still give the same trace.
func TestSwarmSeedsStayInTheFaultModelPassAndRepeat(t *testing.T) {
	for _, proto := range h.Protocols {
		s, used := load(t, proto.Name+"-swarm"), sim.New(h.Program)
		for seed := range uint64(100) {
			p := makePlan(t, s, seed)
			rec, first := simulate(t, sim.New(h.Program), p)
			if rec.Promise.Broken != "" || !rec.Promise.ServesClients || first.Verdict == finding.Violation {
				t.Fatalf("%s, seed %d: %+v, %+v", s.Name, seed, rec.Promise, first.Findings)
			}
			if _, second := simulate(t, used, throughFile(t, makePlan(t, s, seed))); first.TraceHash != second.TraceHash {
				t.Fatalf("%s, seed %d: the trace hash is %s, then %s", s.Name, seed, first.TraceHash, second.TraceHash)
			}
			p.Timing++
			if _, other := simulate(t, used, p); seed < 5 && other.TraceHash == first.TraceHash {
				t.Fatalf("%s, seed %d: another timing gives the same trace", s.Name, seed)
			}
		}
	}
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

// BenchmarkRun plans, simulates and checks one seed.
func BenchmarkRun(b *testing.B) {
	for _, name := range []string{"scp", "kauri", "scp-swarm", "kauri-swarm"} {
		b.Run(name, func(b *testing.B) {
			s, rt := load(b, name), sim.New(h.Program)
			b.ReportAllocs()
			for seed := uint64(0); b.Loop(); seed++ {
				simulate(b, rt, makePlan(b, s, seed))
			}
		})
	}
}
