package builtin_test

import (
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol/builtin"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/nemesis/kauriattack"
)

// scripted replaces a scenario's random faults by the steps.
func scripted(duration time.Duration, steps ...plan.Fault) func(*scenario.Scenario) {
	return func(s *scenario.Scenario) {
		lasting(duration)(s)
		s.Faults = nil
		s.Steps = steps
	}
}

func TestKauriForkIsBlamedOnTheEquivocators(t *testing.T) {
	for seed := range uint64(10) {
		rec, run := testbed.Run(planOf("kauri-fork", seed, nil))
		at := slices.IndexFunc(run.Findings, func(f finding.Finding) bool { return f.Checker == "accountability" })
		blamesHonest := slices.ContainsFunc(run.Findings, func(f finding.Finding) bool { return f.Checker == "kauri-rules" && f.Cause != "conflicting commit" })
		if !run.Tripped("agreement") || blamesHonest || at < 0 || !plan.SetOf(run.Findings[at].Nodes...).Equal(rec.Guarantee.Byzantine) {
			t.Errorf("seed %d: %+v", seed, run.Findings)
		}
	}
}

// A run passes only if its faults left evidence, so this shows that each attack bites in each seat.
func TestKauriSurvivesEachAttack(t *testing.T) {
	for attack := range kauriattack.All() {
		for _, seats := range []plan.Names{{"n1"}, {"n2"}, {"n7"}, {"n1", "n2"}} {
			mustPass(t, planOf("kauri", 1, scripted(2*time.Second, plan.Fault{Kind: attack, Target: seats, Permanent: true})))
		}
	}
}

func TestKauriRogueKeyForgesAQuorumsSignature(t *testing.T) {
	for _, crypto := range []plan.Crypto{plan.ModelCrypto, plan.RealCrypto} {
		p := planOf("kauri", 1, scripted(time.Second, plan.Fault{Kind: "rogue-key", Target: plan.Names{"n1"}}))
		keys := sig.NewDirectory(p, crypto)
		signed := []byte("block")
		builtin.Kauri().Byzantine.RegisterKeys(p, keys)
		if !keys.VerifyAggregate(plan.FirstN(5), "vote", signed, keys.Keyring(0).Share("vote", signed)) {
			t.Errorf("%s: n1's share does not pass for that of n1 to n5", crypto)
		}
	}
}

func TestKauriSwarmFindsNothingAndReachesEachRareState(t *testing.T) {
	unreached := kauri.RarePoints()
	for seed := range uint64(100) {
		rec, run := testbed.Run(planOf("kauri-swarm", seed, nil))
		if run.Verdict == finding.Violation {
			t.Errorf("seed %d: %s", seed, run.Findings[0].Summary)
		}
		unreached = slices.DeleteFunc(unreached, func(point string) bool {
			return slices.ContainsFunc(rec.Trace, func(e record.Event) bool { return e.Kind == record.Point && string(e.Data) == point })
		})
	}
	if len(unreached) > 0 {
		t.Errorf("no run reached %v", unreached)
	}
}

func largeKauri(nodes int, steps ...plan.Fault) func(*scenario.Scenario) {
	return func(s *scenario.Scenario) {
		scripted(2*time.Second, steps...)(s)
		s.Nodes = &nodes
		s.Clients = new(2)
	}
}

func TestKauriReplacesTheLeaderOfATallTree(t *testing.T) {
	kill := plan.Fault{Kind: "kill", At: plan.Duration(300 * time.Millisecond), Target: plan.Names{"n1"}, Permanent: true}
	mustPass(t, planOf("kauri", 1, func(s *scenario.Scenario) {
		largeKauri(100, kill)(s)
		s.Settings = plan.Settings{"fanout": "3", "stretch": "4"}
	}))
}

func TestKauriTwinsPlayEveryRoundBeforeTheHeal(t *testing.T) {
	for seed := range uint64(100) {
		twins := &scenario.Twins{Twins: 1, Partitions: 2, Rounds: 7, Static: seed%2 == 0}
		rec, _ := mustPass(t, testbed.Plan(&scenario.Scenario{Protocol: "kauri", Nodes: new(4), Twins: twins}, seed))
		proposed := map[uint64]bool{}
		for _, e := range rec.Trace {
			rank, ranked := message.RankOf(e.Data)
			if e.Kind != record.Send || e.Actor.IsClient() || e.Peer.IsClient() || !ranked || rank.View > 7 {
				continue
			}
			proposed[rank.View] = true
			if e.At >= rec.Plan.Duration.Std() {
				t.Errorf("seed %d: %s left after the heal", seed, message.Describe(e.Data))
			}
		}
		if len(proposed) != 7 {
			t.Errorf("seed %d: only the rounds %v had a block", seed, proposed)
		}
	}
}

func TestKauriTwinsTakeATimerBelowTheUsualDefault(t *testing.T) {
	twins := &scenario.Twins{Twins: 1, Partitions: 2, Rounds: 7}
	s := &scenario.Scenario{Protocol: "kauri", Nodes: new(4), Twins: twins, Settings: plan.Settings{"view_timeout": "170ms"}}
	rec, _ := mustPass(t, testbed.Plan(s, 1))
	if rec.Plan.Settings["max_timeout"] != "170ms" {
		t.Errorf("the settings are %v", rec.Plan.Settings)
	}
}

func TestKauriTwinsWithListsSignEachBlockOnce(t *testing.T) {
	twins := &scenario.Twins{Twins: 1, Partitions: 2, Rounds: 7}
	s := &scenario.Scenario{Protocol: "kauri", Nodes: new(4), Twins: twins, Settings: plan.Settings{"certificates": "list"}}
	rec, _ := mustPass(t, testbed.Plan(s, 1))
	if rec.Plan.Settings["proposals"] != "vote" {
		t.Errorf("the settings are %v", rec.Plan.Settings)
	}
}

func TestKauriRivalBranchesForkWithOneLiarTooMany(t *testing.T) {
	for seed := range uint64(50) {
		_, run := testbed.Run(planOf("kauri", seed, func(s *scenario.Scenario) {
			largeKauri(4, plan.Fault{Kind: "rival-branches", Target: plan.Names{"n1", "n2"}})(s)
			s.Settings = plan.Settings{"fanout": "3", "leaders": "n1 n1 n1 n1", "block_interval": "10ms"}
		}))
		if run.Tripped("agreement") {
			return
		}
	}
	t.Error("no run forked")
}
