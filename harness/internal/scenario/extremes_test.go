package scenario_test

import (
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
)

func hasFault(is func(plan.Fault) bool) func(*plan.Plan) bool {
	return func(p *plan.Plan) bool { return slices.ContainsFunc(p.Faults, is) }
}

func TestAFewSwarmSeedsGetEachExtreme(t *testing.T) {
	extremes := map[string]func(*plan.Plan) bool{
		"slow disks":       func(p *plan.Plan) bool { return p.Machine.Sync.Std() >= 10*time.Millisecond },
		"a slow network":   func(p *plan.Plan) bool { return p.Hop() < p.Machine.Hop() },
		"a long run":       func(p *plan.Plan) bool { return p.Machine.Unexpected == 0 && p.Duration.Std() >= 16*time.Second },
		"snapshots":        func(p *plan.Plan) bool { return p.Workload.Snapshots },
		"ordered retries":  func(p *plan.Plan) bool { return p.Workload.OrderRetries },
		"silence for good": hasFault(func(f plan.Fault) bool { return f.Permanent && f.Kind == nemesis.OneWay }),
		"a crash loop":     hasFault(func(f plan.Fault) bool { return f.Again }),
	}
	const seeds = 500
	counts := map[string]int{}
	swarm := testbed.Load("scp-swarm")
	for seed := range uint64(seeds) {
		p := testbed.Plan(swarm, seed)
		for name, has := range extremes {
			if has(p) {
				counts[name]++
			}
		}
	}
	for name := range extremes {
		if counts[name] == 0 || counts[name] > seeds/3 {
			t.Errorf("%d of %d seeds have %s", counts[name], seeds, name)
		}
	}
}

func TestASwarmKeepsTheTimesThatItsScenarioSets(t *testing.T) {
	given := func(d time.Duration) *plan.Duration { return new(plan.Duration(d)) }
	swarm := testbed.Load("scp-swarm")
	swarm.Duration = given(time.Second)
	swarm.Timeout = given(200 * time.Millisecond)
	swarm.Machine = scenario.Machine{Latency: given(4 * time.Millisecond), Sync: given(time.Millisecond)}
	for seed := range uint64(200) {
		p := testbed.Plan(swarm, seed)
		got := []plan.Duration{p.Duration, p.Workload.Timeout, p.Machine.Latency, p.Machine.Sync}
		if !slices.Equal(got, []plan.Duration{*swarm.Duration, *swarm.Timeout, *swarm.Machine.Latency, *swarm.Machine.Sync}) {
			t.Fatalf("seed %d has the duration, timeout, latency and sync %v", seed, got)
		}
	}
}

func TestTheHealWaitsForAFaultThatMetNoTraffic(t *testing.T) {
	p := testbed.Plan(overridden(t, "kauri", "faults=none duration=2s nodes=4"), 1)
	p.Faults = []plan.Fault{
		{Kind: nemesis.Restart, At: plan.Duration(time.Second)},
		{Kind: nemesis.Loss, At: plan.Duration(1100 * time.Millisecond), Percent: 10, Insist: true},
	}
	_, run := testbed.Run(p)
	if run.Verdict != finding.Inconclusive {
		t.Fatalf("among dead nodes the loss gives the verdict %v", run.Verdict)
	}
	p.WidenIdleFaults = true
	rec, run := testbed.Run(p)
	if run.Verdict != finding.Pass || rec.Healed <= p.Duration.Std() {
		t.Errorf("the verdict is %v, with the heal at %v and the faults %v", run.Verdict, rec.Healed, rec.Faults)
	}
}

func TestTheHealWaitsForAnAttackThatReachedNobody(t *testing.T) {
	p := testbed.Plan(overridden(t, "kauri", "faults=none duration=2s nodes=4"), 1)
	liar := plan.Names{"n4"}
	p.Faults = []plan.Fault{
		{Kind: nemesis.Partition, Target: liar, At: plan.Duration(time.Second)},
		{Kind: nemesis.ClientPartition, Target: liar, At: plan.Duration(time.Second)},
		{Kind: "garbage", Target: liar, At: plan.Duration(1100 * time.Millisecond)},
	}
	_, run := testbed.Run(p)
	if run.Verdict != finding.Inconclusive {
		t.Fatalf("an attack that is cut off gives the verdict %v", run.Verdict)
	}
	p.WidenIdleFaults = true
	rec, run := testbed.Run(p)
	if run.Verdict != finding.Pass {
		t.Errorf("the verdict is %v, with the faults %v", run.Verdict, rec.Faults)
	}
}

func TestASwarmDoesNotWidenAScriptedStep(t *testing.T) {
	swarm := overridden(t, "kauri-swarm", "faults=none duration=1s nodes=4")
	swarm.Steps = []plan.Fault{
		{Kind: nemesis.Kill, Target: plan.Names{"n1"}, At: plan.Duration(50 * time.Millisecond)},
		{Kind: nemesis.Partition, Links: []string{"n1 -> n2"}, At: plan.Duration(500 * time.Millisecond)},
	}
	rec, run := testbed.Run(testbed.Plan(swarm, 1))
	if run.Verdict != finding.Inconclusive || len(rec.Faults[1].Evidence) > 0 {
		t.Errorf("cutting a dead node's link gives the verdict %v, with the faults %v", run.Verdict, rec.Faults)
	}
}
